"""Reads one scope of an installed package in a short-lived process of termkb's own interpreter.

Parsing holds the GIL, so a thread would delay keys, and its memory would stay with the engine.
"""

import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from termkb.completion.providers.process_runner import iter_process_output
from termkb.completion.symbols.scope_table import ScopeTable, deserialize_scope, serialize_scope
from termkb.completion.symbols.symbol import Scope
lazy from termkb.completion.python.source_resolver import SourceResolver

_TIMEOUT_SECONDS = 60
_MAX_SOURCE_BYTES = 12 * 2**20
_NICENESS = 5
_PROGRAM = f"import sys; sys.path.append(sys.argv[1]); import {__name__} as m; m.print_scope()"


def read_scope(
    key: str, search_path: Sequence[str], table_path: Path
) -> tuple[Scope | None, list[str]]:
    """Return the scope of `key`, and the paths that it depends on. Raises OSError."""
    package_parent = str(Path(__file__).parents[3])
    # With -I and -S, no module comes from the user's directories, and no .pth file runs.
    argv = [sys.executable, "-I", "-S", "-c", _PROGRAM, package_parent, str(table_path), key]
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    output = b"".join(iter_process_output([*argv, *search_path], os.sep, os.environ, deadline))
    scope, paths = json.loads(output)
    return scope and deserialize_scope(scope), paths


def print_scope() -> None:
    """The entry point of the process that `read_scope` starts."""
    os.nice(_NICENESS)
    _, _, table_path, key, *search_path = sys.argv
    resolver = SourceResolver(search_path, ScopeTable(Path(table_path)), _MAX_SOURCE_BYTES)
    scope = resolver.get_scope(key)
    print(json.dumps([scope and serialize_scope(scope), resolver.read_paths]))
