"""The ids and names of running processes."""

import os
from typing import NamedTuple

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import CachedProvider, get_program_name
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_rank_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader
from termkb.system import procfs

#: The kernel truncates a process's name to this length.
_MAX_NAME_LENGTH = 15
#: The factor of the weight of another user's process.
_OTHER_USER_FACTOR = 0.05


class Processes(NamedTuple):
    ids: NameTable
    names: NameTable


class ProcessProvider(CachedProvider[str, Processes]):
    argument_types = (ArgumentType.PROCESS_ID, ArgumentType.PROCESS_NAME)
    corrects_typos = False  # `kill` must not get another process
    is_short_lived = True

    def get_key(self, context: CompletionContext) -> str:
        return procfs.PROC_ROOT

    def load_value(self, key: str, reader: SourceReader) -> Processes:
        """Rank the user's newest processes first. Init, kernel threads and this one are hidden."""
        reader.mark_volatile()
        summaries = filter(None, map(procfs.read_summary, procfs.list_process_ids()))
        processes = sorted(reader.iter_items(summaries), key=lambda item: -item.start_ticks)
        if not processes:
            reader.mark_incomplete()
        ids: dict[str, float] = {}
        names: dict[str, float] = {}
        for rank, process in enumerate(reader.iter_items(processes)):
            weight = get_rank_weight(rank) * (
                1 if process.uid == os.getuid() else _OTHER_USER_FACTOR
            )
            if process.is_kernel_thread or process.pid in (1, os.getpid()):
                weight = HIDDEN
            ids[str(process.pid)] = weight
            names[process.name] = max(weight, names.get(process.name, HIDDEN))
        return Processes(NameTable(ids), NameTable(names))

    def get_table(self, value: Processes, request: Request) -> NameTable:
        return value.ids if request.argument_type == ArgumentType.PROCESS_ID else value.names

    def check_unlisted_value(self, value: Processes, request: Request) -> bool | None:
        text = request.text
        if request.argument_type == ArgumentType.PROCESS_ID:
            return False if text.isdecimal() and text != "0" else None  # or a job, or a group
        # pgrep and pkill take a pattern, as killall does with some options.
        is_exact = get_program_name(request.context) == "killall" and not request.context.options
        return False if is_exact and len(text) <= _MAX_NAME_LENGTH and "/" not in text else None
