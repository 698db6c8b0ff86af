"""The one shell lexer. It accepts any text, including a line that is still being typed.

It follows the POSIX shell grammar with the extensions that bash, zsh and fish share, in linear
time and without recursion. Libraries do not fit: shlex and bashlex reject an open quote, and
tree-sitter-bash reports it as an error node without the word or its command.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from termkb.text.shell_syntax import (
    HereDocument,
    ParsedLine,
    Redirection,
    Role,
    SimpleCommand,
    Word,
)

_EXPANSIONS = r"""
    (?P<escape>\\.?)
  | (?P<opener>\$\(|`)
  | (?P<parameter>\$(?:\{[^}`$\s]*\}?)?|!)
"""
_UNQUOTED_TOKEN = rf"""(?xs)
    (?P<blank>[ \t]+|\\\n)
  | (?P<parenthesis>[<>]?\()
  | (?P<redirection>(?:(?<![^\s;|&(])\d{{1,3}})?(?:<<[<-]?|<[>&]?|>[>&|]?)|&>>?)
  | (?P<plain>[^ \t\n|&;<>()`"'\\$!*?\[\]{{}}~^\#]+)
  | (?P<operator>&&|\|[|&]?|;;?|&|\n)
  | (?P<closer>\))
  | (?P<single_quoted>'(?P<single_body>[^']*+)'?)
  | (?P<ansi_c_quoted>\$'(?P<ansi_c_body>(?:[^'\\]|\\.?)*+)'?)
  | (?P<double_quote>")
  | (?P<hash>\#)
  | {_EXPANSIONS}
  | (?P<pattern>.)
"""
_DOUBLE_QUOTED_TOKEN = rf"""(?xs)
    (?P<plain>(?:[^"\\$`!]|\\(?![$`"\\\n]|\Z))++)
  | (?P<double_quote>")
  | {_EXPANSIONS}
"""
_match_unquoted = re.compile(_UNQUOTED_TOKEN).match
_match_double_quoted = re.compile(_DOUBLE_QUOTED_TOKEN).match
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
#: The words after which a command name follows. The last four are fish's.
_RESERVED_WORDS = frozenset(
    ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "and", "or", "not", "begin")
)
_BINARY_OPERATORS = ("|", "|&", "&&", "||")


@dataclass(slots=True)
class _Frame:
    """The lexer's state in one level of parentheses or backticks."""

    closer: str
    separator: str
    start: int = 0
    is_arithmetic: bool = False
    in_double_quotes: bool = False
    assignments: list[Word] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    redirections: list[Redirection] = field(default_factory=list)
    #: The operator of a redirection whose target has not ended yet.
    redirection_operator: str = ""
    word_start: int | None = None
    word_value: str = ""
    has_substitution: bool = False
    has_glob: bool = False


@lru_cache(256)
def parse_line(text: str) -> ParsedLine:
    """Return the commands in `text`, and the lexical state at its end."""
    return _Lexer(text).parse()


class _Lexer:
    def __init__(self, text: str) -> None:
        self._text = text
        self._index = 0
        self._frame = _Frame("", "")
        self._outer_frames: list[_Frame] = []
        self._commands: list[SimpleCommand] = []
        self._roles: list[str] = [Role.SYNTAX] * len(text)
        self._open_quote = ""
        self._has_open_escape = False
        self._in_backticks = False
        self._comment_start: int | None = None
        self._ambiguous_start = len(text)
        self._here_documents: list[HereDocument] = []
        self._here_document_spans: list[tuple[int, int]] = []

    def parse(self) -> ParsedLine:
        while self._index < len(self._text):
            match_token = _match_double_quoted if self._frame.in_double_quotes else _match_unquoted
            token = match_token(self._text, self._index)
            assert token, "each pattern has an alternative for every character"
            self._index = token.end()
            _HANDLERS[token.lastgroup or ""](self, token)
        return self._finish_line()

    def _finish_line(self) -> ParsedLine:
        frame, end = self._frame, len(self._text)
        open_quote = self._open_quote or '"' * frame.in_double_quotes
        is_redirection_target = bool(frame.redirection_operator)
        word_count = len(frame.words)
        open_word = self._end_word(end)
        command = self._end_command(end, "")
        is_incomplete = bool(
            open_quote
            or self._has_open_escape
            or self._outer_frames
            or self._here_documents
            or (command.separator in _BINARY_OPERATORS and not command.words)
        )
        finished_words = command._replace(words=command.words[:word_count])
        is_command_position = (
            finished_words.program_index == word_count
            and not (is_redirection_target or frame.is_arithmetic)
            and self._comment_start is None
            and not (open_word and re.match(r"-|\w+=", open_word.raw))
        )
        while self._outer_frames:
            self._close_frame(end)
            self._end_command(end, "")
        roles = "".join(self._roles[: self._ambiguous_start]).ljust(end, Role.AMBIGUOUS)
        return ParsedLine(
            commands=tuple(self._commands),
            roles=roles,
            current_command=command,
            open_word=open_word,
            open_quote=open_quote,
            has_open_escape=self._has_open_escape,
            is_command_position=is_command_position,
            comment_start=self._comment_start,
            here_document_spans=tuple(self._here_document_spans),
            open_here_documents=tuple(self._here_documents),
            is_incomplete=is_incomplete,
        )

    def handle_blank(self, token: re.Match[str]) -> None:
        if token[0] != "\\\n":
            self._end_word(token.start())

    def handle_plain(self, token: re.Match[str]) -> None:
        self._add_literal(token.start(), *token.span())

    def handle_pattern(self, token: re.Match[str]) -> None:
        self._extend_word(token.start(), token[0])
        self._frame.has_glob |= token[0] in "*?[{"

    def handle_parameter(self, token: re.Match[str]) -> None:
        self._extend_word(token.start(), token[0])
        self._frame.has_substitution |= token[0] != "!"

    def handle_escape(self, token: re.Match[str]) -> None:
        self._has_open_escape = len(token[0]) == 1
        self._add_literal(token.start(), token.start() + 1, token.end())

    def handle_double_quote(self, token: re.Match[str]) -> None:
        self._extend_word(token.start(), "")
        self._frame.in_double_quotes = not self._frame.in_double_quotes

    def handle_single_quoted(self, token: re.Match[str]) -> None:
        body, body_end = token["single_body"], token.end("single_body")
        self._add_literal(token.start(), token.start() + 1, body_end)
        self._open_quote = "'" if body_end == token.end() else ""
        if (len(body) - len(body.rstrip("\\"))) % 2:  # fish reads `\'` as a literal quote
            self._ambiguous_start = min(self._ambiguous_start, body_end)

    def handle_ansi_c_quoted(self, token: re.Match[str]) -> None:
        start, end = token.span("ansi_c_body")
        self._extend_word(token.start(), token["ansi_c_body"])
        self._set_roles(start, end, Role.AMBIGUOUS)  # fish and dash have no such quotes
        self._open_quote = "$'" if end == token.end() else ""

    def handle_hash(self, token: re.Match[str]) -> None:
        if self._frame.word_start is not None:
            self._extend_word(token.start(), "#")
            return
        self._index = self._find_line_end(token.start())
        # By default an interactive zsh has no comments.
        self._set_roles(token.end(), self._index, Role.AMBIGUOUS)
        if self._index == len(self._text):
            self._comment_start = token.start()

    def handle_redirection(self, token: re.Match[str]) -> None:
        self._end_word(token.start())
        if not self._frame.is_arithmetic:
            self._frame.redirection_operator = token[0]

    def handle_operator(self, token: re.Match[str]) -> None:
        self._end_command(token.start(), token[0])
        if token[0] == "\n":
            self._skip_here_documents()

    def handle_opener(self, token: re.Match[str]) -> None:
        frame, opener, start = self._frame, token[0], token.start()
        if opener == "`" and frame.closer == "`":
            self._end_command(start, "")
            self._close_frame(token.end())
            return
        self._extend_word(start, "")
        self._outer_frames.append(frame)
        is_arithmetic = opener == "(" and (
            frame.is_arithmetic or self._text[start - 1 : start] == "("
        )
        self._frame = _Frame("`" if opener == "`" else ")", opener, start, is_arithmetic)
        self._in_backticks |= opener == "`"

    def handle_closer(self, token: re.Match[str]) -> None:
        self._end_command(token.start(), ")")
        if self._frame.closer == ")":  # otherwise it ends a pattern of `case`
            self._close_frame(token.end())

    def _close_frame(self, end: int) -> None:
        inner, self._frame = self._frame, self._outer_frames.pop()
        self._in_backticks &= inner.closer != "`"
        self._frame.word_value += self._text[inner.start : end]
        self._frame.has_substitution = True

    def _add_literal(self, token_start: int, start: int, end: int) -> None:
        self._extend_word(token_start, self._text[start:end])
        # Between backticks a backslash is removed before the text is parsed.
        self._set_roles(start, end, Role.AMBIGUOUS if self._in_backticks else Role.LITERAL)

    def _set_roles(self, start: int, end: int, role: Role) -> None:
        self._roles[start:end] = [role] * (end - start)

    def _extend_word(self, start: int, value: str) -> None:
        if self._frame.word_start is None:
            self._frame.word_start = start
        self._frame.word_value += value

    def _end_word(self, end: int) -> Word | None:
        """Add the open word, which ends at `end`, to the current command and return it."""
        frame, start = self._frame, self._frame.word_start
        if start is None:
            return None
        raw = self._text[start:end]
        word = Word(start, end, raw, frame.word_value, frame.has_substitution, frame.has_glob)
        frame.word_start, frame.word_value = None, ""
        frame.has_substitution = frame.has_glob = False
        if operator := frame.redirection_operator:
            frame.redirections.append(Redirection(operator, word))
            frame.redirection_operator = ""
            if operator.lstrip("0123456789") in ("<<", "<<-"):
                self._here_documents.append(HereDocument(word.value, operator.endswith("-")))
        elif frame.words:
            frame.words.append(word)
        elif _ASSIGNMENT.match(raw):
            frame.assignments.append(word)
        elif raw not in _RESERVED_WORDS:
            frame.words.append(word)
        return word

    def _end_command(self, end: int, next_separator: str) -> SimpleCommand:
        """Record the current command, which ends at `end`, and return it."""
        self._end_word(end)
        frame = self._frame
        if frame.redirection_operator:
            frame.redirections.append(Redirection(frame.redirection_operator, None))
        parts = tuple(frame.assignments), tuple(frame.words), tuple(frame.redirections)
        command = SimpleCommand(frame.separator, *parts)
        if any(parts) and not frame.is_arithmetic:
            self._commands.append(command)
            for word in command.find_code_words():
                roles = "".join(self._roles[word.start : word.end])
                self._roles[word.start : word.end] = roles.replace(Role.LITERAL, Role.CODE)
        frame.assignments, frame.words, frame.redirections = [], [], []
        frame.redirection_operator = ""
        if any(parts) or next_separator != "\n":  # a pipeline may continue on the next line
            frame.separator = next_separator
        return command

    def _skip_here_documents(self) -> None:
        """Advance past the bodies of the here-documents that the last line opened."""
        start = self._index
        while self._here_documents and self._index < len(self._text):
            line_end = self._find_line_end(self._index)
            if self._here_documents[0].is_ended_by(self._text[self._index : line_end]):
                del self._here_documents[0]
            self._index = min(line_end + 1, len(self._text))
        if start < self._index:
            self._here_document_spans.append((start, self._index))
            self._set_roles(start, self._index, Role.AMBIGUOUS)

    def _find_line_end(self, start: int) -> int:
        end = self._text.find("\n", start)
        return len(self._text) if end < 0 else end


_HANDLERS = {
    "blank": _Lexer.handle_blank,
    "plain": _Lexer.handle_plain,
    "pattern": _Lexer.handle_pattern,
    "parameter": _Lexer.handle_parameter,
    "escape": _Lexer.handle_escape,
    "double_quote": _Lexer.handle_double_quote,
    "single_quoted": _Lexer.handle_single_quoted,
    "ansi_c_quoted": _Lexer.handle_ansi_c_quoted,
    "hash": _Lexer.handle_hash,
    "redirection": _Lexer.handle_redirection,
    "operator": _Lexer.handle_operator,
    "opener": _Lexer.handle_opener,
    "parenthesis": _Lexer.handle_opener,
    "closer": _Lexer.handle_closer,
}
