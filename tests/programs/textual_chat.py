"""A chat in Textual. With the argument `masked`, the second line is a password."""

import sys

from textual.app import App
from textual.widgets import Footer, Input, RichLog


class Chat(App):
    AUTO_FOCUS = "Input"

    def compose(self):
        yield RichLog()
        yield Input()
        yield Footer()

    def on_descendant_focus(self, event):
        """Show the placeholder once the caret is visible, and keep the caret visible."""
        event.widget.cursor_blink = False
        event.widget.placeholder = "Type a message"

    def on_input_submitted(self, event):
        if event.value == "bye":
            self.exit()
        log = self.query_one(RichLog)
        event.input.password = sys.argv[1:] == ["masked"] and not log.lines
        log.write(f"sent {len(event.value)}")
        event.input.clear()


Chat().run()
