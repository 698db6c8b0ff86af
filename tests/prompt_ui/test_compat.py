"""The private API of prompt_toolkit that compat.py uses still works, and no other module uses any.

If a test here fails after an upgrade of prompt_toolkit, update termkb/prompt_ui/compat.py.
"""

import ast
import inspect
import io
from pathlib import Path

import pytest
from prompt_toolkit.application import Application
from prompt_toolkit.application.current import set_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.data_structures import Point, Size
from prompt_toolkit.input import DummyInput
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from prompt_toolkit.output.vt100 import Vt100_Output

import termkb
from termkb.prompt_ui import compat

API_CHANGED = "prompt_toolkit has changed {}; update termkb/prompt_ui/compat.py"
NAMEDTUPLE_API = {"_replace", "_asdict", "_fields", "_make"}


@pytest.fixture
def app():
    return Application(input=DummyInput(), output=Vt100_Output(io.StringIO(), lambda: Size(24, 80)))


def find_foreign_private_attributes(source):
    """Return the private attributes that `source` accesses, but does not define on `self`."""
    defined_names, accessed_names = set(NAMEDTUPLE_API), set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                defined_names.add(name)
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                defined_names.add(name)
            case ast.Attribute(attr=name) if name.startswith("_") and not name.endswith("__"):
                accessed_names.add(name)
    return accessed_names - defined_names


def test_the_resize_handler_is_looked_up_on_the_instance(app):
    message = API_CHANGED.format("Application._on_resize")
    assert callable(getattr(app, "_on_resize", None)), message
    assert not inspect.signature(app._on_resize).parameters, message
    assert "self._on_resize" in inspect.getsource(Application.run_async), message


def test_the_renderer_stores_its_cursor_position(app):
    cursor_position = getattr(app.renderer, "_cursor_pos", None)
    assert cursor_position == Point(0, 0), API_CHANGED.format("Renderer._cursor_pos")


def test_a_frame_that_precedes_sigwinch_erases_the_rewrapped_rows(monkeypatch):
    monkeypatch.setenv("TERM", "tmux-256color")
    monkeypatch.delenv("XTERM_VERSION", raising=False)
    stream, sizes = io.StringIO(), [Size(24, 80)]
    control = FormattedTextControl([("", "x" * 60), ("[SetCursorPosition]", " ")], focusable=True)
    output = Vt100_Output(stream, lambda: sizes[-1])
    app = Application(Layout(Window(control)), input=DummyInput(), output=output)
    compat.patch_resize_for_reflow(app)
    with set_app(app):
        app.renderer.render(app, app.layout)
    start = stream.tell()
    sizes.append(Size(24, 40))
    app.before_render.fire()
    assert "\x1b[A\x1b[J" in stream.getvalue()[start:], API_CHANGED.format("Renderer._last_size")


def test_the_height_is_known_without_a_cursor_position_report(app):
    assert not app.renderer.height_is_known
    compat.disable_cursor_position_requests(app)
    assert app.renderer.height_is_known, API_CHANGED.format("Renderer._min_available_height")


@pytest.mark.parametrize(("max_entry_count", "oldest_text"), [(0, "abc"), (2, "ab"), (9, "")])
def test_trimming_the_undo_stack_keeps_the_latest_entries(max_entry_count, oldest_text):
    buffer, message = Buffer(), API_CHANGED.format("Buffer._undo_stack")
    assert hasattr(buffer, "_undo_stack"), message
    for character in "abcd":
        buffer.save_to_undo_stack()
        buffer.insert_text(character)
    compat.trim_undo_stack(buffer, max_entry_count)
    for _ in range(4):
        buffer.undo()
    assert buffer.text == oldest_text, message


def test_only_compat_uses_private_attributes_and_each_has_a_test_here():
    sources = {
        f"{package}/{path.name}": path.read_text("utf-8")
        for package in ("prompt_ui", "editor", "wrapper/line_editor", "cli")
        for path in (Path(termkb.__file__).parent / package).glob("*.py")
    }
    names_by_file = {
        filename: names
        for filename, source in sources.items()
        if "prompt_toolkit" in source and (names := find_foreign_private_attributes(source))
    }
    tested_names = {
        "_on_resize",
        "_cursor_pos",
        "_min_available_height",
        "_undo_stack",
        "_last_size",
    }
    assert names_by_file == {"prompt_ui/compat.py": tested_names}
