"""Follows one SQL client: its connection, its unfinished statement, and what it has run."""

import re
from collections.abc import Sequence

from termkb.completion.repl_prompt import ReplPrompt
from termkb.completion.sql.connection import Connection, identify_connection, split_arguments
from termkb.completion.sql.database import Database, Execution
from termkb.completion.sql.dialects import MYSQL
from termkb.completion.sql.lexer import Token
from termkb.completion.sql.name_choices import SessionHabits
from termkb.completion.sql.parser import SqlParser
from termkb.completion.sql.statement import ParsedSql
from termkb.completion.sql.statement_buffer import StatementBuffer
from termkb.history.schemas.schema_store import SchemaStore

_MAX_RECENT_TABLE_COUNT = 4
_MAX_ALIAS_COUNT = 50
#: Without a prompt's text, a line that starts like this is taken to start a statement.
_STATEMENT_START = (
    r"(?i)\s*(?:[.\\][a-z]|(?:select|insert|update|delete|create|drop|alter|show|use"
    r"|grant|revoke|copy|describe|explain)\b)"
)
_OPEN_ENDING = r"(?i)(?:\(|\b(?:as|union|all|except|intersect|explain|analyze))\s*$"
_PSQL_CONNECTION = (
    r'connected to database "(.+?)" as user ".*?"(?: on host "(.+?)".* port "(\d+)")?'
)


class SqlSession:
    """A new one replaces it when another client starts."""

    def __init__(self, prompt: ReplPrompt, cwd: str | None, store: SchemaStore) -> None:
        self._store = store
        self._prompt = prompt
        self._cwd = cwd
        connection = identify_connection(prompt, cwd).apply_prompt(prompt.text)
        self.database = Database(connection, store)
        self._buffer = StatementBuffer(connection.dialect)
        self.habits = SessionHabits()
        #: The prompt at which the buffered statement has started.
        self._primary_prompt_text = prompt.text
        self._last_line = ""
        self._has_new_line = False
        #: What the last line has run, until the next prompt brings its output.
        self._execution: Execution | None = None
        self.database.refresh_schema()

    def is_same_client(self, prompt: ReplPrompt) -> bool:
        old = self._prompt
        if (prompt.process_id, prompt.argv) != (old.process_id, old.argv):
            return False
        return prompt.shell_line == old.shell_line or not self.database.connection.location

    def start_prompt(self, prompt: ReplPrompt, cwd: str | None) -> None:
        if not prompt.text or (prompt == self._prompt and not self._has_new_line):
            return
        self._prompt, self._cwd, self._has_new_line = prompt, cwd, False
        is_last_line_known = prompt.last_line == self._last_line
        self._finish_execution(prompt.last_output if is_last_line_known else None)
        if prompt.text == self._primary_prompt_text:  # also after Ctrl-C
            self._buffer = StatementBuffer(self.database.connection.dialect)
        self._switch_database(self.database.connection.apply_prompt(prompt.text))
        self.database.refresh_schema()

    def record_line(self, line: str, *, has_failed: bool) -> None:
        self._finish_execution(None)
        self._has_new_line = True
        connection, has_prompt = self.database.connection, bool(self._prompt.text)
        self._buffer = self._get_buffer_before(line)
        if not self._buffer:
            self._primary_prompt_text = self._prompt.text
        self._last_line, self.habits = line, self.habits.apply_style(line)
        if tokens := self._buffer.add_line(line, is_terminated=not connection.requires_terminator):
            self._execution = Execution(tokens, has_failed)
        if not has_prompt:
            self._finish_execution(None)

    def parse_line(self, line: str) -> ParsedSql:
        """Return the names of `line`, as the next line at the current prompt."""
        return self._get_buffer_before(line).parse_line(line)

    def discard_learned_names(self) -> None:
        connection = self.database.connection
        self.database, self._buffer = (
            Database(connection, self._store),
            StatementBuffer(connection.dialect),
        )
        self.habits, self._execution, self._last_line = SessionHabits(), None, ""

    def close(self) -> None:
        self._finish_execution(None)
        self.database.close()

    def _get_buffer_before(self, line: str) -> StatementBuffer:
        """Return the lines that `line` continues. Without a prompt's text, that is a guess."""
        if self._prompt.text or not self._buffer or not re.match(_STATEMENT_START, line):
            return self._buffer
        if re.search(_OPEN_ENDING, self._last_line[-20:]):
            return self._buffer
        return StatementBuffer(self.database.connection.dialect)

    def _finish_execution(self, output: str | None) -> None:
        execution, self._execution = self._execution, None
        if not execution:
            return
        self.database.refresh_schema(execution._replace(output=output))
        if not execution.has_failed:
            self._record_tables(execution.tokens)
            self._switch_database(self._find_new_connection(execution.tokens, output or ""))

    def _find_new_connection(self, tokens: Sequence[Token], output: str) -> Connection:
        """Return the connection after the successful statement `tokens`."""
        connection = self.database.connection
        match [token.parts[-1].name if token.parts else "" for token in tokens[:2]]:
            case [".open", *_] if connection.is_file:
                return connection.open_file(split_arguments(self._last_line)[1:], self._cwd)
            case [verb, name] if connection.dialect is MYSQL and verb.lower() in ("use", r"\u"):
                return connection._replace(database=name)
            case [r"\c" | r"\connect", *_] if match := re.search(_PSQL_CONNECTION, output):
                address = f"{match[2]} {match[3]}" if match[2] else connection.address
                return connection._replace(database=match[1], address=address)
        return connection

    def _switch_database(self, connection: Connection) -> None:
        if connection != self.database.connection:
            self.database.close()
            self.database, self.habits = Database(connection, self._store), SessionHabits()
            self.database.refresh_schema()

    def _record_tables(self, tokens: Sequence[Token]) -> None:
        schema, keys = self.database.empty_schema, list(self.habits.table_keys)
        key_by_alias = dict(self.habits.table_key_by_alias)
        for scope in SqlParser().parse_tokens(tokens).scopes:
            for alias, name, _ in scope.relations:
                if alias and name:
                    key = schema.get_key(schema.create_table(name))
                    keys = [*(other for other in keys if other != key), key]
                    key_by_alias.pop(alias.name.lower(), None)
                    key_by_alias[alias.name.lower()] = key
        key_by_alias = dict(list(key_by_alias.items())[-_MAX_ALIAS_COUNT:])
        self.habits = self.habits._replace(
            table_keys=keys[-_MAX_RECENT_TABLE_COUNT:], table_key_by_alias=key_by_alias
        )
