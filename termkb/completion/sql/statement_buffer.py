"""The earlier lines of an unfinished statement, as the client has buffered them."""

from collections.abc import Sequence

from termkb.completion.sql.dialects import MYSQL, Dialect
from termkb.completion.sql.keywords import split_words
from termkb.completion.sql.lexer import COMMAND, CURSOR, STRING, Token, tokenize_sql
from termkb.completion.sql.parser import SqlParser
from termkb.completion.sql.statement import ParsedSql

#: The rest of a longer statement is neither checked nor learned.
_MAX_BUFFER_LENGTH = 20_000
#: The MySQL client's commands that are words, and need no terminator.
_MYSQL_COMMANDS = split_words("use source status help exit quit delimiter connect pager")


class StatementBuffer:
    """Parses each line once, so that a query costs no more in a long statement."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._text = ""
        self._parser = SqlParser()
        #: Stands for a string or a comment that the last line has left open.
        self._open_text = ""

    def __bool__(self) -> bool:
        return bool(self._text)

    def parse_line(self, line: str) -> ParsedSql:
        """Return the names of `line` as the next line. Their positions are indices of `line`."""
        tokens = tokenize_sql(self._open_text + line, self._dialect)
        if offset := len(self._open_text):
            tokens = [_shift_token(token, -offset) for token in tokens]
        return self._parser.fork().parse_tokens(tokens)

    def add_line(self, line: str, *, is_terminated: bool) -> Sequence[Token]:
        """Add `line`, and return the tokens of the statements that it completes."""
        text = self._text + line
        tokens = tokenize_sql(text, self._dialect)
        first_word = tokens[0].word if tokens else ""
        is_command = first_word == COMMAND or (
            self._dialect is MYSQL and first_word in _MYSQL_COMMANDS
        )
        if is_terminated or is_command:
            self._set_text("")
            return tokens
        if any(token.word == COMMAND and token.start >= len(self._text) for token in tokens):
            self._set_text("")  # it has cleared, edited or run the buffer
            return ()
        end_count = max((i for i, token in enumerate(tokens, 1) if token.word == ";"), default=0)
        rest = text[tokens[end_count - 1].end :] if end_count else text
        self._set_text(f"{rest}\n" if len(rest) < _MAX_BUFFER_LENGTH else "")
        return tokens[:end_count]

    def _set_text(self, text: str) -> None:
        tokens = tokenize_sql(text + CURSOR, self._dialect)
        self._open_text = ""
        if not tokens or tokens[-1].end <= len(text):
            self._open_text = "/* "
        elif (last := tokens.pop()).start < len(text):
            self._open_text = text[last.start :] if last.word == STRING else text[last.start] + " "
        self._text = text if tokens or self._open_text else ""
        self._parser = SqlParser()
        self._parser.parse_tokens(tokens)


def _shift_token(token: Token, offset: int) -> Token:
    parts = tuple(
        part._replace(start=part.start + offset, end=part.end + offset) for part in token.parts
    )
    return Token(token.start + offset, token.end + offset, token.word, parts)
