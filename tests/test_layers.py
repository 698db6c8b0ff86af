"""Imports run one way, and each heavy library stays in its layer."""

import ast
import graphlib
import tomllib
from pathlib import Path

import pytest

import termkb

PACKAGE_DIRECTORY = Path(termkb.__file__).parent
#: From the top down. A layer imports only itself and the layers in later rows.
LAYER_ROWS = [
    ["cli"],
    ["wrapper"],
    ["editor", "training", "evaluation"],
    ["server"],
    ["prompt_ui"],
    ["frontend"],
    ["engine"],
    ["completion"],
    ["bundle", "history"],
    ["config", "profiles"],
    ["terminal", "system"],
    ["text"],
    ["errors", "suggestion", "keystrokes", "arrays"],
]
DEPTH_BY_LAYER = {layer: depth for depth, row in enumerate(LAYER_ROWS) for layer in row}
LAYERS_BY_LIBRARY = {
    "sqlite3": {"bundle", "history", "completion"},
    "nltk": {"training"},
    "rich": {"cli"},
    "prompt_toolkit": {"prompt_ui", "editor", "wrapper", "cli"},
}


def get_module_name(path):
    parts = path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


PATH_BY_MODULE = {get_module_name(path): path for path in PACKAGE_DIRECTORY.rglob("*.py")}


def iter_imports(module):
    """Yield the modules that `module` imports, including lazy and type-checking imports."""
    for node in ast.walk(ast.parse(PATH_BY_MODULE[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in PATH_BY_MODULE else node.module


def get_layer(module):
    return f"{module}.".split(".")[1]


def test_every_module_is_in_a_layer():
    assert set(map(get_layer, PATH_BY_MODULE)) == {*DEPTH_BY_LAYER, "", "__main__"}


@pytest.mark.parametrize("layer", DEPTH_BY_LAYER)
def test_a_layer_imports_only_lower_layers(layer):
    violations = []
    for module in (module for module in PATH_BY_MODULE if get_layer(module) == layer):
        for imported in iter_imports(module):
            package = imported.partition(".")[0]
            if package == "termkb" and (other_layer := get_layer(imported)) != layer:
                is_allowed = DEPTH_BY_LAYER.get(other_layer, -1) > DEPTH_BY_LAYER[layer]
            else:
                is_allowed = layer in LAYERS_BY_LIBRARY.get(package, {layer})
            if not is_allowed:
                violations.append(f"{module} imports {imported}")
    assert not violations


def test_no_modules_import_each_other_in_a_cycle():
    graph = {module: set(iter_imports(module)) for module in PATH_BY_MODULE}
    order = list(graphlib.TopologicalSorter(graph).static_order())  # raises CycleError
    assert order.index("termkb.engine.engine") < order.index("termkb")


def test_the_wheel_lists_every_package():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    packages = {module for module, path in PATH_BY_MODULE.items() if path.name == "__init__.py"}
    assert set(project["tool"]["setuptools"]["packages"]) == {*packages, "termkb.model"}
