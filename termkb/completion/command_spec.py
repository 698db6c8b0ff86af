"""The grammar of a command: its subcommands, options and argument types."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple


class ArgumentType(StrEnum):
    """The values appear in the spec database and in users' spec files."""

    #: Any text: a pattern, a message, a number, a name to create.
    TEXT = "text"
    #: One of a set that no provider can list, such as a container or a pod.
    NAME = "name"

    #: An existing file or directory.
    PATH = "path"
    DIRECTORY = "directory"
    #: A path that need not exist yet, such as an editor's file or the target of `cp`.
    NEW_PATH = "new-path"

    #: Anything that a shell can run: a program on PATH, a builtin, an alias or a function.
    PROGRAM = "program"
    ALIAS = "alias"
    FUNCTION = "function"
    VARIABLE = "variable"

    GIT_BRANCH = "git-branch"
    #: With its remote, as in `origin/main`.
    GIT_REMOTE_BRANCH = "git-remote-branch"
    #: A remote's branch without the remote's name, as `git switch` and `git pull` take it.
    GIT_UPSTREAM_BRANCH = "git-upstream-branch"
    GIT_TAG = "git-tag"
    #: `HEAD`, a hash, or an expression such as `main~2` or `a..b`.
    GIT_COMMIT = "git-commit"
    GIT_REMOTE = "git-remote"
    GIT_STASH = "git-stash"
    #: A subcommand that no spec lists: an alias of git's, or a `git-*` program.
    GIT_COMMAND = "git-command"
    #: Modified, deleted or untracked.
    GIT_CHANGED_FILE = "git-changed-file"
    GIT_STAGED_FILE = "git-staged-file"

    MAKE_TARGET = "make-target"
    JUST_RECIPE = "just-recipe"
    NPM_SCRIPT = "npm-script"
    PYPROJECT_TASK = "pyproject-task"
    COMPOSE_SERVICE = "compose-service"

    SSH_HOST = "ssh-host"
    APT_PACKAGE = "apt-package"
    APT_INSTALLED_PACKAGE = "apt-installed-package"
    SYSTEMD_UNIT = "systemd-unit"
    USER = "user"
    GROUP = "group"
    PROCESS_ID = "process-id"
    PROCESS_NAME = "process-name"
    SIGNAL = "signal"


class ArgumentSpec(NamedTuple):
    """An operand, or an option's value. A valid one is in `choices` or has one of `types`."""

    #: The most usual type first.
    types: tuple[ArgumentType, ...] = ()
    choices: tuple[str, ...] = ()
    #: If not empty, a file's name must end in one of these, such as `.tar.gz`.
    extensions: tuple[str, ...] = ()
    is_optional: bool = False
    is_variadic: bool = False


class OptionSpec(NamedTuple):
    #: None for a flag.
    argument: ArgumentSpec | None = None
    #: Whether the option is written `--name=VALUE`, so that its completion ends in `=`.
    uses_equals: bool = False


class ConditionalRule(NamedTuple):
    """Replaces operands or options once the line has one of `triggers`."""

    #: Option names, or `--`.
    triggers: tuple[str, ...]
    operands: tuple[ArgumentSpec, ...] | None = None
    options: Mapping[str, OptionSpec] = MappingProxyType({})


class CommandSpec(NamedTuple):
    """A program, or one of its subcommands."""

    #: By name with its dashes. Each spelling of an option is a key.
    options: Mapping[str, OptionSpec] = MappingProxyType({})
    subcommands: Collection[str] = ()
    operands: tuple[ArgumentSpec, ...] = ()
    #: Whether an installed man page or the user's file confirms that there are no others.
    has_all_options: bool = False
    has_all_subcommands: bool = False
    #: One line for each option or subcommand that the installed man page describes.
    descriptions: Mapping[str, str] = MappingProxyType({})
    #: The first rule that matches has priority.
    rules: tuple[ConditionalRule, ...] = ()
    #: The options that subcommands inherit. `*` stands for all.
    global_options: tuple[str, ...] = ()
    #: The options whose value starts another command, as `-exec` does for `find`.
    command_options: tuple[str, ...] = ()
    #: Whether options after the first operand belong to another program, as in `python a.py -x`.
    passes_arguments: bool = False
    #: Whether the first argument is an option cluster even without a dash, as in `tar xzf`.
    has_dashless_cluster: bool = False


#: An argument about which nothing is known.
UNKNOWN_ARGUMENT = ArgumentSpec((ArgumentType.NEW_PATH, ArgumentType.TEXT), is_variadic=True)
