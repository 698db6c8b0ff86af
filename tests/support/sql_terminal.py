"""Types into a wrapped SQL client in tmux, and reads its suggestions."""

import re
import time

from emulated_terminal import TERMKB
from tmux import TmuxPane
from wrapper_support import SLOT_KEYS

_KILL_LINE, _BACKSPACE = "\x15", "\x7f"
_QUERY_INTERVAL_SECONDS = 1


class SqlTerminal(TmuxPane):
    """Runs `termkb *options *argv` as `user`, and waits for `prompt`."""

    def __init__(self, user, argv, prompt, *, options=(), columns=40, rows=15):
        self.prompt = prompt
        user.write_file("termkb/prompts-v1")  # suppresses the first-run hints
        variables = {**user.env, "TERM": "tmux-256color", "MYSQL_HISTFILE": "/dev/null"}
        assignments = [f"{name}={value}" for name, value in variables.items()]
        command = ["env", "-i", *assignments, TERMKB, *options, *argv]
        super().__init__(*command, columns=columns, rows=rows, cwd=user.home)
        self.wait_for_prompt()

    def wait_for_prompt(self):
        self.wait_for(lambda: self.before_cursor == self.prompt)

    def type_text(self, text):
        self.send(text)

        def is_echoed():
            view = self.view
            rows = "".join([*view.above[-5:], view.before])
            return rows.replace(" ", "").endswith(text.replace(" ", "")[-20:])

        self.wait_for(is_echoed)

    def enter_line(self, line, prompt=None):
        """Enter `line`, page through its output, and wait for `prompt`, by default the last one."""
        self.prompt = prompt or self.prompt
        self.type_text(line)
        self.send("\r")
        while True:
            self.wait_for(lambda: self.before_cursor in (self.prompt, ":", "(END)"))
            if (text := self.text).endswith("\n:"):
                self.send(" ")
                self.wait_for(lambda text=text: self.text != text)
            elif text.endswith("\n(END)"):
                self.send("q")
                self.wait_for_prompt()
            elif self.before_cursor == self.prompt:
                return

    def read_suggestions(self, typed):
        """Return the ghost text, joined to the last word of `typed`, and the strip's labels."""
        view = self.view
        strip = "".join(row for row in view.below + view.above[-1:] if SLOT_KEYS.keys() & row)
        labels = [label.strip(" *") for label in re.split("[↓⇟⇞]", strip)[1:]]
        ghost = view.after + "".join(row for row in view.below if SLOT_KEYS.keys().isdisjoint(row))
        return [re.search(r"[\w\\]*$", typed)[0] + ghost, *labels] if ghost else labels

    def expect_suggestions(self, typed, *expected, allowed=("",)):
        """Type `typed`, and erase it once each of `expected` starts a suggestion.

        Every suggestion must also start with one of `expected` or `allowed`.
        """
        self.type_text(typed)
        query_time = time.monotonic()

        def has_expected():
            nonlocal query_time
            suggestions = self.read_suggestions(typed)
            has_all = all(any(item.startswith(name) for item in suggestions) for name in expected)
            if has_all and all(item.startswith((*expected, *allowed)) for item in suggestions):
                return True
            if time.monotonic() - query_time > _QUERY_INTERVAL_SECONDS:
                self.send(_BACKSPACE + typed[-1])  # a schema that loads late serves the next key
                query_time = time.monotonic()
            return False

        self.wait_for(has_expected)
        self.send(_KILL_LINE)
        self.wait_for_prompt()

    def quit_client(self):
        self.send("\x04")
        self.wait_for("ended ")
