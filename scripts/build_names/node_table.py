"""Build model/node_names.sqlite from the `node` on PATH.

export_node.cjs lists the names. They are ordered by their use in the npm that ships with Node.js.
"""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from termkb.completion.node.facts import COMMANDS_KEY
from termkb.completion.node.scanner import GLOBALS_KEY
from termkb.completion.symbols.scope_table import MODULES_KEY, write_table
from termkb.completion.symbols.symbol import UNKNOWN, Kind, Scope, Symbol

OUTPUT_PATH = Path(__file__).parents[2] / "model" / "node_names.sqlite"
NODE_VERSION = "v26."


class UsageCounts:
    """How often the JavaScript files under `directory` use each name."""

    def __init__(self, directory: Path) -> None:
        self.qualified = Counter[tuple[str, str]]()
        self.members = Counter[str]()
        self.variables = Counter[str]()
        self.modules = Counter[str]()
        for path in directory.rglob("*.js"):
            source = path.read_text("utf-8", "replace") if path.is_file() else ""
            self.qualified.update(re.findall(r"\b(\w+)\.(?=(\w+))", source))
            self.members.update(re.findall(r"(?<!this)\.(\w+)", source))
            self.variables.update(re.findall(r"(?<![\w.])(\w+)[.(]", source))
            self.modules.update(re.findall(r"require\(['\"]([\w:/]+)", source))

    def get_counts(self, key: str, name: str) -> tuple[int, int]:
        """Return the uses of `name` in the scope `key`, and as a member of anything."""
        if key == MODULES_KEY:
            return self.modules[name], 0
        if key == GLOBALS_KEY:
            return self.variables[name], 0
        return self.qualified[re.split("[.:/]", key)[-1], name], self.members[name]


def build_scope(key: str, exported: dict[str, Any], usage: UsageCounts) -> Scope:
    members = {
        name: Symbol(**fields | {"kind": Kind[fields["kind"].upper()]})
        for name, fields in exported["members"].items()
    }
    names = sorted(members, key=lambda name: (len(name), name))
    names.sort(key=lambda name: usage.get_counts(key, name), reverse=True)
    return Scope({name: members[name] for name in names}, (), exported["is_complete"])


def main() -> None:
    if not (node := shutil.which("node")) or not (npm := shutil.which("npm")):
        raise SystemExit("expected node and npm on PATH")
    argv = [node, "--no-warnings", Path(__file__).with_name("export_node.cjs")]
    exported = json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)
    if not exported["version"].startswith(NODE_VERSION):
        raise SystemExit(f"expected Node.js {NODE_VERSION}x, got {exported['version']}")
    usage = UsageCounts(Path(npm).resolve().parents[1])
    exported["scopes"][MODULES_KEY] = {"members": exported["modules"], "is_complete": False}
    scopes = {key: build_scope(key, scope, usage) for key, scope in exported["scopes"].items()}
    scopes[COMMANDS_KEY] = Scope(dict.fromkeys(exported["commands"], UNKNOWN), is_complete=True)
    write_table(OUTPUT_PATH, scopes)
    name_count = sum(len(scope.members) for scope in scopes.values())
    print(f"{len(scopes):,} scopes, {name_count:,} names, {OUTPUT_PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
