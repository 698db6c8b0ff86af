"""The editor's key bindings for cursor movement and for vi's command line."""

from collections.abc import Callable

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Filter, emacs_mode, has_focus, vi_navigation_mode
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.key_binding.vi_state import InputMode
from prompt_toolkit.layout import ConditionalContainer
from prompt_toolkit.widgets import TextArea

from termkb.editor.text_area import WrappedTextControl


def bind_keys(
    bindings: KeyBindings, sequences: str, condition: Filter, callback: Callable[[], object]
) -> None:
    """Bind each of the comma-separated key `sequences` to `callback`, while `condition` holds."""

    def handle_key(_event: object) -> None:
        callback()

    for sequence in sequences.split(","):
        bindings.add(*sequence.split(), filter=condition)(handle_key)


def bind_cursor_keys(bindings: KeyBindings, control: WrappedTextControl) -> None:
    """Make Up and Down move by screen rows, as a paragraph is one line of many rows."""
    is_focused = has_focus(control.buffer)
    is_emacs = is_focused & emacs_mode
    # prompt_toolkit's Left and Right do not cross line breaks.
    bind_keys(bindings, "left, c-b", is_emacs, lambda: control.move_by_characters(-1))
    bind_keys(bindings, "right, c-f", is_emacs, lambda: control.move_by_characters(1))
    bind_keys(bindings, "up, c-p", is_focused, lambda: control.move_by_rows(-1))
    bind_keys(bindings, "down, c-n", is_focused, lambda: control.move_by_rows(1))
    bind_keys(bindings, "pageup", is_focused, lambda: control.move_by_pages(-1))
    bind_keys(bindings, "pagedown", is_focused, lambda: control.move_by_pages(1))


def create_vi_command_line(
    bindings: KeyBindings, control: WrappedTextControl, execute_command: Callable[[str], None]
) -> ConditionalContainer:
    """Return the input row that `:` opens, and add its keys to `bindings`.

    `execute_command` receives each command, including "wq" for ZZ and "q!" for ZQ.
    """

    def open_command_line() -> None:
        command_line.text = ""
        get_app().layout.focus(command_line)
        get_app().vi_state.input_mode = InputMode.INSERT

    def close_command_line() -> None:
        get_app().layout.focus(control)
        get_app().vi_state.input_mode = InputMode.NAVIGATION

    def accept_command(command_buffer: Buffer) -> bool:
        close_command_line()
        execute_command(command_buffer.text.strip())
        return False  # prompt_toolkit then clears the buffer

    command_line = TextArea(prompt=":", multiline=False, height=1, accept_handler=accept_command)
    is_navigating = has_focus(control.buffer) & vi_navigation_mode
    bind_keys(bindings, ":", is_navigating, open_command_line)
    bind_keys(bindings, "Z Z", is_navigating, lambda: execute_command("wq"))
    bind_keys(bindings, "Z Q", is_navigating, lambda: execute_command("q!"))
    bind_keys(bindings, "escape, c-c", has_focus(command_line), close_command_line)
    return ConditionalContainer(command_line, has_focus(command_line))
