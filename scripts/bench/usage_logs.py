"""Synthetic keystroke logs that resemble a year of typing through termkb."""

import random
import time
from itertools import batched
from pathlib import Path

from workloads import generate_history

from termkb.history.entry import LogEntry, encode_entry, encode_header

_LINES_PER_LOG = 20
_YEAR_SECONDS = 365 * 86_400
#: The default of `key_days`. Older entries have counters, but no keystroke data.
_RETENTION_SECONDS = 89 * 86_400


def write_usage_logs(log_directory: Path, log_count: int) -> None:
    """Write `log_count` logs of `_LINES_PER_LOG` shell lines each, spread over the last year."""
    rng = random.Random(0)
    lines = generate_history("shell", log_count * _LINES_PER_LOG)
    log_directory.mkdir(0o700, parents=True)
    now = time.time()
    for log_index, log_lines in enumerate(batched(lines, _LINES_PER_LOG, strict=True)):
        start_time = now - _YEAR_SECONDS * (1 - log_index / log_count)
        records = [encode_header(start_time)]
        for offset, line in enumerate(log_lines):
            entry = _simulate_entry(rng, line, start_time + offset, rng.choices(lines, k=3))
            if now - start_time > _RETENTION_SECONDS:
                entry = entry.drop_keystroke_data()
            records.append(encode_entry(entry) + b"\n")
        name = time.strftime(f"%Y%m%d-%H%M%S-{log_index:08x}.jsonl", time.gmtime(start_time))
        (log_directory / name).touch(0o600)
        (log_directory / name).write_bytes(b"".join(records))


def _simulate_entry(
    rng: random.Random, line: str, entry_time: float, ignored_lines: list[str]
) -> LogEntry:
    """Return an entry in which half of `line` is typed, and the rest accepted as ghost text."""
    typed_count = len(line) // 2
    keys = [[150 * index, "type", line[index]] for index in range(typed_count)]
    keys.append([150 * typed_count, "take", line[typed_count:], 0, 0, "ghost"])
    words = [ignored_line.split()[-1] for ignored_line in ignored_lines]
    impressions = [
        (offset, [*(["history", offset, word] for word in words), ["history", len(line)]])
        for offset in range(typed_count + 1)
    ]
    counts = {f"shown {target}": len(impressions) for target in ("1", "2", "3", "ghost")}
    counts |= {"pressed": len(keys), "saved": len(line) - len(keys), "taken ghost": 1}
    return LogEntry(
        id=f"{int(entry_time):08x}{rng.randbytes(6).hex()}",
        time=round(entry_time, 3),
        profile="shell",
        line=line,
        cwd="/home/user/project",
        exit_code=int(rng.random() < 0.05),
        counts=counts,
        accepted_tokens=line.split()[-1:],
        ignored_tokens=words,
        keys=keys,
        impressions=impressions,
    )
