"""Draws the overlay, inline or docked, and keeps the program's output clear of it."""

import os
from collections.abc import Callable, Sequence

from termkb.config.settings import Config
from termkb.frontend.description import are_descriptions_enabled
from termkb.frontend.key_bindings import KeyTable
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.theme import Theme
from termkb.terminal.output_parser import OutputParser
from termkb.terminal.width import get_display_width
from termkb.wrapper.overlay.dock import Dock
from termkb.wrapper.overlay.layout import (
    Layout,
    compute_docked_layout,
    compute_layout,
    is_wrap_uncertain,
)
from termkb.wrapper.overlay.mouse import MouseHandler
from termkb.wrapper.overlay.renderer import Renderer, can_mark
from termkb.wrapper.tracking.input_line import InputLine
from termkb.wrapper.tracking.line_tracker import LineTracker
lazy from termkb.wrapper.overlay.dock_renderer import DockRenderer

#: With one of these, a multiplexer or mosh may hide this process from an enclosing termkb.
_MULTIPLEXER_VARIABLES = ("TMUX", "STY", "ZELLIJ", "SSH_CONNECTION", "TERMKB_PID")


class Display:
    """Appends to `to_terminal`. `dock` has the height that the program's window must have."""

    def __init__(
        self,
        tracker: LineTracker,
        output_parser: OutputParser,
        config: Config,
        encoding: str,
    ) -> None:
        self.to_terminal = bytearray()
        self.layout = Layout()
        self.dock = Dock(tracker.screen)
        self.mouse = MouseHandler(is_enabled=config.tap)
        self._theme = Theme(config, supports_unicode=encoding == "utf-8")
        self.key_table = KeyTable(config, supports_unicode=self._theme.supports_unicode)
        self._tracker = tracker
        self._screen = tracker.screen
        self._output_parser = output_parser
        self._config = config
        self._encoding = encoding
        self._shows_marker = any(name in os.environ for name in _MULTIPLEXER_VARIABLES)
        self._inline_renderer = Renderer(self._screen, self._theme)
        #: Replaces the inline renderer while the program uses the rows below its input.
        self._dock_renderer: DockRenderer | None = None

    @property
    def is_docked(self) -> bool:
        return self._dock_renderer is not None

    def get_visible_suggestions(self, text: str) -> SuggestionSet:
        """Return the suggestions that are on the screen and still valid for `text`."""
        renderer = self._dock_renderer or self._inline_renderer
        suggestions, frame = self.layout.suggestions.advance_to(text), self.layout.frame
        if renderer.is_blank:
            return SuggestionSet()
        if frame.rows and not renderer.frame.rows:
            suggestions = suggestions.drop_slots()
        return suggestions.drop_ghost() if frame.ghost and not renderer.frame.ghost else suggestions

    def show_suggestions(
        self, line: InputLine, suggestions: SuggestionSet, notices: Sequence[str]
    ) -> None:
        if line.prompt.needs_dock:
            self._start_docking()
        elif line.has_input:  # before that, a toolbar may be about to appear
            self.stop_docking()
        screen, key_table, theme = self._screen, self.key_table, self._theme
        if self.is_docked:
            area, is_reserved = self._tracker.find_area(), self.dock.is_reserved
            layout = compute_docked_layout(
                screen, area, suggestions, notices, key_table, theme, has_reserved_row=is_reserved
            )
        else:
            is_enabled = are_descriptions_enabled(self._config, line.prompt.profile)
            layout = compute_layout(
                screen, suggestions, notices, key_table, theme, shows_descriptions=is_enabled
            )
            frame = layout.frame._replace(marker_column=self._find_marker_column(line))
            layout = layout._replace(frame=frame)
        self._show_layout(layout)

    def clear(self) -> None:
        """Erase everything that termkb has drawn. A reserved row stays reserved."""
        self._show_layout(Layout())

    def stop_docking(self) -> None:
        """Erase a docked overlay, and give its row back to the program."""
        if self.is_docked:
            self.clear()
            self.to_terminal += self.dock.release_row()
            self._dock_renderer = None
            self._resize_screen(self._screen.columns)

    def resize(self, column_count: int, row_count: int) -> None:
        """Follow the terminal to its new size. It may have moved or reflowed the overlay."""
        if renderer := self._dock_renderer:
            self.write_text(renderer.erase_after_resize())
        else:
            self.write_text(self._inline_renderer.erase_to_screen_end(column_count))
        self.layout = Layout()
        self.to_terminal += self.dock.resize(row_count)
        self._resize_screen(column_count)

    def track_output(
        self, data: bytes, pending_data: bytes, update_screen: Callable[[], None]
    ) -> None:
        """Call `update_screen`, and erase the part of the overlay that `data` would hit.

        `pending_data` is the incomplete sequence that `data` continues.
        """
        screen, renderer = self._screen, self._dock_renderer or self._inline_renderer
        erasure = "" if renderer.is_blank else renderer.preview_erasure()
        if self._dock_renderer:
            output, was_split = pending_data + data, bool(pending_data)
            self.write_text(self._dock_renderer.erase_strip_before(output, was_split=was_split))
        screen.has_left_row = screen.has_shifted_cells = False
        update_screen()
        if not erasure:
            return
        screen.process_backlog()
        is_split = self._output_parser.is_mid_sequence
        if self._dock_renderer:
            self.write_text(self._dock_renderer.erase_before_output(erasure, is_split=is_split))
        else:
            screen.has_left_row |= is_split or screen.is_alternate or is_wrap_uncertain(screen)
            self.write_text(self._inline_renderer.erase_before_output(data, erasure))

    def write_output(self, data: bytes) -> None:
        """Forward the program's `data`."""
        was_reserved = self.dock.is_reserved
        self.to_terminal += self.dock.translate_output(data)
        if was_reserved and not self.dock.is_reserved:  # the program has switched screens
            self.layout, self._dock_renderer = Layout(), None
            self._resize_screen(self._screen.columns)

    def write_text(self, text: str) -> None:
        self.to_terminal += text.encode(self._encoding, "replace")

    def render_error_cleanup(self) -> bytes:
        """Return the bytes that erase the overlay after an exception has left it in any state."""
        erasure = self._inline_renderer.erase_to_screen_end()
        erasure += self.mouse.update_reporting(is_strip_visible=False)
        return erasure.encode() + self.dock.release_row()

    def _start_docking(self) -> None:
        if not self.is_docked:
            self.clear()
            self._dock_renderer = DockRenderer(
                self._screen, self._theme, shows_marker=self._shows_marker
            )
        needs_row = self._config.mode != "ghost-only" or self._tracker.is_paused
        if needs_row and not self.dock.is_reserved and self.dock.can_reserve:
            self.clear()
            self.write_text(self.dock.reserve_row())
            self._resize_screen(self._screen.columns)

    def _resize_screen(self, column_count: int) -> None:
        screen, row_count = self._screen, self.dock.program_row_count
        if (column_count, row_count) != (screen.columns, screen.height):
            screen.resize(column_count, row_count)

    def _find_marker_column(self, line: InputLine) -> int | None:
        """Return the column of the prompt's last space, if the marker is needed and fits there."""
        screen, prompt = self._screen, line.prompt.text
        if not (
            self._shows_marker and prompt and screen.row.get_text(0, screen.x).startswith(prompt)
        ):
            return None
        column = get_display_width(prompt) - 1
        return column if can_mark(screen.row, column) else None

    def _show_layout(self, layout: Layout) -> None:
        self.layout = layout
        if not self._output_parser.is_mid_sequence:
            renderer = self._dock_renderer or self._inline_renderer
            self.write_text(renderer.render_frame(layout.frame))
            self.write_text(self.mouse.update_reporting(is_strip_visible=bool(layout.strip)))
