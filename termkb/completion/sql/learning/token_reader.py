"""A cursor over the tokens of one statement."""

from collections.abc import Sequence

from termkb.completion.sql.lexer import Token, split_tokens
from termkb.completion.sql.statement import QualifiedName


class TokenReader:
    """No method raises at the end of the tokens."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        self._index = 0

    @property
    def next_word(self) -> str:
        return self._tokens[self._index].word if self._index < len(self._tokens) else ";"

    @property
    def remaining_tokens(self) -> Sequence[Token]:
        return self._tokens[self._index :]

    def accept_words(self, *words: str) -> bool:
        """Skip the sequence `words` if it is next, and return whether it was."""
        end = self._index + len(words)
        if tuple(token.word for token in self._tokens[self._index : end]) != words:
            return False
        self._index = end
        return True

    def skip_past(self, *words: str) -> str:
        """Skip past the next of `words` outside of parentheses, and return it; "" without one."""
        depth = 0
        for index, token in enumerate(self.remaining_tokens, self._index):
            depth += (token.word == "(") - (token.word == ")")
            if not depth and token.word in words:
                self._index = index + 1
                return token.word
        return ""

    def read_name(self) -> QualifiedName:
        """Return the next token's name, which is empty if it is no name."""
        if self._index == len(self._tokens):
            return ()
        self._index += 1
        return self._tokens[self._index - 1].parts

    def read_list(self) -> list[TokenReader]:
        """Return a reader for each item of the parenthesized list that is next, if it is closed."""
        start = self._index + 1
        if self.next_word != "(" or not self.skip_past(")"):
            return []
        return list(map(TokenReader, split_tokens(self._tokens[start : self._index - 1], ",")))

    def read_name_list(self) -> tuple[str, ...]:
        return tuple(name[-1].name for item in self.read_list() if (name := item.read_name()))
