"""Finds the values that a shell's start-up files assign to HISTFILE, without running them."""

import os
import re
from contextlib import suppress
from glob import glob

#: In the order in which the shell reads them. `.zshenv` may set ZDOTDIR for the others.
_STARTUP_FILES_BY_SHELL = {
    "bash": ["~/.profile", "~/.bash_profile", "~/.bash_login", "~/.bashrc"],
    "zsh": [
        "~/.zshenv",
        *(f"${{ZDOTDIR:-$HOME}}/.{name}" for name in ("zshenv", "zprofile", "zshrc")),
    ],
}
_MAX_FILE_COUNT = 100
_MAX_FILE_LENGTH = 2**18
_MAX_VALUE_LENGTH = 4096
_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|"'])++"""
#: An assignment, a `source`, or a loop over files, which are usually sourced in its body.
_STATEMENT_PATTERN = re.compile(
    r"(?:^|[;&|{]|\b(?:then|else|do)[ \t])[ \t]*+(?:"
    r"(?:(?:export|typeset|declare|readonly)[ \t]+(?:-\w+[ \t]+)*)?"
    rf"(?:\w+=(?:{_WORD})[ \t]+(?=HISTFILE=))*(?P<name>\w+)=(?P<value>{_WORD})"
    rf"|(?:source|\.)[ \t]+(?P<sourced>{_WORD})"
    rf"|for[ \t]+(?P<loop_name>\w+)[ \t]+in[ \t]+(?P<loop_word>{_WORD}))",
    re.MULTILINE,
)
_COMMENT_PATTERN = re.compile(r"(?:^|[ \t])#.*", re.MULTILINE)
#: `$NAME`, `${NAME}` or `${NAME:-DEFAULT}`, whose default has no `$`: inner ones expand first.
_PARAMETER_PATTERN = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=]([^${}]*))?\}")


def find_histfile_assignments(shell: str) -> list[str]:
    """Return the absolute paths that the start-up files of `shell` may assign to HISTFILE.

    Conditions are ignored, and so is a value that needs a command's output.
    """
    scanner = _Scanner()
    for word in _STARTUP_FILES_BY_SHELL.get(shell, ()):
        scanner.scan_files(word)
    return scanner.history_paths


class _Scanner:
    """Follows the variable assignments and `source` commands of shell scripts."""

    def __init__(self) -> None:
        self.history_paths: list[str] = []
        self._variables = dict(os.environ)
        self._scanned_paths: set[str] = set()

    def scan_files(self, word: str) -> None:
        """Scan the regular files that the shell `word` names."""
        pattern = self._expand_word(word)
        if not os.path.isabs(pattern):
            return
        for path in [pattern] if "*" not in pattern else sorted(glob(pattern)):
            is_new = path not in self._scanned_paths and len(self._scanned_paths) < _MAX_FILE_COUNT
            if is_new and os.path.isfile(path):
                self._scanned_paths.add(path)
                with suppress(OSError):
                    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                        script = file.read(_MAX_FILE_LENGTH).replace("\0", "")
                    self._scan_script(script)

    def _scan_script(self, script: str) -> None:
        for match in _STATEMENT_PATTERN.finditer(_COMMENT_PATTERN.sub("", script)):
            if match["sourced"]:
                self.scan_files(match["sourced"])
                continue
            name = match["name"] or match["loop_name"]
            value = self._expand_word(match["value"] or match["loop_word"].removesuffix("(N)"))
            self._variables[name] = value
            if name == "HISTFILE" and os.path.isabs(value):
                self.history_paths.append(value)

    def _expand_word(self, word: str) -> str:
        """Return the value of the shell `word`, or an empty string if that is unknown."""
        text = word.replace('"', "").replace("'", "")
        replacement_count = 1
        # No stored value has a `$`, so each round removes one and adds none.
        while replacement_count and len(text) <= _MAX_VALUE_LENGTH:
            text, replacement_count = _PARAMETER_PATTERN.subn(self._expand_parameter, text)
        is_unknown = "$" in text or "`" in text or len(text) > _MAX_VALUE_LENGTH
        return "" if is_unknown else os.path.expanduser(text)

    def _expand_parameter(self, match: re.Match[str]) -> str:
        """Return the parameter's value, or a backtick, which marks the word as unknown."""
        value = self._variables.get(match[1] or match[2]) or match[3]
        return "`" if not value or "$" in value else value
