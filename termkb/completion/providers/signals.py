"""The names of signals."""

import re
import signal

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import NameListProvider, get_program_name
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_rank_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

_FREQUENT_NAMES = ("TERM", "KILL", "HUP", "INT", "STOP", "CONT", "USR1", "USR2", "QUIT")
_RARE_WEIGHT = 0.01
#: The conditions that `trap` takes in addition to signals.
_TRAP_CONDITIONS = ("EXIT", "ERR", "DEBUG", "RETURN", "ZERR")
_PREFIX = re.compile(r"-?(?:SIG)?", re.IGNORECASE)


class SignalProvider(NameListProvider[bool]):
    """The key is whether the command is `trap`."""

    argument_types = (ArgumentType.SIGNAL,)
    corrects_typos = False

    def get_key(self, context: CompletionContext) -> bool:
        return get_program_name(context) == "trap"

    def load_weights(self, key: bool, reader: SourceReader) -> dict[str, float]:
        weights = {str(number): HIDDEN for number in range(signal.NSIG)}
        weights |= {name.removeprefix("SIG"): _RARE_WEIGHT for name in signal.Signals.__members__}
        frequent_names = (*_TRAP_CONDITIONS[:1], *_FREQUENT_NAMES) if key else _FREQUENT_NAMES
        weights |= dict.fromkeys(_TRAP_CONDITIONS if key else (), HIDDEN)
        return weights | {name: get_rank_weight(rank) for rank, name in enumerate(frequent_names)}

    def get_name_start(self, request: Request) -> int:
        return match.end() if (match := _PREFIX.match(request.text)) else 0

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        name = request.text[self.get_name_start(request) :].upper()
        return None if name.startswith(("RTMIN+", "RTMAX-")) else value.check_name(name)
