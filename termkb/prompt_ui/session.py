"""`TermkbSession`: a `PromptSession` with all of termkb's features."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import wait
from itertools import groupby
from typing import Any, override

from prompt_toolkit import PromptSession
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.filters import to_filter
from prompt_toolkit.formatted_text import AnyFormattedText, to_plain_text
from prompt_toolkit.history import History

from termkb.config.settings import Config, load_config_and_warn
from termkb.prompt_ui import compat
from termkb.prompt_ui.engine_thread import EngineThread
from termkb.prompt_ui.history_search import HistorySearch
from termkb.prompt_ui.prompt_controller import PromptController
from termkb.text.prompt_patterns import is_secret_prompt
lazy from termkb.engine.engine import Engine

_MAX_HISTORY_LINE_COUNT = 5000
_LEARN_TIMEOUT_SECONDS = 1.0


class TermkbSession(PromptSession[str]):
    """A `PromptSession` with ghost text, the strip, their keys, history, logging and learning.

    `engine` is an open `Engine` or a profile name, and `options` are passed to `PromptSession`.
    At a prompt that is masked, or whose message requests a secret, all features are disabled.
    """

    def __init__(
        self,
        message: AnyFormattedText = "",
        *,
        engine: Engine | EngineThread | str = "prose",
        config: Config | None = None,
        **options: Any,
    ) -> None:
        config = config or load_config_and_warn()
        thread = engine if isinstance(engine, EngineThread) else EngineThread(engine, config)
        self._engine_thread = thread
        options.setdefault("history", _EngineHistory(thread, lambda: self.controller.is_secret))
        options.setdefault("editing_mode", EditingMode(config.editing_mode.upper()))
        super().__init__(message, **options)
        self.controller: PromptController = PromptController(
            self.app, thread, config, bind_tab=not self.completer
        )
        self.controller.is_secret_prompt = self._is_secret_prompt
        HistorySearch(self.controller)
        compat.patch_resize_for_reflow(self.app)
        compat.patch_erase_down(self.app)
        self.app.on_reset += self._handle_new_prompt
        self.app.after_render += self._wait_for_learning

    def close(self) -> None:
        """Close the engine if the session opened it. Otherwise that happens at exit."""
        self._engine_thread.close()

    def _is_secret_prompt(self) -> bool:
        if to_filter(self.is_password)():
            return True
        return is_secret_prompt(to_plain_text(self.message or "").rpartition("\n")[2])

    def _handle_new_prompt(self, _: object) -> None:
        compat.disable_cursor_position_requests(self.app)
        compat.set_escape_timeout(self.app)

    def _wait_for_learning(self, _: object) -> None:
        """Wait until the line is learned if the caller owns the engine, and so may close it."""
        learn_future = self.controller.learn_future
        if self.app.is_done and learn_future and not self._engine_thread.owns_engine:
            wait([learn_future], _LEARN_TIMEOUT_SECONDS)


class _EngineHistory(History):
    """The lines of the profile and of this session, for Up and Ctrl-R.

    A line is not added while `is_secret` returns True.
    """

    def __init__(self, engine_thread: EngineThread, is_secret: Callable[[], bool]) -> None:
        super().__init__()
        self._is_secret = is_secret
        self._profile_lines_future = engine_thread.submit_job(
            lambda engine: engine.history(_MAX_HISTORY_LINE_COUNT)
        )
        self._profile_lines: list[str] | None = None
        self._session_lines: list[str] = []

    @override
    async def load(self) -> AsyncGenerator[str]:
        if self._profile_lines is None:
            lines = await asyncio.shield(asyncio.wrap_future(self._profile_lines_future)) or []
            self._profile_lines = [line for line, _ in groupby(lines)]
        async for line in super().load():
            yield line

    @override
    def load_history_strings(self) -> Iterator[str]:
        yield from reversed(self._session_lines)
        yield from reversed(self._profile_lines or [])

    @override
    def store_string(self, string: str) -> None:
        self._session_lines.append(string)

    @override
    def append_string(self, string: str) -> None:
        if not self._is_secret():
            super().append_string(string)
