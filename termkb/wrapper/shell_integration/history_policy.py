"""Tracks which lines the shell excludes from its history, so that termkb excludes them too.

The hooks in startup/ report with `OSC 133;H;VALUE;aid=termkb`. Before each prompt VALUE is `on`,
`off:CAUSE`, `glob:HISTIGNORE`, `extglob:HISTIGNORE` or `filter`. After `filter` the shell tests
the line itself, and reports `keep` or `skip` before it runs it. A report also holds for the
programs that the shell starts. Of a shell without hooks, only its argv and environment are known.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from termkb.wrapper.foreground_process import ForegroundProcess, ProcessInfo
lazy from termkb.wrapper.shell_integration.histignore import matches_histignore

_CAUSE_DESCRIPTIONS = {
    "option": "the shell's history is off (set +o history)",
    "file": "the shell's HISTFILE is unset, empty or /dev/null",
    "size": "the shell's history size is 0",
    "private": "fish is in private mode",
    "session": "fish_history is empty",
}
_REASON_BY_CAUSE = {cause: f"not learned: {text}" for cause, text in _CAUSE_DESCRIPTIONS.items()}
#: The results of `HistoryPolicy.get_disabled_reason`.
DISABLED_REASONS = frozenset(_REASON_BY_CAUSE.values())
HISTIGNORE_REASON = "not learned: the line matches the shell's HISTIGNORE"
FILTER_REASON = "not learned: the shell's history filter excludes the line"


class HistoryPolicy:
    """The history settings of the foreground shell and of its ancestors."""

    def __init__(self, foreground: ForegroundProcess) -> None:
        #: Whether the shell will report `keep` or `skip` for the line at its current prompt.
        self.expects_verdict = False
        self._foreground = foreground
        #: The last report before a prompt, split at its colon. Empty if there was none.
        self._report_kind = self._report_argument = ""

    def record_report(self, report: str) -> None:
        """Store the VALUE of a hook's marker."""
        self.expects_verdict = report == "filter"
        if report not in ("keep", "skip"):
            self._report_kind, _, self._report_argument = report.partition(":")

    def get_disabled_reason(self) -> str | None:
        """Return why no line of the foreground program may be learned, or None."""
        causes = (
            [self._report_argument] if self._report_kind == "off" else self._iter_startup_causes()
        )
        return next(filter(None, map(_REASON_BY_CAUSE.get, causes)), None)

    def is_ignored(self, line: str) -> bool:
        """Return whether the shell command `line` matches HISTIGNORE."""
        settings = {
            (process.environment.get("HISTIGNORE", ""), True)
            for process in self._iter_unreported_processes()
            if _get_program_name(process.argv[0]) == "bash"
        }
        if self._report_kind in ("glob", "extglob"):
            settings.add((self._report_argument, self._report_kind == "extglob"))
        return any(
            patterns and matches_histignore(line, patterns, extglob=extglob)
            for patterns, extglob in settings
        )

    def _iter_unreported_processes(self) -> Iterator[ProcessInfo]:
        """Yield the foreground process and its ancestors, except a shell with hooks."""
        for process in self._foreground.iter_processes():
            if process.argv and not (process.is_wrapped and self._report_kind):
                yield process

    def _iter_startup_causes(self) -> Iterator[str]:
        """Yield the causes in the argv and initial environment of shells without hooks."""
        for process in self._iter_unreported_processes():
            argv, environment = process.argv, process.environment
            # The shell may be an operand, as in `sudo fish -P` or `ssh -t host 'fish -P'`.
            for words in (argv, *(argument.split() for argument in argv[1:])):
                yield from _iter_option_causes(words)
            name = _get_program_name(argv[0])
            if name == "fish":
                if environment.get("fish_private_mode"):
                    yield "private"
                if environment.get("fish_history") == "":
                    yield "session"
            elif name in ("bash", "zsh"):
                if environment.get("HISTFILE") in ("", os.devnull):
                    yield "file"
                if environment.get("HISTSIZE") == "0":
                    yield "size"


def _iter_option_causes(words: Sequence[str]) -> Iterator[str]:
    """Yield a cause for each shell in `words` that has an option to disable its history."""
    for index, word in enumerate(words):
        name = _get_program_name(word)
        if name == "fish":
            if any(re.fullmatch(r"--priv\w*|-[ilNP]*P[ilN]*", arg) for arg in words[index + 1 :]):
                yield "private"
        elif name == "bash" and ("+o", "history") in pairwise(words[index + 1 :]):
            yield "option"


def _get_program_name(program: str) -> str:
    """Return the base name of `program`, without the dash of a login shell."""
    return os.path.basename(program).removeprefix("-")
