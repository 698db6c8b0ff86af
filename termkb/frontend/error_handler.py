"""Keeps an exception in the engine from reaching the user's input."""

from collections.abc import Callable
from types import TracebackType

_MAX_CAUSE_LENGTH = 200


class EngineErrorHandler:
    """A reusable context manager that suppresses any `Exception`.

    It calls `report_error` with the message of the first one only, since a broken engine usually
    raises again at every key.
    """

    def __init__(self, report_error: Callable[[str], None]) -> None:
        self._report_error = report_error
        self._has_reported = False

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        if not isinstance(error, Exception):
            return False
        if not self._has_reported:
            self._has_reported = True
            self._report_error(str(error)[:_MAX_CAUSE_LENGTH] or type(error).__name__)
        return True
