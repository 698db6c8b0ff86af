"""Suggests prose inside a command line: in a commit message or a comment."""

import re

from termkb.bundle.reader import Bundle
from termkb.engine.prompt_context import PromptContext
from termkb.suggestion import Suggestion
from termkb.text.edit_distance import ErrorModel
from termkb.text.quoting import quote_literal
from termkb.text.shell_lexer import parse_line
lazy from termkb.engine.prose.prose_model import ProseModel

_MESSAGE_OPTION = r"\s(?:-[a-z]*m|--message)"
_COMMENT_START_BY_PROFILE = {
    "python": re.compile(r"(?:^|\s)#\s+"),
    "sql": re.compile(r"(?:^|\s)--\s+"),
}
_QUOTE_OR_HASH = re.compile(r"""["'#]""")
_SHELL_COMMENT_START = re.compile(r"#\s+")
_MESSAGE_START = re.compile(rf"""{_MESSAGE_OPTION}[ =]?["']""")
_COMMIT_OPTION = re.compile(rf"""\bcommit\b[^"'|&;]*{_MESSAGE_OPTION}[ =]$""")
_DIRECTORY_CHANGE = re.compile(r"(?:^|[\s;&|(])(?:cd|pushd|ssh|-C|--git-dir)\b")


class MessageSuggester:
    """The prose model of a command profile. It is loaded on demand, and shares `error_model`."""

    def __init__(self, bundle: Bundle, profile: str, error_model: ErrorModel) -> None:
        self._bundle = bundle
        self._profile = profile
        self._error_model = error_model
        self._prose_model: ProseModel | None = None
        self._prompt_context = PromptContext()
        #: The context that the prose model has, unless it is stale.
        self._message_context: PromptContext | None = None

    def start_prompt(self, context: PromptContext) -> None:
        self._prompt_context, self._message_context = context, None

    def release_model(self) -> None:
        """Unload the prose model."""
        if self._prose_model:
            self._prose_model = self._message_context = None
            self._bundle.release_model("prose")

    def suggest_text(self, text: str) -> list[Suggestion] | None:
        """Return the suggestions that need no quoting; None unless `text` ends in a message."""
        if (start := find_message_start(text, self._profile)) is None:
            return None
        is_quoted = self._profile == "shell" and bool(parse_line(text).open_quote)
        # The quoting rules of double quotes also apply to a comment.
        before = text if is_quoted else '"'
        return [
            suggestion._replace(start=start + suggestion.start)
            for suggestion in self._predict_prose(text[:start], text[start:], before, is_quoted)
        ]

    def suggest_opening(self, text: str) -> list[Suggestion]:
        """Return a quote and a first word, if a commit message starts after `text`."""
        if "commit" not in text or not _COMMIT_OPTION.search(text) or parse_line(text).open_quote:
            return []
        return [
            suggestion._replace(
                start=len(text), text=f'"{suggestion.text}', landing=suggestion.probability
            )
            for suggestion in self._predict_prose(text, "", '"', is_commit_message=True)
        ]

    def _predict_prose(
        self, command: str, message: str, quoting_context: str, is_commit_message: bool
    ) -> list[Suggestion]:
        """Return the suggestions for the `message` after `command` that need no quoting."""
        if self._prose_model is None:
            # It needs no history: the k-NN scorer already proposes the user's own words.
            self._prose_model = ProseModel(self._bundle, None, {}, self._error_model)
        is_same_repository = is_commit_message and not _DIRECTORY_CHANGE.search(command)
        cwd = self._prompt_context.cwd if is_same_repository else None
        context = PromptContext(cwd, is_commit_message=is_commit_message)
        if context != self._message_context:
            self._message_context = context
            self._prose_model.set_prompt_context(context)
        return [
            suggestion
            for suggestion in self._prose_model.generate_candidates(message)
            if quote_literal(quoting_context, letters := suggestion.text.replace(" ", ""))
            == letters
        ]


def find_message_start(text: str, profile: str) -> int | None:
    """Return the index at which the prose starts, if `text` ends in a message or a comment."""
    if profile == "shell":
        return _find_shell_message_start(text)
    pattern = _COMMENT_START_BY_PROFILE.get(profile)
    match = pattern.search(text) if pattern else None
    return match.end() if match else None


def _find_shell_message_start(text: str) -> int | None:
    if not _QUOTE_OR_HASH.search(text):  # most lines need no parse
        return None
    line = parse_line(text)
    if line.comment_start is not None:
        match = _SHELL_COMMENT_START.match(text, line.comment_start)
        return match.end() if match else None
    if not (line.open_quote and line.open_word):
        return None
    # The option is the previous word, or a prefix of the open one.
    for word in line.current_command.words[-2:]:
        match = _MESSAGE_START.match(text, max(word.start - 1, 0))
        if match and match.end() > line.open_word.start:
            return match.end()
    return None
