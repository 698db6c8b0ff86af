"""Everything that a shell can run by name."""

from collections.abc import Sequence

from termkb.completion.background_cache import SharedValues
from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.cached_provider import NameListProvider
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_length_weight
from termkb.completion.providers.provider import Completion, Request
from termkb.completion.providers.search_path import iter_programs, split_search_path
from termkb.completion.providers.source_reader import SourceReader
from termkb.history.profile_history import HistoryLine

#: Proposed in every shell.
_COMMON_BUILTINS = """
    alias bg builtin cd command dirs disown echo eval exec exit export false fg for function history
    if jobs kill popd printf pushd pwd read set source test time trap true type ulimit umask unalias
    unset wait while
"""
#: Only valid: each is missing from bash, zsh or fish, or rarely starts a command.
_OTHER_BUILTINS = """
    ! . : [ [[ ]] { } bind break caller case compgen complete compopt continue coproc declare do
    done elif else enable esac fc fi getopts hash help in let local logout mapfile readarray
    readonly return select shift shopt suspend then times typeset until

    - autoload bindkey bye chdir compadd comparguments compcall compctl compdescribe compfiles
    compgroups compquote compset comptags comptry compvalues disable echotc echoti emulate end float
    foreach functions getln integer limit log nocorrect noglob print private pushln r rehash repeat
    sched setopt ttyctl unfunction unhash unlimit unsetopt vared whence where which zcompile zformat
    zle zmodload zparseopts zregexparse zstyle

    _ abbr and argparse begin block breakpoint commandline contains count emit fish_indent
    fish_key_reader math not or path random realpath set_color status string switch
"""
_COMMAND_POSITION = CompletionContext((), None, None)

#: The directories of PATH, and the shell's aliases and functions.
type _Key = tuple[tuple[str, ...], frozenset[str]]


class ProgramProvider(NameListProvider[_Key]):
    argument_types = (ArgumentType.PROGRAM,)
    shared_values = SharedValues[_Key, object](max_size=4)

    def __init__(self) -> None:
        super().__init__()
        self._prompt_key: _Key | None = None

    def start_prompt(self, environment: ShellEnvironment, history: Sequence[HistoryLine]) -> None:
        shell_names = frozenset((*(environment.aliases or ()), *(environment.function_names or ())))
        self._prompt_key = split_search_path(environment), shell_names
        super().start_prompt(environment, history)
        self.prefetch(_COMMAND_POSITION)

    def get_key(self, context: CompletionContext) -> _Key | None:
        return self._prompt_key

    def load_weights(self, key: _Key, reader: SourceReader) -> dict[str, float]:
        directories, shell_names = key
        weights = dict.fromkeys(_OTHER_BUILTINS.split(), HIDDEN)
        for names in _COMMON_BUILTINS.split(), shell_names, iter_programs(directories, reader):
            for name in reader.iter_items(names):
                weights[name] = HIDDEN if name.startswith(("_", "[")) else get_length_weight(name)
        return weights

    def get_completions(self, request: Request, limit: int) -> list[Completion]:
        return [] if "/" in request.text else super().get_completions(request, limit)

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        environment = self.environment
        has_shell_names = environment.aliases is not None and environment.function_names is not None
        return False if has_shell_names and "/" not in request.text else None
