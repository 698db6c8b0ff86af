"""The parsed form of a shell command line, as returned by `shell_lexer.parse_line`."""

import re
from enum import StrEnum
from typing import NamedTuple

from termkb.text.launchers import find_program_index, get_program_name

SHELLS = frozenset(("sh", "bash", "rbash", "zsh", "fish", "dash", "ash", "ksh", "mksh", "nu"))
#: These pass their operands to a shell, which parses them a second time.
_EVALUATING_PROGRAMS = frozenset(
    ("eval", "alias", "trap", "watch", "parallel", "ssh", "autossh", "mosh", "tmux", "adb")
)
#: These evaluate the argument of an option such as `-c`.
_INTERPRETER = re.compile(
    rf"{'|'.join(SHELLS)}|su|runuser|sg|script|flock|vagrant"
    r"|python[\d.]*|perl|ruby|node|psql|mysql|mariadb"
)
_CODE_OPTION = re.compile(r"-[A-Za-z]*[ce]|--(?:command|eval|execute)(?:=.*)?", re.DOTALL)
_ASSIGNED_NAME = re.compile(r"[\w.-]+=")
#: Older versions of these pass a `host:path` operand to the remote shell.
_REMOTE_COPY_PROGRAMS = frozenset(("scp", "rsync"))


class Role(StrEnum):
    """What one character of a line means to the program that reads the line."""

    #: An operator, a separator, a quote, an escape or the start of an expansion.
    SYNTAX = "s"
    LITERAL = "l"
    #: A literal that is evaluated again, as in the operands of `eval` or `ssh`.
    CODE = "c"
    #: Shells disagree: a comment, or text after a quote that fish ends elsewhere than bash.
    AMBIGUOUS = "a"


class Word(NamedTuple):
    start: int
    end: int
    #: The text as typed, and after quote removal. Expansions remain as typed in both.
    raw: str
    value: str
    #: Whether it has a parameter expansion or a command substitution.
    has_substitution: bool = False
    #: Whether it has an unquoted glob or brace character.
    has_glob: bool = False

    @property
    def assigned_value(self) -> str:
        """The value after the `=` of a word such as `--file=a.txt`; otherwise all of `value`."""
        name = _ASSIGNED_NAME.match(self.raw)
        return self.value[name.end() :] if name else self.value


class Redirection(NamedTuple):
    #: With its file descriptor, as in `2>>`.
    operator: str
    #: None if the line ends before it.
    target: Word | None


class SimpleCommand(NamedTuple):
    #: The operator before it, such as `|`, `&&` or `$(`. Empty for the first command.
    separator: str
    assignments: tuple[Word, ...]
    #: The command name and its arguments, without reserved words such as `then`.
    words: tuple[Word, ...]
    redirections: tuple[Redirection, ...]

    @property
    def program_index(self) -> int:
        """The index in `words` of the program, after launchers. It may be past the end."""
        return find_program_index([word.value for word in self.words])

    @property
    def argv(self) -> list[str]:
        """The values of the words after any launchers, with the program's directory removed."""
        values = [word.value for word in self.words[self.program_index :]]
        return [get_program_name(values[0]), *values[1:]] if values else []

    def find_code_words(self) -> tuple[Word, ...]:
        """Return the words that another shell or interpreter evaluates."""
        names = [get_program_name(word.value) for word in self.words]
        program_index = self.program_index
        has_interpreter = False
        for index, (name, word) in enumerate(zip(names, self.words, strict=True)):
            if index <= program_index and name in _EVALUATING_PROGRAMS:
                return self.words[index + 1 :]
            if has_interpreter and _CODE_OPTION.fullmatch(word.value):
                return self.words[index + ("=" not in word.value) :][:1]
            has_interpreter = has_interpreter or bool(_INTERPRETER.fullmatch(name))
        if _REMOTE_COPY_PROGRAMS.intersection(names[program_index : program_index + 1]):
            return tuple(word for word in self.words if ":" in word.value)
        return ()


class HereDocument(NamedTuple):
    delimiter: str
    #: Whether leading tabs are ignored, as after `<<-`.
    strips_tabs: bool

    def is_ended_by(self, line: str) -> bool:
        """Return whether `line` is the delimiter line."""
        return (line.lstrip("\t") if self.strips_tabs else line) == self.delimiter


class ParsedLine(NamedTuple):
    #: Every simple command. One inside a substitution precedes the command that contains it.
    commands: tuple[SimpleCommand, ...]
    #: A `Role` for each character.
    roles: str
    #: The innermost command at the end of the line. It may have no words.
    current_command: SimpleCommand
    #: The word that the line ends in; None after a separator.
    open_word: Word | None
    #: `'`, `"` or `$'` if the line ends inside such quotes, and empty otherwise.
    open_quote: str
    #: Whether the line ends in a backslash that escapes the next character.
    has_open_escape: bool
    #: Whether `open_word`, or else the next word, is the name of a program.
    is_command_position: bool
    #: The index of the `#` of a comment that runs to the end of the line.
    comment_start: int | None
    #: The span of each here-document body, and the here-documents without a delimiter line yet.
    here_document_spans: tuple[tuple[int, int], ...]
    open_here_documents: tuple[HereDocument, ...]
    #: Whether a shell needs another line to finish a quote, escape, parenthesis, pipeline or
    #: here-document. Compound commands such as `if` are not tracked.
    is_incomplete: bool
