"""Inspects the focused input of the running prompt_toolkit application, if there is one."""

from prompt_toolkit.application import get_app_or_none
from prompt_toolkit.document import Document
from prompt_toolkit.layout import BufferControl, to_dimension
from prompt_toolkit.layout.processors import ConditionalProcessor, PasswordProcessor, Processor

from termkb.terminal.width import get_display_width

#: The width of a completion menu's padding, scroll bar and annotations.
_MENU_MARGIN_COLUMNS = 16


def is_input_masked() -> bool:
    """Return whether the focused input is a password field."""
    app = get_app_or_none()
    control = app and app.layout.current_control
    if not isinstance(control, BufferControl):
        return False
    return any(map(_is_active_password_processor, control.input_processors or ()))


def can_show_menu_label(label: str) -> bool:
    """Return whether a completion menu would display `label` without truncation."""
    if (app := get_app_or_none()) is None:
        return True
    return get_display_width(label) <= app.output.get_size().columns - _MENU_MARGIN_COLUMNS


def can_show_ghost(document: Document, ghost: str) -> bool:
    """Return whether the focused input would display all of `ghost` after `document`."""
    if (app := get_app_or_none()) is None:
        return True
    size, window = app.output.get_size(), app.layout.current_window
    row_count = min(to_dimension(window.height).max, size.rows) if window.wrap_lines() else 1
    # The prompt's width is unknown, so half of the available cells are reserved for it.
    return get_display_width(document.current_line + ghost) <= row_count * size.columns // 2


def _is_active_password_processor(processor: Processor) -> bool:
    if isinstance(processor, ConditionalProcessor):
        return _is_active_password_processor(processor.processor) and processor.filter()
    return isinstance(processor, PasswordProcessor)
