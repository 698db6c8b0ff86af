"""Reconstructs an input line from key presses alone, whether or not the program echoes them."""

from termkb.terminal.input_parser import KeyPress

#: Longer input is split, which bounds the work per key.
MAX_INPUT_LENGTH = 65536
CTRL_C = b"\x03"
CTRL_D = b"\x04"
_CTRL_U = b"\x15"


class TypedInput:
    """The keys from one Enter to the next. Its text never leaves the relay's process."""

    def __init__(self) -> None:
        self.text = ""
        #: Whether a key such as Up or Ctrl-Y may have inserted text that was typed earlier.
        self.may_recall = False
        #: Whether some of it was typed at a prompt for a secret.
        self.is_secret = False
        #: Whether it was typed into a full-screen program such as an editor.
        self.is_document = False
        #: The values of `text` before each deletion. An echo or a raw reader may keep them.
        self._earlier_texts: list[str] = []
        self._is_deleting = False

    def add_press(self, press: KeyPress) -> None:
        """Apply `press` to `text`, as a terminal in canonical mode would."""
        if press.kind in ("text", "paste"):
            self.text += press.text
            self.may_recall |= "!" in press.text  # history expansion
        elif press.kind == "erase":
            self.delete_characters(1)
            return
        elif press.kind == "kill":
            kept_length = 0 if press.key == _CTRL_U else self.text.rstrip().rfind(" ") + 1
            self.delete_characters(len(self.text) - kept_length)
        elif press.kind in ("browse", "escape", "other"):
            self.may_recall = True
        self._is_deleting = False

    def delete_characters(self, count: int) -> None:
        """Delete the last `count` characters, saving the text before each run of deletions."""
        if not self._is_deleting:
            self._earlier_texts.append(self.text)
        self._is_deleting = True
        self.text = self.text[: max(len(self.text) - count, 0)]

    def has_text(self, text: str) -> bool:
        """Return whether `text`, which may be indented, was typed. Blank text never was."""
        return bool(text.strip()) and text.lstrip() in self.text

    def get_versions(self) -> list[str]:
        """Return every text that the keys may have left on the screen or in the program."""
        return [*self._earlier_texts, self.text]
