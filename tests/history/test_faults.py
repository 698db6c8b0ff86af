"""The history survives signals, locks, corruption, and full or read-only disks."""

import errno
import fcntl
import json
import math
import os
import random
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

import pytest
from data_directory import (
    extract_lines,
    load_history_lines,
    open_history,
    record_lines,
    run_history_command,
    write_log,
)
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from polling import wait_until

from termkb.cli import main
from termkb.config.settings import load_config
from termkb.history.entry import (
    FIELD_BY_JSON_KEY,
    LogEntry,
    decode_entry,
    encode_entry,
    encode_header,
)
from termkb.history.profile_history import ProfileHistory
from termkb.history.storage.data_store import DataStore
from termkb.history.storage.index_sync import find_unindexed_logs, index_logs
from termkb.history.storage.log_files import LogWriter, is_log_open, read_entries
from termkb.history.storage.retention import expire_keystroke_data

RECORDER_SCRIPT = """
import sys
from termkb.config.settings import load_config
from termkb.history.profile_history import ProfileHistory
history = ProfileHistory("shell", load_config())
for number in range(int(sys.argv[2])):
    history.record_line(f"echo {sys.argv[1]} {number}")
    print(number, flush=True)
sys.stdin.read()
"""
LINES = [f"echo {number}" for number in range(20)]
shared_home_settings = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@contextmanager
def spawn_recorder(name, line_count):
    """Yield a process that records `line_count` lines, and prints the number of each."""
    argv = [sys.executable, "-c", RECORDER_SCRIPT, str(name), str(line_count)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def test_eight_runs_that_get_sighup_keep_every_line(capsys):
    with ExitStack() as stack:
        processes = [stack.enter_context(spawn_recorder(name, 50)) for name in range(8)]
        for process in processes:
            assert b"49\n" in iter(process.stdout.readline, b"")
        for process in processes:
            process.send_signal(signal.SIGHUP)
            process.wait()
    assert len(set(run_history_command(capsys))) == len(load_history_lines()) == 400


def test_sigkill_at_random_times_loses_no_recorded_line():
    generator = random.Random(4)
    recorded_lines = set()
    for name in range(10):
        with spawn_recorder(name, 100_000) as process:
            first_output = process.stdout.readline()
            time.sleep(generator.uniform(0, 0.03))
            process.kill()
            recorded_lines |= {
                f"echo {name} {int(number)}" for number in [first_output, *process.stdout]
            }
    with open_history() as history:
        stored_lines = extract_lines(history.load_recent_lines(100_000))
        assert recorded_lines <= set(stored_lines)
        assert len(stored_lines) == len(set(stored_lines)) <= len(recorded_lines) + 10


def test_recording_continues_while_the_index_is_locked(home):
    record_lines("echo before")
    with open_history() as writer, open_history() as reader:
        with closing(sqlite3.connect(home / "index.sqlite")) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            assert writer.record_line("echo during")
            assert reader.poll_new_lines() == []
            assert load_history_lines() == ["echo before", "echo during"]
        assert extract_lines(wait_until(reader.poll_new_lines)) == ["echo during"]
        assert writer.find_lines_by_prefix("echo d", 5) == [("echo during", 1)]
        assert writer.pop_notices() == []


@pytest.mark.parametrize("page", [0, 1, 2, 5, 7, 9])
def test_corrupt_index_is_rebuilt_with_one_notice(home, page):
    record_lines(*LINES)
    with (home / "index.sqlite").open("r+b") as index:
        index.seek(4096 * page)
        index.write(random.Random(page).randbytes(4096))
    with open_history() as history:
        assert extract_lines(history.load_recent_lines(100)) == LINES
        history.record_line("echo 20")
        wait_until(lambda: len(history.find_lines_by_prefix("echo", 100)) == 21)
        assert ["rebuilding" in notice for notice in history.pop_notices()] == [True]


def test_full_disk_gives_one_notice_and_leaves_the_log_valid(home):
    script = """
import resource, signal
from termkb import Engine
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
with Engine.open("shell") as engine:
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    for number in range(20):
        engine.learn(f"echo zqword {number}")
    print(engine.continuation("echo zq"), *engine.notices(), sep="\\n")
"""
    result = subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True)
    ghost, notice = result.stdout.splitlines()
    assert ghost.startswith("word") and "cannot save history" in notice
    assert load_history_lines()[:2] == ["echo zqword 0", "echo zqword 1"]


