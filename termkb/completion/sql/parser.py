"""Assigns a role and a scope to each name of SQL that may be unfinished or invalid.

It is a state machine with one frame per parenthesis, so it can continue from a statement's earlier
lines at the cost of the last line alone. A word that it does not understand gets no role.
"""

from collections.abc import Sequence
from copy import copy
from itertools import zip_longest
from typing import Any

from termkb.completion.sql.dialects import KEYWORD_ARGUMENT_FUNCTIONS
from termkb.completion.sql.keywords import (
    CLAUSE_BY_KEYWORD,
    KEYWORDS,
    OPERAND_KEYWORDS,
    POSTFIX_KEYWORDS,
    PREFIX_KEYWORDS,
    RESERVED_KEYWORDS,
    VALUE_KEYWORDS,
    split_words,
)
from termkb.completion.sql.lexer import COMMAND, NUMBER, STRING, Identifier, Token
from termkb.completion.sql.statement import (
    ParsedSql,
    QualifiedName,
    Reference,
    Relation,
    Role,
    Scope,
)

_EXPRESSION_CLAUSES = split_words("select on where group order having set returning columns")
_QUERY_VERBS = split_words("select with insert replace update delete")
_SUBQUERY_VERBS = split_words("select with values from")
#: Outside of a query, a query verb starts one only after these; not in `on delete` or `grant`.
_QUERY_PREFIXES = split_words("explain analyze verbose plan as describe summarize ( )")
#: The words between a keyword and its table.
_TABLE_PREFIXES_BY_CLAUSE = {
    "from": split_words("only lateral"),
    "update": split_words("only or ignore replace"),
    "insert": split_words("into or ignore replace"),
    "other": split_words("if exists only table"),
}
_TABLE_VERBS = split_words("truncate describe desc summarize copy table")
_TABLE_COMMANDS = split_words(r"\d \d+ \dt \dt+ \dv \dp \z \copy .schema .indexes .dump")
_TABLE_PRAGMAS = split_words("table_info table_xinfo index_list foreign_key_list")
_LISTED_PARTS = split_words("columns fields index indexes keys")
_OBJECT_KINDS = split_words("table view index trigger function procedure database schema")
_COLUMN_ACTIONS = split_words("drop alter rename modify change")
#: The second keyword of each is usual where an operand could stand.
_KEYWORD_PAIRS = frozenset(
    tuple(pair.split("+"))
    for pair in split_words(
        """group+by order+by partition+by select+distinct (+distinct (+select case+when not+in
        not+like not+between update+set"""
    )
)
_LIST_ITEM_STARTS = split_words("select distinct all ,")


class _Frame:
    """The state at one depth of parentheses."""

    def __init__(self, clause: str, scope_index: int, outer_index: int | None = None) -> None:
        self.clause = clause
        self.scope_index = scope_index
        #: The parent of the scopes that start in this frame.
        self.outer_index = outer_index
        #: The scopes of its first SELECT, and of the table that its statement changes.
        self.query_index: int | None = None
        self.target_index: int | None = None
        self.expects_operand = True
        self.expects_table = False
        #: `join` before a join's condition, and `comparison` before a condition's operator.
        self.unfinished_part = ""
        #: Whether it belongs to the clause around it, as an argument list does.
        self.is_nested = False
        #: The word before its opening parenthesis.
        self.opener = ""
        #: The common table expression that is being defined in it.
        self.defined_name: Identifier | None = None


