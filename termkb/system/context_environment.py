"""Gives each context its own `os.environ`, so that one process can act for several clients.

The standard library reads `os.environ` in `expanduser`, `which` and elsewhere, so passing an
environment as an argument would not suffice. Only termkb's server process may enable this.
"""

import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextvars import ContextVar, copy_context
from functools import wraps
from typing import Any

#: These stay in the environment of the process itself, where C libraries read them.
_PROCESS_VARIABLES = ("HOME", "OPENBLAS_NUM_THREADS", "TZ")
_variables = ContextVar[dict[str, str]]("environment_variables")


class _ContextEnvironment(MutableMapping[str, str]):
    def __getitem__(self, name: str) -> str:
        return _variables.get()[name]

    def __setitem__(self, name: str, value: str) -> None:
        _variables.get()[name] = value

    def __delitem__(self, name: str) -> None:
        del _variables.get()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_variables.get())

    def __len__(self) -> int:
        return len(_variables.get())

    def __or__(self, other: Mapping[str, str]) -> dict[str, str]:
        return {**self, **other}

    def copy(self) -> dict[str, str]:
        return _variables.get().copy()


def enable_context_environments() -> None:
    """Make `os.environ` specific to the context, and inherited by its threads and subprocesses."""
    for name in set(os.environ).difference(_PROCESS_VARIABLES):
        del os.environ[name]
    set_context_environment(os.environ)
    os.environ = _ContextEnvironment()  # type: ignore[assignment]  # noqa: B003
    # `-X thread_inherit_context` has the same effect on threads, but only a new process can set it.
    _set_default_argument(threading.Thread, "context", copy_context)
    _set_default_argument(subprocess.Popen, "env", os.environ.copy)


def set_context_environment(variables: Mapping[str, str]) -> None:
    """Make a copy of `variables` the `os.environ` of the current context."""
    _variables.set(dict(variables))


def _set_default_argument(cls: type[Any], name: str, get_default: Callable[[], object]) -> None:
    """Make the constructor of `cls` use `get_default()` if its keyword argument `name` is None."""
    original_constructor = cls.__init__

    @wraps(original_constructor)
    def construct(self: object, *args: object, **keywords: object) -> None:
        if keywords.get(name) is None:
            keywords[name] = get_default()
        original_constructor(self, *args, **keywords)

    cls.__init__ = construct