def test_read_only_data_directory_gives_one_notice_and_is_still_read(
    unprivileged_user, monkeypatch
):
    credentials, directory = unprivileged_user
    monkeypatch.setenv("TERMKB_HOME", str(directory))
    record_lines("echo before")
    for path in [*directory.rglob("*"), directory]:
        path.chmod(0o555)
    script = f"""
import os
from termkb.config.settings import load_config
from termkb.history.profile_history import ProfileHistory
ProfileHistory("shell", load_config(), record=False).record_line("echo imports as root")
if {bool(credentials)}:
    os.setuid({credentials.get("user")})
history = ProfileHistory("shell", load_config())
assert history.record_line("echo one") and history.record_line("echo two")
print(history.load_recent_lines(9)[0].line, *history.pop_notices(), sep="\\n")
history.close()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    for path in [directory, *directory.rglob("*")]:
        path.chmod(0o700)
    assert result.stderr == ""
    line, notice = result.stdout.splitlines()
    assert line == "echo before" and "cannot save history" in notice


def test_logs_are_compacted_under_the_lock_rules_of_nfs(home, monkeypatch):
    def lock_like_nfs(file, operation):
        """flock(2): NFS emulates it by a byte-range lock, which needs a matching access mode."""
        wrong_mode = os.O_RDONLY if operation & fcntl.LOCK_EX else os.O_WRONLY
        access_mode = fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE
        descriptor = file if isinstance(file, int) else file.fileno()
        if stat.S_ISREG(os.fstat(descriptor).st_mode) and access_mode == wrong_mode:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        flock(file, operation)

    flock = fcntl.flock
    monkeypatch.setattr(fcntl, "flock", lock_like_nfs)
    entry = LogEntry("a", 1.0, "shell", "ls", keys=[[0, "type", "l"], [9, "type", "s"]])
    log_path = write_log(home, [entry])
    assert load_history_lines() == ["ls"]
    assert log_path.read_bytes().split(b"\n")[1] == encode_entry(entry.drop_keystroke_data())
    with closing(LogWriter(home / "logs")) as writer:
        assert is_log_open(writer.path)


def test_a_backlog_of_expired_logs_is_finished_in_the_background(home):
    def count_unexpired_logs():
        return sum(b'"keys"' in path.read_bytes() for path in log_paths)

    entries = [LogEntry(line, 1.0, "shell", line, keys=[[0, "type", "e"]]) for line in LINES]
    log_paths = [write_log(home, [entry]) for entry in entries]
    with closing(DataStore(home, print)) as store:
        assert index_logs(store, find_unindexed_logs(store))
        expire_keystroke_data(store, 90)
    assert 0 < count_unexpired_logs() < len(LINES)
    with open_history():
        wait_until(lambda: count_unexpired_logs() == 0)
    assert sorted(load_history_lines()) == sorted(LINES)


def test_log_with_a_newer_format_is_skipped_with_a_notice(home, capsys):
    record_lines("ls -l")
    content = (
        '{"format":"termkb-log","version":2}\n{"id":"a","time":1,"profile":"shell","line":"x y"}\n'
    )
    (newer_log := home / "logs" / "later.jsonl").write_text(content)
    with open_history() as history:
        assert extract_lines(history.load_recent_lines(9)) == ["ls -l"]
        (notice,) = history.pop_notices()
    assert "later.jsonl: its format is newer" in notice
    assert main(["history"]) == 0
    assert capsys.readouterr() == ("ls -l\n", f"termkb: {notice}\n")
    assert newer_log.read_text() == content


def test_copied_logs_merge_without_duplicates(home, tmp_path, monkeypatch, capsys):
    record_lines("echo here")
    with monkeypatch.context() as patch:
        patch.setenv("TERMKB_HOME", str(tmp_path / "far"))
        remote_history = ProfileHistory("shell", load_config())
    remote_history.record_line("echo far")
    (log_path,) = tmp_path.glob("far/logs/*")
    shutil.copy(log_path, home / "logs")
    shutil.copy(log_path, home / "logs" / "again.jsonl")
    assert load_history_lines() == ["echo here", "echo far"]
    remote_history.record_line("echo further")
    remote_history.close()
    shutil.copy(log_path, home / "logs")
    assert (
        load_history_lines()
        == run_history_command(capsys)
        == ["echo here", "echo far", "echo further"]
    )
    os.remove(home / "logs" / log_path.name)
    assert load_history_lines() == ["echo here", "echo far"]


@shared_home_settings
@given(st.data())
def test_corruption_loses_only_the_records_that_it_overlaps(tmp_path, data):
    rows = [encode_entry(LogEntry(f"i{line}", 1.0, "shell", line)) + b"\n" for line in LINES]
    header = encode_header(0)
    content = header + b"".join(rows)
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.integers(0, 100))
    garbage = data.draw(st.binary(max_size=20) | st.text('{}"\n\\,', max_size=5).map(str.encode))
    (log_path := tmp_path / "log.jsonl").write_bytes(content[:start] + garbage + content[end:])
    intact_lines = {
        line
        for line, row in zip(LINES, rows, strict=True)
        if content.index(row) >= end or content.index(row) + len(row) - 1 <= start
    }
    assert intact_lines <= {entry.line for entry in read_entries(log_path)}


scalars = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4)
)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3), max_leaves=6)
MAX_INT64 = 2**63 - 1
INVALID_NUMBERS = [2**63, -(2**63), 10**400, -(10**400), math.nan, math.inf, -math.inf]
INVALID_COUNTS = [*INVALID_NUMBERS, -1, -MAX_INT64, 0.5, True, False]
numbers = st.integers(0, 9) | st.just(MAX_INT64) | st.sampled_from(INVALID_COUNTS)
logged_keys = st.tuples(numbers, st.just("take"), st.text(), numbers, numbers)
impressions = st.tuples(numbers, st.lists(st.tuples(st.text(), numbers, st.text()), max_size=2))
count_names = st.sampled_from(["pressed", "saved", "lines", "shown 1", "taken 1", "undone 1"])
# One field per record: a second invalid field would hide the first from the readers.
fields = st.one_of(
    st.dictionaries(st.sampled_from(list(FIELD_BY_JSON_KEY)), values | numbers, max_size=1),
    st.fixed_dictionaries({"keys": st.lists(logged_keys, max_size=2)}),
    st.fixed_dictionaries({"looks": st.lists(impressions, max_size=2)}),
    st.fixed_dictionaries({"tally": st.dictionaries(count_names, numbers, max_size=3)}),
)


def build_count_fields(count):
    """Return one set of record fields for each position that holds a count or an offset."""
    return [
        {"keys": [[0, "erase", "", count]]},
        {"keys": [[0, "type", "", 0, count]]},
        {"looks": [[count, [["history", 1]]]]},
        {"looks": [[0, [["history", count]]]]},
        {"looks": [[0, [["history", count, "x"]]]]},
        {"tally": {"saved": count}},
    ]


def decode_fields(fields):
    required = {"id": "a", "time": 1.5, "profile": "shell", "line": "ls"}
    return decode_entry(json.dumps(required | fields).encode())


def test_a_record_with_a_number_out_of_range_is_rejected():
    invalid = [fields for count in INVALID_COUNTS for fields in build_count_fields(count)]
    for number in INVALID_NUMBERS:
        invalid += [{"time": number}, {"exit_code": number}, {"keys": [[number, "other"]]}]
    invalid += [{"time": -1}, {"time": True}, {"time": 2**35}, {"keys": [[True, "other"]]}]
    assert [fields for fields in invalid if decode_fields(fields)] == []


def test_a_record_with_boundary_values_is_read_unchanged():
    valid = [*build_count_fields(0), *build_count_fields(MAX_INT64), {"time": 0}]
    valid += [{"exit_code": -9}, {"exit_code": True}, {"keys": [[-5, "other"]]}]
    valid += [{"looks": [[None, [[], ["screen"]]]]}]
    for fields in valid:
        entry = decode_fields(fields)
        assert {key: getattr(entry, FIELD_BY_JSON_KEY[key]) for key in fields} == fields


@settings(shared_home_settings, max_examples=30, phases=[Phase.explicit, Phase.generate])
@given(st.lists(fields, min_size=5, max_size=10))
@example(build_count_fields(-(10**30)))
@example(build_count_fields(-MAX_INT64))
@example([*build_count_fields(MAX_INT64), *build_count_fields(MAX_INT64)])
@example([{"time": 0, "tally": {"saved": 1}}, {"time": 2**35 - 1, "tally": {"saved": 1}}])
@example([{"exit_code": -MAX_INT64}, {"keys": [[-MAX_INT64, "other"]]}, {"time": math.nan}])
def test_no_record_breaks_a_reader_or_reaches_the_terminal_raw(home, capsys, changes):
    shutil.rmtree(home, ignore_errors=True)
    (home / "logs").mkdir(parents=True)
    base_fields = {"time": time.time(), "profile": "shell", "line": "echo \x1b[2J"}
    rows = [{"id": str(index), **base_fields, **change} for index, change in enumerate(changes)]
    rows.append({"id": "last", **base_fields, "line": "ls -l"})
    (home / "logs" / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert "ls -l" in load_history_lines()
    for command in ["history"], ["log"], ["log", "1"], ["stats"], ["forget", "ls", "--yes"]:
        assert main(command) == 0
    assert "\x1b" not in capsys.readouterr().out
