"""Types an accepted suggestion into a text box one key at a time.

Such a program takes several keys in one read, or in quick succession, for a paste. It then inserts
a backspace literally, or takes the next Enter for a line break.
"""

from collections import deque
from collections.abc import Callable

_KEY_INTERVAL_SECONDS = 0.012
#: Chat programs take an Enter that follows a key sooner than this for part of a paste.
_ENTER_DELAY_SECONDS = 0.13
#: A program that has not read a key after this time is sent the next one anyway.
_READ_TIMEOUT_SECONDS = 1.0
_POLL_INTERVAL_SECONDS = 0.004


class KeyPacer:
    """Appends keys to `to_program` in order. Times are in monotonic seconds."""

    def __init__(self, to_program: bytearray, has_unread_input: Callable[[], bool]) -> None:
        #: When `release_keys` must next be called; None if no key is waiting.
        self.deadline: float | None = None
        self._to_program = to_program
        self._has_unread_input = has_unread_input
        #: Each waiting key, with its least distance in seconds from the previous one.
        self._keys: deque[tuple[bytes, float]] = deque()
        self._last_send_time = -_READ_TIMEOUT_SECONDS
        #: Whether termkb has typed the last key, or has delayed it.
        self._is_pacing = False

    def send_typed_key(self, data: bytes, now: float, *, is_enter: bool = False) -> None:
        """Send the user's key `data`. It waits only directly after keys that termkb has typed."""
        interval_seconds = _ENTER_DELAY_SECONDS if is_enter else _KEY_INTERVAL_SECONDS
        if self._keys or (self._is_pacing and now < self._last_send_time + interval_seconds):
            self._keys.append((data, interval_seconds))
            self.release_keys(now)
        else:
            self._to_program += data
            self._is_pacing = False

    def send_generated_keys(self, keys: list[bytes], now: float) -> None:
        self._keys += [(key, _KEY_INTERVAL_SECONDS) for key in keys]
        self.release_keys(now)

    def release_keys(self, now: float) -> None:
        """Send the next key if its time has come and the program has read the previous one."""
        if not self._keys:
            return
        key, interval_seconds = self._keys[0]
        elapsed_seconds = now - self._last_send_time
        if elapsed_seconds < interval_seconds:
            self.deadline = self._last_send_time + interval_seconds
        elif elapsed_seconds < _READ_TIMEOUT_SECONDS and self._is_last_key_unread():
            self.deadline = now + _POLL_INTERVAL_SECONDS
        else:
            self._keys.popleft()
            self._to_program += key
            self._last_send_time, self._is_pacing = now, True
            self.deadline = now + _KEY_INTERVAL_SECONDS if self._keys else None

    def flush_keys(self) -> None:
        """Send all waiting keys at once."""
        self._to_program += b"".join(key for key, _ in self._keys)
        self._keys.clear()
        self.deadline = None

    def _is_last_key_unread(self) -> bool:
        """Return whether the previous key is still in `to_program` or in the pty."""
        return bool(self._to_program) or self._has_unread_input()
