"""The result of parsing SQL: the role of each name, and the tables in scope where it stands."""

from enum import Enum, auto
from typing import NamedTuple

from termkb.completion.sql.lexer import Identifier

type QualifiedName = tuple[Identifier, ...]


class Role(Enum):
    #: The first word of a statement.
    VERB = auto()
    COMMAND = auto()
    TABLE = auto()
    COLUMN = auto()
    FUNCTION = auto()
    TABLE_FUNCTION = auto()
    #: A word after an operand, which is a keyword or an alias.
    KEYWORD = auto()
    #: A word outside of a query, which may be a keyword or a new name. It is not checked.
    OPEN = auto()
    #: A keyword where an operand belongs, which is a syntax error, and one that is merely rare.
    MISPLACED = auto()
    UNUSUAL = auto()
    #: A literal or a symbol where a table belongs. Its name is its token's word.
    NON_NAME = auto()


class Reference(NamedTuple):
    """A name that the user is not free to choose."""

    role: Role
    parts: QualifiedName
    #: An index into `ParsedSql.scopes`.
    scope_index: int
    #: A keyword such as `where`; `columns` in a list of bare columns; `other` outside of a query.
    #: Where a keyword belongs, it may be any key of `FOLLOWING_KEYWORDS`.
    clause: str
    #: The words of the adjacent tokens; `next_word` is None at the end of the text.
    previous_word: str
    next_word: str | None


class Relation(NamedTuple):
    """An item of a FROM clause. With neither a `table` nor a query, its columns are unknown."""

    alias: Identifier | None = None
    table: QualifiedName = ()
    #: The scope of a subquery.
    query_index: int | None = None


class Scope(NamedTuple):
    """One SELECT, or the target of another statement."""

    parent_index: int | None = None
    relations: tuple[Relation, ...] = ()
    #: The name of each item of the select list, which may end in `*`; empty for an expression.
    outputs: tuple[QualifiedName, ...] = ()
    #: The names that the select list defines, in lower case.
    aliases: tuple[str, ...] = ()


class ParsedSql(NamedTuple):
    references: list[Reference]
    scopes: list[Scope]
    #: The common table expressions, by their names in lower case.
    named_queries: dict[str, Relation]
    #: The scope of the last statement's outermost SELECT, if it has one.
    query_index: int | None
    #: The parentheses, or else the semicolon, that could complete a query at this point.
    closing_text: str
