"""Identifies the database behind a prompt, from the client's arguments and the prompt's text.

Only a host, a port and a database's name or path are extracted, never a user or a password.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
lazy from urllib.parse import unquote

from termkb.completion.repl_prompt import ReplPrompt
from termkb.completion.sql.dialects import DUCKDB, GENERIC, MYSQL, POSTGRES, SQLITE, Dialect
from termkb.profiles import is_remote_command
from termkb.system import procfs
from termkb.text.launchers import get_program_name, skip_options

_DIALECT_BY_CLIENT = {
    **dict.fromkeys(("sqlite3", "sqlite", "sqlcipher", "litecli"), SQLITE),
    **dict.fromkeys(("psql", "pgcli"), POSTGRES),
    **dict.fromkeys(("mysql", "mariadb", "mycli"), MYSQL),
    "duckdb": DUCKDB,
}
#: These run a statement at Enter, even without a semicolon.
_SINGLE_LINE_CLIENTS = ("litecli", "pgcli", "mycli")
#: The default prompts. A group has the database's name.
_PROMPT_PATTERNS = {
    SQLITE: r"sqlite> ",
    MYSQL: r"(?:MariaDB|MySQL) \[(.*)\]> |mysql> ",
    DUCKDB: r"(?:([\w.-]+) )?D ",
    POSTGRES: r"([^\s@:]+?)[=^('\"*$-][*!?]?[#>] ",
}
_SSH_VALUE_OPTIONS = frozenset(f"-{letter}" for letter in "BbcDEeFIiJLlmOoPpQRSWw")
#: For the server clients, the short options with a value, and what some options mean.
_VALUE_LETTERS = {POSTGRES: "cdfvLoFPRThpUuD", MYSQL: "DehPSu"}
_FIELD_BY_OPTION = {
    POSTGRES: {"h": "host", "p": "port", "d": "dbname"},
    MYSQL: {"h": "host", "P": "port", "D": "dbname", "database": "dbname", "S": "socket"},
}
_FIELD_BY_VARIABLE = {
    POSTGRES: {"PGHOST": "host", "PGPORT": "port", "PGSERVICE": "service", "PGDATABASE": "dbname"},
    MYSQL: {"MYSQL_HOST": "host", "MYSQL_TCP_PORT": "port"},
}
_ADDRESS_FIELDS = ("host", "hostaddr", "port", "socket", "service", "login-path")
_VALUE_COUNT_BY_FILE_OPTION = {
    **dict.fromkeys(("cmd", "init", "maxsize", "mmap", "newline", "nonce", "nullvalue"), 1),
    **dict.fromkeys(("separator", "vfs", "escape", "heap", "storage-version", "hexkey"), 1),
    **dict.fromkeys(("key", "textkey", "e", "R", "prompt", "liteclirc", "l", "logfile"), 1),
    **dict.fromkeys(("lookaside", "pagecache"), 2),
}
_URI = r"\w+://(?:[^/]*@)?(?P<host>[^/?]*)(?:/(?P<dbname>[^?]*))?(?:\?(?P<query>.*))?"
_KEYWORD_PAIR = r"(\w+)\s*=\s*('(?:[^'\\]|\\.)*'|(?:[^\s\\]|\\.)*)"


class Connection(NamedTuple):
    dialect: Dialect = GENERIC
    #: The machine or container in which the client runs; "" if it is local.
    location: str = ""
    #: The server's host and port.
    address: str = ""
    #: A name on that server, or a file's path; "" if it is unknown or in memory.
    database: str = ""
    requires_terminator: bool = True

    @property
    def is_file(self) -> bool:
        return self.dialect in (SQLITE, DUCKDB)

    @property
    def storage_key(self) -> str | None:
        """Equal for all connections to this database; None if the database is unknown."""
        parts = self.dialect.name, self.location, self.address, self.database
        return "\0".join(parts) if self.database else None

    def open_file(self, arguments: Sequence[str], cwd: str | None) -> Connection:
        """Return the connection to the file among the `arguments` of the client or of `.open`."""
        index = 0
        while index < len(arguments) and arguments[index].startswith("-"):
            index += 1 + _VALUE_COUNT_BY_FILE_OPTION.get(arguments[index].lstrip("-"), 0)
        path = arguments[index] if index < len(arguments) else ""
        if path.startswith("file:"):
            path, _, query = path.removeprefix("file:").removeprefix("//localhost").partition("?")
            path = "" if "mode=memory" in query else unquote(path)
        path = path.partition("?")[0] if self.dialect is DUCKDB else path  # `md:db?token=...`
        if not path or path.startswith(":memory:") or "://" in path:
            return self._replace(database="")
        if cwd is None:  # not readable from here
            return self._replace(location=self.location or "unknown", database=path)
        return self._replace(database=os.path.join(cwd, os.path.expanduser(path)))

    def apply_prompt(self, prompt_text: str) -> Connection:
        """Return this connection with the database that `prompt_text` displays, if any."""
        pattern = _PROMPT_PATTERNS.get(self.dialect)
        match = pattern and not self.is_file and re.fullmatch(pattern, prompt_text)
        if not (match and match[1]):
            return self
        return self._replace(database="" if match[1] == "(none)" else match[1])


def identify_connection(prompt: ReplPrompt, cwd: str | None) -> Connection:
    """Return the connection with which the client behind `prompt` has started."""
    argv, location = list(prompt.argv), ""
    if is_remote_command(argv):
        argv = [word for argument in argv for word in _split_remote_argument(argument)]
        if _find_client_index(argv) is None:
            argv += split_arguments(prompt.shell_line)
        cwd, location = None, _describe_location(argv)
    if (index := _find_client_index(argv)) is None:
        matches = (item for item in _PROMPT_PATTERNS.items() if re.fullmatch(item[1], prompt.text))
        return Connection(next(matches, (GENERIC,))[0], location or _describe_program(argv))
    client, arguments = get_program_name(argv[index]), argv[index + 1 :]
    dialect = _DIALECT_BY_CLIENT[client]
    connection = Connection(dialect, location, "", "", client not in _SINGLE_LINE_CLIENTS)
    if connection.is_file:
        return connection.open_file(arguments, cwd)
    if client == "mycli":  # unlike the stock client, it takes a password as the next argument
        arguments = ["-u" if item in ("-p", "--password") else item for item in arguments]
    environment = {} if location else procfs.read_initial_environment(prompt.process_id)
    fields = _parse_server_arguments(arguments, dialect, environment)
    address = " ".join(fields[field] for field in _ADDRESS_FIELDS if fields.get(field))
    return connection._replace(address=address, database=fields.get("dbname", ""))


def split_arguments(line: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(line)
    return line.split()


def _split_remote_argument(argument: str) -> list[str]:
    """Split `argument` if it is a client's whole command line, as in `ssh host 'psql shop'`."""
    words = split_arguments(argument)
    return [argument] if _find_client_index(words) is None else words