class SqlParser:
    """Parses the tokens of any number of statements."""

    def __init__(self) -> None:
        self._references: list[Reference] = []
        self._scopes: list[Scope] = []
        self._named_queries: dict[str, Relation] = {}
        self._next_word: str | None = None
        #: The words of the last token, and of the one before it.
        self._previous_word = self._earlier_word = ""
        self._start_statement()

    def fork(self) -> SqlParser:
        """Return an independent parser that continues from here, with no references yet."""
        parser = copy(self)
        parser._references, parser._scopes = [], self._scopes.copy()
        parser._named_queries = self._named_queries.copy()
        parser._frames = list(map(copy, self._frames))
        return parser

    def parse_tokens(self, tokens: Sequence[Token]) -> ParsedSql:
        query_index = None
        for token, next_token in zip_longest(tokens, tokens[1:]):
            self._next_word = next_token.word if next_token else None
            if token.word == ";":
                self._start_statement()
                continue
            self._read_token(token, self._frames[-1])
            self._earlier_word, self._previous_word = self._previous_word, token.word
            query_index = self._frames[0].query_index
        names = self._references, self._scopes, self._named_queries
        return ParsedSql(*names, query_index, self._get_closing_text())

    def _get_closing_text(self) -> str:
        frame = self._frames[-1]
        if frame.expects_operand or frame.expects_table or frame.unfinished_part:
            return ""
        if len(self._frames) > 1:
            return ")" if frame.clause in _EXPRESSION_CLAUSES or frame.clause == "from" else ""
        # Without more typing, only a query is safe to terminate.
        is_final_clause = frame.clause in ("from", "group", "order", "limit")
        return ";" if self._verb == "select" and is_final_clause else ""

    def _start_statement(self) -> None:
        self._frames = [_Frame("start", self._add_scope(None))]
        self._verb = self._object_kind = self._previous_word = self._earlier_word = ""

    def _read_token(self, token: Token, frame: _Frame) -> None:
        word = token.word
        if word == "(":
            self._open_frame(frame)
        elif word == ")":
            self._close_frame()
        elif word == COMMAND:
            self._start_statement()
            frame = self._frames[0]
            self._add_reference(Role.COMMAND, token, frame)
            frame.clause, frame.expects_table = "command", token.parts[0].name in _TABLE_COMMANDS
        elif not token.parts:
            self._read_symbol(token, frame)
        elif frame.clause == "start":
            self._read_verb(token, frame)
        elif frame.expects_table and word in _SUBQUERY_VERBS and self._may_start_query(frame):
            self._start_query(word, frame)
        elif frame.expects_table:
            self._read_table(token, frame)
        elif frame.clause == "other":
            self._read_other_word(token, frame)
        elif frame.clause != "command" and not self._read_keyword(token, frame):
            self._read_name(token, frame)

    def _may_start_query(self, frame: _Frame) -> bool:
        return self._previous_word == "(" or frame.clause == "other"

    def _read_verb(self, token: Token, frame: _Frame) -> None:
        self._add_reference(Role.VERB, token, frame)
        self._verb, frame.clause = token.word, "other"
        frame.expects_table = token.word in _TABLE_VERBS
        if token.word in _QUERY_VERBS or token.word == "from":
            self._start_query(token.word, frame)

    def _start_query(self, verb: str, frame: _Frame) -> None:
        if not (verb == "select" and frame.clause == "from" and frame.query_index is not None):
            frame.scope_index = self._add_scope(frame.outer_index)  # DuckDB allows FROM first
        frame.clause = "insert" if verb == "replace" else verb
        frame.expects_table = frame.clause in ("insert", "update", "from")
        frame.expects_operand, frame.is_nested = True, False
        if verb in ("insert", "replace", "update", "delete"):
            frame.target_index = frame.scope_index
        elif verb in ("select", "from") and frame.query_index is None:
            frame.query_index = frame.scope_index
        if verb == "select":
            self._update_scope(frame, outputs=((),))

    def _read_table(self, token: Token, frame: _Frame) -> None:
        if token.word in _TABLE_PREFIXES_BY_CLAUSE.get(frame.clause, ()):
            return
        frame.expects_table = frame.expects_operand = False
        if frame.clause == "from" and self._next_word == "(":
            self._add_reference(Role.TABLE_FUNCTION, token, frame)
            self._add_relation(frame, Relation(token.parts[-1]))
            return
        if frame.clause == "other":
            frame.scope_index = self._add_scope(None)
        if frame.clause != "command" or self._next_word not in ("*", "%"):  # not a pattern
            self._add_reference(Role.TABLE, token, frame)
        self._add_relation(frame, Relation(token.parts[-1], token.parts))

    def _read_other_word(self, token: Token, frame: _Frame) -> None:
        """Read a word of a statement that is no query, such as ALTER TABLE."""
        word, previous, verb = token.word, self._previous_word, self._verb
        is_query_start = previous in _QUERY_PREFIXES and (word != "with" or previous != ")")
        if word in _QUERY_VERBS and (is_query_start or (verb, word) == ("create", "select")):
            self._start_query(word, frame)
        elif word in _OBJECT_KINDS and not self._object_kind:
            self._object_kind = word
            frame.expects_table = word in ("table", "view") and verb != "create"
        elif word == "references" or (word == "on" and self._object_kind in ("index", "trigger")):
            frame.expects_table = True
        elif word in ("from", "in") and verb == "show":
            frame.expects_table = previous in _LISTED_PARTS
        elif verb == "alter" and self._object_kind == "table" and word not in KEYWORDS:
            action = self._earlier_word if previous == "column" else previous
            if action in _COLUMN_ACTIONS:
                self._add_reference(Role.COLUMN, token, frame, clause="columns")
            else:
                is_definition = self._earlier_word in ("add", "column")
                self._add_reference(Role.OPEN, token, frame, "definition" if is_definition else "")
        elif verb == "create" and previous in ("table", "exists") and word not in KEYWORDS:
            self._named_queries[token.parts[-1].name.lower()] = Relation()  # it may refer to itself
        elif frame.is_nested and (verb, self._object_kind) == ("create", "table"):
            clause = "constraint" if previous in ("(", ",") else "definition"
            self._add_reference(Role.OPEN, token, frame, clause)
        else:
            self._add_reference(Role.OPEN, token, frame)

    def _read_keyword(self, token: Token, frame: _Frame) -> bool:
        """Apply `token` if it is a keyword of a query's structure, and return whether it is."""
        word, previous = token.word, self._previous_word
        is_main_verb = word in _QUERY_VERBS and frame.clause == "with" and previous == ")"
        if word == "select" or (word, previous) == ("with", "(") or is_main_verb:
            self._check_operand_keyword(token, frame)
            self._start_query(word, frame)
        elif (word, previous) in (("conflict", "on"), ("update", "key"), ("update", "do")):
            self._return_to_target(frame, "where" if word == "conflict" else "set")
        elif word == "returning":
            self._return_to_target(frame, word)
        elif word not in RESERVED_KEYWORDS:
            return False
        else:
            self._read_reserved_keyword(token, frame)
        return True

    def _read_reserved_keyword(self, token: Token, frame: _Frame) -> None:
        word, previous = token.word, self._previous_word
        self._check_operand_keyword(token, frame)
        frame.expects_operand = word not in VALUE_KEYWORDS and word not in POSTFIX_KEYWORDS
        clause = CLAUSE_BY_KEYWORD.get(word)
        if word in ("where", "on", "having", "and", "or"):
            frame.unfinished_part = "comparison"
        elif word not in ("as", "not"):
            frame.unfinished_part = "join" if word == "join" else ""
        if word == "using" and frame.target_index == frame.scope_index and self._next_word != "(":
            clause = "from"  # DELETE ... USING
        is_operator = word == "from" and (frame.is_nested or previous == "distinct")
        if clause and not is_operator and (word, previous) != ("on", "distinct"):
            frame.clause, frame.expects_table = clause, clause == "from"
        elif word not in ("as", "distinct", "all"):
            self._name_output(frame, ())

    def _check_operand_keyword(self, token: Token, frame: _Frame) -> None:
        """Add a reference for the keyword `token` if it stands in place of an operand."""
        word, previous = token.word, self._previous_word
        if not (frame.expects_operand and frame.clause in _EXPRESSION_CLAUSES):
            return
        if frame.clause == "columns" or (frame.clause, previous) == ("set", "set"):
            role = Role.UNUSUAL if (previous, word) == ("(", "select") else Role.MISPLACED
        elif word in OPERAND_KEYWORDS or word == "exists" or (previous, word) in _KEYWORD_PAIRS:
            return
        else:
            is_operand = word in VALUE_KEYWORDS or word in PREFIX_KEYWORDS
            is_possible = is_operand or previous in ("(", "not", "distinct", "update")
            role = Role.UNUSUAL if is_possible else Role.MISPLACED
        self._add_reference(role, token, frame)

    def _return_to_target(self, frame: _Frame, clause: str) -> None:
        frame.clause, frame.expects_operand = clause, True
        if frame.target_index is not None:
            frame.scope_index = frame.target_index

    def _read_name(self, token: Token, frame: _Frame) -> None:
        previous, expects_operand = self._previous_word, frame.expects_operand
        frame.expects_operand = False
        if frame.clause == "with":
            if previous in ("with", "recursive", ",") and token.word != "recursive":
                frame.defined_name = name = token.parts[-1]
                self._named_queries[name.name.lower()] = Relation(name)
        elif previous == "as":
            self._define_alias(token, frame)
        elif (
            previous in ("::", "collate")
            or (token.word, previous) == ("duplicate", "on")
            or frame.clause in ("limit", "unchecked")
        ):
            pass
        elif not expects_operand:
            self._add_reference(Role.KEYWORD, token, frame, frame.unfinished_part)
            if token.word not in KEYWORDS:
                self._define_alias(token, frame)
        elif self._next_word == "(":
            self._add_reference(Role.FUNCTION, token, frame)
        elif frame.clause in _EXPRESSION_CLAUSES and not self._is_keyword_operand(token, frame):
            self._add_reference(Role.COLUMN, token, frame)
            self._name_output(frame, token.parts if previous in _LIST_ITEM_STARTS else ())

    def _is_keyword_operand(self, token: Token, frame: _Frame) -> bool:
        """Return whether `token` is like `date` in `date '2027-01-01'`, or `year` in EXTRACT."""
        if self._previous_word == "(" and frame.opener in KEYWORD_ARGUMENT_FUNCTIONS:
            return frame.opener == "extract" or token.word in KEYWORDS
        return self._next_word == STRING or (token.word, self._next_word) == ("current", "row")

    def _define_alias(self, token: Token, frame: _Frame) -> None:
        scope, alias = self._scopes[frame.scope_index], token.parts[-1]
        if frame.is_nested:
            return
        if frame.clause == "select":
            self._name_output(frame, (alias,))
            self._update_scope(frame, aliases=(*scope.aliases, alias.name.lower()))
        elif frame.clause in ("from", "update", "insert") and scope.relations:
            # A column list after the alias renames the columns.
            is_renamed = frame.clause == "from" and self._next_word == "("
            relation = Relation(alias) if is_renamed else scope.relations[-1]._replace(alias=alias)
            self._update_scope(frame, relations=(*scope.relations[:-1], relation))

    def _read_symbol(self, token: Token, frame: _Frame) -> None:
        word = token.word
        is_star = word == "*" and frame.expects_operand
        if frame.expects_table and frame.clause in ("from", "update", "insert"):
            self._add_relation(frame, Relation())
            symbol = Identifier(token.start, token.end, word)
            self._add_reference(Role.NON_NAME, token._replace(parts=(symbol,)), frame)
        frame.expects_operand = not (is_star or word in (STRING, NUMBER, "]"))
        frame.expects_table, frame.unfinished_part = False, ""
        if frame.clause == "start":
            frame.clause = "other"
        if word != ",":
            self._name_output(frame, (Identifier(token.start, token.end, "*"),) if is_star else ())
        elif frame.clause == "select" and not frame.is_nested:
            self._update_scope(frame, outputs=(*self._scopes[frame.scope_index].outputs, ()))
        elif frame.clause in ("from", "on", "using", "update") and not frame.is_nested:
            frame.expects_table = True
            frame.clause = "update" if frame.clause == "update" else "from"
        elif frame.clause == "other" and self._verb in ("drop", "truncate"):
            frame.expects_table = bool(self._scopes[frame.scope_index].relations)

    def _open_frame(self, outer: _Frame) -> None:
        previous, clause = self._previous_word, outer.clause
        is_after_table = clause == "other" and self._earlier_word in ("references", "on", "copy")
        if clause in ("using", "insert") or (is_after_table and previous not in KEYWORDS):
            clause = "columns"
        elif clause in ("from", "with", "start") and not outer.expects_table:
            clause = "unchecked"
        # A subquery in FROM sees the queries around its own, and a lateral one sees its own too.
        is_isolated = outer.clause in ("from", "with", "insert") and previous != "lateral"
        outer_index = outer.outer_index if is_isolated else outer.scope_index
        frame = _Frame(clause, outer.scope_index, outer_index)
        frame.opener, frame.is_nested = previous, not outer.expects_table
        frame.expects_table = outer.expects_table or previous in _TABLE_PRAGMAS
        if outer.clause == "with" and previous not in ("as", "materialized"):
            outer.defined_name = None  # its column list overrides the query's names
        self._frames.append(frame)

    def _close_frame(self) -> None:
        if len(self._frames) == 1:
            return
        inner, frame = self._frames.pop(), self._frames[-1]
        if frame.expects_table and (inner.query_index is not None or inner.clause == "values"):
            self._add_relation(frame, Relation(query_index=inner.query_index))
        elif frame.clause == "with" and (name := frame.defined_name):
            self._named_queries[name.name.lower()] = Relation(name, query_index=inner.query_index)
        elif frame.clause == "start":
            frame.clause = "compound"
        self._name_output(frame, ())
        frame.expects_table = False
        frame.expects_operand = (frame.clause, inner.opener) == (
            "select",
            "on",
        )  # DISTINCT ON (...)

    def _name_output(self, frame: _Frame, name: QualifiedName) -> None:
        """Set the name of the current item, if `frame` is in a select list."""
        if frame.clause == "select" and not frame.is_nested:
            self._update_scope(frame, outputs=(*self._scopes[frame.scope_index].outputs[:-1], name))

    def _add_reference(self, role: Role, token: Token, frame: _Frame, clause: str = "") -> None:
        words = self._previous_word, self._next_word
        clause = clause or frame.clause
        self._references.append(Reference(role, token.parts, frame.scope_index, clause, *words))

    def _add_scope(self, parent_index: int | None) -> int:
        self._scopes.append(Scope(parent_index))
        return len(self._scopes) - 1

    def _add_relation(self, frame: _Frame, relation: Relation) -> None:
        self._update_scope(frame, relations=(*self._scopes[frame.scope_index].relations, relation))

    def _update_scope(self, frame: _Frame, **fields: Any) -> None:
        self._scopes[frame.scope_index] = self._scopes[frame.scope_index]._replace(**fields)
