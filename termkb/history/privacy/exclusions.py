"""The text that one process must neither store nor read from the screen. It is never on disk."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from termkb.history.deletion.forget_channel import ForgetReceiver
from termkb.history.storage.epoch import ForgetEpoch
from termkb.text.taint import TaintSet, split_words
lazy from termkb.history.deletion.eraser import ForgetTarget

#: Returns those of the given words that occur in stored lines.
type FindStoredWords = Callable[[set[str]], set[str]]

_MAX_LINE_COUNT = 200
_MAX_FRAGMENT_COUNT = 200
_MIN_FRAGMENT_LENGTH = 4


class Exclusions:
    """Forgotten and rejected text, shared by all profiles of a process. It is thread-safe."""

    def __init__(self, data_directory: Path) -> None:
        #: What was forgotten while this process was running.
        self.targets: tuple[ForgetTarget, ...] = ()
        #: How many times the epoch advanced without the forgotten text being received.
        self.missed_count = 0
        #: Increases whenever `redact_screen` may remove more than before.
        self.version = 0
        #: The latest epoch in which a forget operation began. That operation ends it.
        self.last_forget_epoch: int | None = None
        self._data_directory = data_directory
        self._lock = threading.RLock()
        self._receiver = ForgetReceiver(data_directory)
        self._epoch = ForgetEpoch(data_directory / "forgotten")
        self._last_epoch = self._epoch.read_current()
        self._epoch_successors: dict[int, int] = {}
        self._taint = TaintSet()
        #: Tainted text such as `a1-b2`, whose words are too short for `_taint`.
        self._fragments: deque[str] = deque(maxlen=_MAX_FRAGMENT_COUNT)
        #: The latest stored lines, which may still be on the screen when they are forgotten.
        self._recent_lines: deque[str] = deque(maxlen=_MAX_LINE_COUNT)
        #: Forgotten text that is tainted at the next `redact_screen`.
        self._pending_texts: set[str] = set()
        self._last_screen = ""
        self._distrusts_next_screen = False

    def poll(self) -> None:
        """Receive what was forgotten since the last call. It costs two system calls."""
        with self._lock:
            # A message is sent before its epoch begins, so the epoch must be read first.
            current_epoch = self._epoch.read_current()
            for message in self._receiver.read_messages():
                self.add_target(ForgetTarget(message.text, exact=message.exact))
                self.last_forget_epoch = message.old_epoch
                if message.new_epoch > message.old_epoch:
                    self._epoch_successors[message.old_epoch] = message.new_epoch
            epoch, self._last_epoch = self._last_epoch, current_epoch
            while epoch != current_epoch and epoch in self._epoch_successors:
                epoch = self._epoch_successors.pop(epoch)
            if epoch != current_epoch:
                self._handle_missed_message()

    def add_target(self, target: ForgetTarget) -> None:
        """Exclude the lines that `target` matches for the rest of this process."""
        with self._lock:
            if all((old.text, old.exact) != (target.text, target.exact) for old in self.targets):
                self.targets += (target,)
            self._pending_texts.update(
                [target.text], filter(target.matches_text, self._recent_lines)
            )
            self.version += 1

    def add_stored_line(self, line: str) -> None:
        """Record that `line` passed the privacy filter, so that its words need no taint."""
        with self._lock:
            self._recent_lines.append(line)
            if self._taint:
                self._taint.discard(split_words(line))

    def taint_text(self, text: str, find_stored_words: FindStoredWords) -> None:
        """Keep the words of `text` out of screen text, except those that stored lines have."""
        words = set(re.findall(r"[^\W_]+", text))
        unstored_words = words - find_stored_words(words)
        fragments = {
            fragment
            for fragment in re.findall(r"\w[\w@./:+-]*\w", text)
            if len(fragment) >= _MIN_FRAGMENT_LENGTH and not split_words(fragment)
        }
        with self._lock:
            self._taint.add(" ".join(unstored_words))
            self._fragments.extend(fragments.difference(self._fragments))
            self.version += 1

    def record_screen(self, screen: str) -> None:
        """Record the latest screen text. Call `poll` first."""
        with self._lock:
            self._last_screen = screen
            if self._distrusts_next_screen and screen:
                self._distrusts_next_screen = False
                self._pending_texts.add(screen)

    def redact_screen(self, screen: str, find_stored_words: FindStoredWords) -> str:
        """Return `screen` without tainted words, and with rows that have forgotten text blank."""
        with self._lock:
            while self._pending_texts:
                self.taint_text(self._pending_texts.pop(), find_stored_words)
            substrings = [target.text for target in self.targets if not target.exact]
            if substrings or self._fragments:
                screen = _blank_rows(screen, [*substrings, *self._fragments])
            return self._taint.redact(screen) if self._taint else screen

    def close(self) -> None:
        with self._lock:
            self._receiver.close()

    def _handle_missed_message(self) -> None:
        """Treat all text that may have been on the screen at the time as forgotten."""
        self.missed_count += 1
        self.version += 1
        self._pending_texts.update([self._last_screen], self._recent_lines)
        self._distrusts_next_screen = True
        if not self._receiver.is_reachable():
            self._receiver.close()
            self._receiver = ForgetReceiver(self._data_directory)


def _blank_rows(screen: str, substrings: Iterable[str]) -> str:
    matches = [substring for substring in substrings if substring in screen]
    rows = screen.split("\n")
    return "\n".join("" if any(match in row for match in matches) else row for row in rows)