def _find_client_index(argv: Sequence[str]) -> int | None:
    """Return the index of the client, which may follow a launcher, ssh or an interpreter."""
    for index, argument in enumerate(argv):
        # A user, a host or a container may have a client's name: `docker exec mysql mysql`.
        is_operand = index and (
            argv[index - 1] in ("-u", "-l", "--user", "ssh")
            or any(map(_is_client, argv[index + 1 : index + 2]))
        )
        if _is_client(argument) and not is_operand:
            return index
    return None


def _is_client(argument: str) -> bool:
    return get_program_name(argument) in _DIALECT_BY_CLIENT


def _describe_program(argv: Sequence[str]) -> str:
    return get_program_name(argv[0]) if argv else ""


def _describe_location(argv: Sequence[str]) -> str:
    """Return the hosts and the container through which `argv` reaches the client."""
    names, client_index = [_describe_program(argv)], _find_client_index(argv)
    for index, argument in enumerate(argv[:client_index]):
        program = get_program_name(argument)
        if program in ("ssh", "autossh", "mosh"):
            index = skip_options(argv, index + 1, _SSH_VALUE_OPTIONS)
            names += [host.rpartition("@")[2] for host in argv[index : index + 1]]
        elif program == "mosh-client":  # its first argument is `-# HOST ...`
            names += re.findall(r"^-# +(?:\S*@)?(\w[\w.-]*)", " ".join(argv[index + 1 :]))
        elif program in ("docker", "podman") and client_index:
            names += re.findall(r"^[\w.-]+$", argv[client_index - 1])
    return " ".join(names)


def _parse_server_arguments(
    arguments: Sequence[str], dialect: Dialect, environment: Mapping[str, str]
) -> dict[str, str]:
    """Return the values of the options that locate a database, by libpq's keywords."""
    variables = _FIELD_BY_VARIABLE[dialect].items()
    fields = {field: environment[name] for name, field in variables if name in environment}
    options = list(_iter_options(arguments, dialect))
    # MySQL's client overwrites a password in its argv with `x`s, which then look like an operand.
    operands = [value for option, value in options if not option and value.strip("x")]
    if operands:
        fields["dbname"] = operands[0]
    for option, value in options:
        field = _FIELD_BY_OPTION[dialect].get(option, option)
        if field in (*_ADDRESS_FIELDS, "dbname"):
            fields[field] = value
    connection_string = fields.get("dbname", "")
    if uri := re.fullmatch(_URI, connection_string):
        pairs = re.findall(r"(?:^|&)(\w+)=([^&]*)", uri["query"] or "")
        host, _, port = uri["host"].rpartition(":") if ":" in uri["host"] else (uri["host"], "", "")
        pairs = [("host", host), ("port", port), ("dbname", uri["dbname"] or ""), *pairs]
    elif "=" in connection_string:
        pairs = [("dbname", ""), *re.findall(_KEYWORD_PAIR, connection_string)]
    else:
        pairs = []
    for field, value in pairs:
        if field == "dbname" or (value and field in _ADDRESS_FIELDS):
            fields[field] = value.strip("'")
    return fields


def _iter_options(arguments: Sequence[str], dialect: Dialect) -> Iterator[tuple[str, str]]:
    """Yield each option that has a value, and each operand with the option ""."""
    remaining = iter(arguments)
    for argument in remaining:
        if argument.startswith("--"):
            option, has_value, value = argument[2:].partition("=")
            # An unknown option may take a secret as its value, so a word after one is no operand.
            is_flag = option.startswith(("no-", "skip-")) or option == "password"
            if not (has_value or is_flag):
                value = next(remaining, "")
                if value.startswith("-"):
                    yield from _iter_options([value, *remaining], dialect)
                    return
            yield option or "-", value
        elif argument.startswith("-"):
            for index, letter in enumerate(argument[1:], 2):
                if letter == "p" and dialect is MYSQL:  # the rest is the password
                    break
                if letter in _VALUE_LETTERS[dialect]:
                    yield letter, argument[index:] or next(remaining, "")
                    break
        else:
            yield "", argument
