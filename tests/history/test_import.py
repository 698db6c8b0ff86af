"""`termkb import`: format detection, parsing, deduplication and error messages."""

import io
import os
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing, suppress

import pytest
from data_directory import (
    find_files_containing,
    load_history_lines,
    read_logged_entries,
    record_lines,
    run_history_command,
    snapshot_directory,
    write_log,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prompt_toolkit.history import FileHistory

from termkb import Engine
from termkb.cli import main
from termkb.errors import TermkbError
from termkb.history.entry import LogEntry
from termkb.history.importers import importer
from termkb.history.importers.default_locations import consume_import_hint
from termkb.history.importers.format_detection import HISTORY_FORMATS, read_history

SAMPLES = {
    ".bash_history": "#1700000000\nls -l\n#1700000001\necho é\n",
    ".zsh_history": ": 1700000000:0;ls -l\n: 1700000001:0;echo é\n",
    "fish_history": "- cmd: ls -l\n  when: 1700000000\n  paths:\n    - x\n- cmd: echo é\n",
    ".python_history": "ls -l\necho é\n",
    ".mysql_history": "_HiStOrY_V2_\nls\\040-l\necho\\040\\M-C\\M-)\n",
    ".node_repl_history": "echo é\nls -l\n",
    "mycli-history": "\n# 2024-01-02 03:04:05.678\n+ls -l\n\n# 2024-01-02 03:04:06\n+echo é\n",
    "listing.txt": "    9  ls -l\n   10* 2024-01-02 03:04:05 echo é\n",
    "notes.txt": "ls -l\necho é\n",
}
FILE_TRANSFORMS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "crlf without the last": lambda text: text.rstrip().replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed": lambda text: text.replace("\n", "\r\n", 1),
    "zeros after a crash": lambda text: text + "\0" * 512,
}


@pytest.fixture
def import_file(tmp_path, capsys):
    """A function that imports a file with `name` and `content`, and returns the output."""

    def run_import(name, content, *options, status=0):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        assert main(["import", str(path), *options]) == status
        return "".join(capsys.readouterr())

    return run_import


@pytest.fixture
def user_home(tmp_path, home, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "TERMKB_HOME": str(home)})
    return tmp_path


@pytest.mark.parametrize("transform_name", FILE_TRANSFORMS)
@pytest.mark.parametrize("name", SAMPLES)
def test_file_is_parsed_regardless_of_line_endings_bom_and_padding(tmp_path, name, transform_name):
    (path := tmp_path / name).write_bytes(FILE_TRANSFORMS[transform_name](SAMPLES[name]).encode())
    assert [item.line for item in read_history(path).items] == ["ls -l", "echo é"]


@pytest.mark.parametrize("name", [".bash_history", ".zsh_history", "fish_history"])
def test_shell_history_is_detected_by_its_content(import_file, name, home):
    import_file("copy.txt", SAMPLES[name])
    assert load_history_lines() == ["ls -l", "echo é"]
    assert read_logged_entries(home)[0]["time"] == 1_700_000_000


@pytest.mark.parametrize(
    ("content", "profile"),
    [
        ("cd src\nll\ngit status\n./configure\nfrobnicate --all\n", "shell"),
        ("select * from users;\n\\dt\nUPDATE users SET age = 3;\n", "sql"),
        ("Dear Ann,\n\nPlease\nmake sure that the parcel goes out by Friday.\nBob\n", "prose"),
        ("Dear Ann,\n".encode("utf-16"), "prose"),
    ],
)
def test_profile_of_a_plain_file_is_detected_from_its_lines(import_file, content, profile):
    assert f"imported into {profile} " in import_file("old.txt", content)
    assert load_history_lines(profile)


def test_prose_is_composed_and_its_private_key_is_dropped(import_file):
    key = "-----BEGIN PRIVATE KEY-----\nshort body\n-----END PRIVATE KEY-----"
    import_file("notes.txt", f"The cafe\u0301 is open.\n{key}\nBye now.\n", "--profile=prose")
    assert load_history_lines("prose") == ["The café is open.", "Bye now."]


def test_pipe_is_imported():
    argv = [sys.executable, "-m", "termkb", "import", "/dev/stdin"]
    subprocess.run(argv, input=b"    1  ls -l\n    2   hidden\n    3  cd src\n", check=True)
    assert load_history_lines() == ["ls -l", "cd src"]


@pytest.mark.parametrize(
    "name", [".config/pgcli/history", ".config/litecli/history", ".mycli-history"]
)
def test_sql_client_history_is_found_and_parsed(user_home, home, name):
    (user_home / name).parent.mkdir(parents=True, exist_ok=True)
    statements = ["select 1\n+ 2\n\n# three\nas é;", ".tables"]
    for statement in statements:
        FileHistory(user_home / name).store_string(statement)
    assert main(["import"]) == main(["import", str(user_home / name)]) == 0
    entries = [(entry["profile"], entry["line"]) for entry in read_logged_entries(home)]
    assert entries == [("sql", statement) for statement in statements]


def test_nushell_history_goes_to_its_own_profile(user_home, capsys):
    (path := user_home / ".config/nushell/history.txt").parent.mkdir(parents=True)
    path.write_text("ls | where size > 1kb\nif true {<\\n>  pwd<\\n>}\n")
    assert main(["import"]) == main(["import", str(path)]) == 0
    lines = run_history_command(capsys)
    assert lines == run_history_command(capsys, "--profile", "nu")
    assert lines == ["ls | where size > 1kb", "if true {\n  pwd\n}"]


def test_python_history_with_mixed_line_ends_keeps_every_entry(tmp_path):
    entries = ["x = 1", "f(x", "if x:\n    y = 2\nelse:\n    y = 3", 's = """a\nb"""', "y", "x + y"]
    text = "\n".join(entries[:5]).replace("\n", "\r\n") + "\nx + y\n"
    (path := tmp_path / ".python_history").write_bytes(text.encode())
    assert [item.line for item in read_history(path).items] == entries


def test_zsh_history_in_plain_utf8_keeps_every_entry(import_file):
    import_file(
        ".zsh_history", ": 1700000000:0;echo 日本語 テスト\n: 1700000001:0;echo ッ\nls -l\n"
    )
    assert load_history_lines() == ["echo 日本語 テスト", "echo ッ", "ls -l"]


@pytest.mark.parametrize(
    ("name", "script"),
    [
        (".bashrc", "HISTFILE=~/state/live\n# HISTFILE=~/.bash_history"),
        (".bashrc", 'D=${STATE:-$HOME/state}\n[ -d "$D" ] && HISTFILE="$D"/live # comment'),
        (".bash_profile", 'for f in ~/state/*.sh; do . "$f"; done'),
        (".zshrc", "HISTSIZE=9 HISTFILE=${HOME}/state/live"),
        (".zshenv", "export ZDOTDIR=$HOME/state"),
    ],
)
def test_histfile_that_is_not_exported_is_found(user_home, name, script):
    (user_home / "state").mkdir()
    (user_home / "state/live").write_text("echo live\n")
    default_name = ".zsh_history" if "zsh" in name else ".bash_history"
    (user_home / default_name).write_text("echo stale\n")
    for sourced_name in ".zshrc", "history.sh":
        (user_home / "state" / sourced_name).write_text(f". ~/{name}\nHISTFILE=~/state/live")
    (user_home / name).write_text(script)
    assert main(["import"]) == 0
    assert load_history_lines() == ["echo live"]


def test_dry_run_reports_what_an_import_does_and_changes_nothing(tmp_path, home, capsys):
    paths = [tmp_path / ".bash_history", tmp_path / "bash_history.bak"]
    for path in paths:
        path.write_text(f"ls -l\n hidden\ncd src\ncat {path.name}\n")
    assert main(["import", "--dry-run", *map(str, paths)]) == 0
    assert not home.exists()
    write_log(home, [LogEntry("typed", 1.0, "shell", "cd src")])
    snapshot = snapshot_directory(home)
    capsys.readouterr()
    assert main(["import", "--dry-run", *map(str, paths)]) == 0
    report = capsys.readouterr().out
    assert snapshot_directory(home) == snapshot
    assert main(["import", *map(str, paths)]) == 0
    assert capsys.readouterr().out == report.replace("to import", "imported")


def test_undo_removes_one_import_from_every_file_and_open_run(
    import_file, home, capsys, monkeypatch
):
    import_file(".bash_history", "echo first\n")
    import_file(".zsh_history", "echo zq9word\n")
    record_lines("echo typed")
    with Engine.open("shell") as engine:
        assert "echo zq9word" in engine.history(9)
        monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
        assert main(["import", "--undo", "--dry-run"]) == 0
        assert main(["import", "--undo"]) == 1
        assert find_files_containing(home, "zq9word")
        assert main(["import", "--undo"]) == 0
        assert not find_files_containing(home, "zq9word")
        assert engine.history(9) == ["echo first", "echo typed"]
        assert "9word" not in engine.continuation("echo zq")
    names = {b"typed" in path.read_bytes(): path.stem for path in home.glob("logs/*")}
    assert main(["import", "--undo", names[True], "--yes"]) == 1
    assert "is not an import" in capsys.readouterr().err
    assert main(["import", "--undo", names[False], "--yes"]) == 0
    assert main(["import", "--undo", "--yes"]) == 1
    assert "1 imported" in import_file(".zsh_history", "echo zq9word\n")


def test_memory_of_an_import_does_not_grow_with_the_file(tmp_path, monkeypatch):
    def measure_peak_bytes(line_count):
        path = tmp_path / f"bash_history{line_count}"
        path.write_text("".join(f"ls {line_count} {n} {'x' * 99}\n" for n in range(line_count)))
        tracemalloc.start()
        try:
            assert main(["import", str(path)]) == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(importer, "_MAX_BATCH_ENTRY_COUNT", 250)
    measure_peak_bytes(300)  # loads the modules
    assert measure_peak_bytes(5000) < measure_peak_bytes(1000) + 300_000


def test_file_that_is_rewritten_during_the_import_gives_an_error(
    import_file, tmp_path, monkeypatch
):
    def rewrite_file(_directory):
        (tmp_path / ".bash_history").write_text("cd src\n")
        return set()

    monkeypatch.setattr(importer, "read_tombstones", rewrite_file)
    assert "changed during the import" in import_file(".bash_history", "ls -l\ncd src\n", status=1)


def test_repeated_import_adds_only_new_entries(import_file, capsys):
    import_file(".bash_history", "ls -l\ncd src\nls -l\n")
    assert "0 imported" in import_file("bash_history.bak", "ls -l\ncd src\nls -l\n")
    assert "3 already known" in import_file(".bash_history", "ls -l\ncd src\nls -l\nls -l\n")
    assert (
        run_history_command(capsys) == load_history_lines() == ["ls -l", "cd src", "ls -l", "ls -l"]
    )


def test_lines_typed_through_termkb_are_not_duplicated(import_file, capsys):
    record_lines("make test")
    import_file(".bash_history", "make test\ncd src\nmake test\n")
    assert sorted(run_history_command(capsys)) == ["cd src", "make test", "make test"]


def test_report_counts_skipped_entries_by_reason(import_file, home):
    valid_lines = "".join(f"echo {number}\n" for number in range(100)).encode()
    rejected_lines = b" hidden\nexport TOKEN=zq9word\nzq9Word!\necho caf\xe9\necho \x1b[2J\n"
    report = import_file(".bash_history", rejected_lines + b"x" * 5_000_000 + b"\n" + valid_lines)
    assert sorted(report.splitlines()[1:]) == [
        "  1 skipped: leading space",
        "  1 skipped: lone unknown word",
        "  1 skipped: secret",
        "  1 skipped: too long",
        "  100 imported into shell (bash)",
        "  2 skipped: not plain text",
    ]
    assert not find_files_containing(home, "zq9") + find_files_containing(home, "xxxx")


@pytest.mark.parametrize("local", [True, False])
def test_loop_is_one_entry_and_done_is_never_suggested_alone(import_file, capsys, local):
    import_file(".zsh_history", ": 1700000000:0;for f in *.txt; do\\\n  wc $f\\\ndone\n" * 3)
    assert run_history_command(capsys) == ["for f in *.txt; do\n  wc $f\ndone"] * 3
    record_lines("done", "done", exit_code=0)  # as typed at the continuation prompt
    with Engine.open("shell", local=local) as engine:
        for text in ("", "d", "do"):
            suggestions = [suggestion.apply(text) for suggestion in engine.suggest(text)]
            assert "done" not in map(str.strip, [*suggestions, text + engine.continuation(text)])


def test_bash_lines_without_timestamps_are_separate_entries(import_file):
    import_file(".bash_history", "cd a\n#1700000000\ncd b\ncd c\n#1700000001\ncd d\n")
    assert load_history_lines() == ["cd a", "cd b", "cd c", "cd d"]


def test_multiline_node_entry_is_restored_in_order(import_file, capsys):
    import_file(".node_repl_history", "f()\n}\r  return 1\rfunction f() {\n")
    assert run_history_command(capsys) == ["function f() {\n  return 1\n}", "f()"]


def test_multiline_prose_is_suggested_after_import_or_learn(import_file):
    import_file("letter.txt", "Dear Ann,\n\n\tThe Zorblatt report is late.\n")
    with Engine.open("prose") as engine:
        assert engine.learn("Hello.\r\n\r\nThe Quaxmire\tplan is fine.\n")
        assert engine.history(9)[1:] == [
            "The Zorblatt report is late.",
            "Hello.",
            "The Quaxmire plan is fine.",
        ]
        for word in ("Zorblatt", "Quaxmire"):
            assert any(word in suggestion.text for suggestion in engine.suggest(f"The {word[:4]}"))


@pytest.mark.parametrize(
    ("location", "is_running"),
    [(".local/share/atuin", False), (".atuin/data", True), ("custom/data", False)],
)
def test_atuin_database_is_imported_without_modification(user_home, home, location, is_running):
    os.environ["ATUIN_HOME"] = str(user_home / "custom")
    (directory := user_home / location).mkdir(parents=True)
    with closing(sqlite3.connect(directory / "history.db", isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(
            "CREATE TABLE history (id TEXT PRIMARY KEY, timestamp INTEGER, duration INTEGER,"
            " exit INTEGER, command TEXT, cwd TEXT, session TEXT, hostname TEXT,"
            " deleted_at INTEGER, author_kind INTEGER)"
        )
        rows = [
            ("b", 1_700_000_002 * 10**9, 2, "make test", "/src", None, 1),
            ("a", 1_700_000_001 * 10**9, -1, "ls -l", "unknown", None, None),
            ("c", 1_700_000_003 * 10**9, 0, "echo deleted", "/src", 1, 1),
            ("d", 1_700_000_004 * 10**9, 0, "echo by an agent", "/src", None, 2),
        ]
        connection.executemany(
            "INSERT INTO history VALUES (?, ?, 1, ?, ?, ?, 's', 'h', ?, ?)", rows
        )
        if not is_running:
            connection.close()
        initial_snapshot = snapshot_directory(directory)
        assert main(["import"]) == 0
        changed_names = {
            path.name
            for path, state in snapshot_directory(directory).items()
            if initial_snapshot.get(path) != state
        }
        # The shared-memory file holds only locks.
        assert changed_names <= ({"history.db-shm"} if is_running else set())
    entries = [
        (entry["line"], entry["time"], entry.get("cwd"), entry.get("exit_code"))
        for entry in read_logged_entries(home)
    ]
    assert entries == [
        ("ls -l", 1_700_000_001, None, None),
        ("make test", 1_700_000_002, "/src", 2),
    ]


def test_newer_of_two_zsh_histories_is_imported_and_reported(user_home, capsys):
    (user_home / ".zsh_history").write_text("echo fresh\n")
    (user_home / ".zhistory").write_text("echo stale\n")
    os.utime(user_home / ".zhistory", (1, 1))
    assert main(["import"]) == 0
    assert capsys.readouterr().out.startswith("~/.zsh_history\n")
    assert load_history_lines() == ["echo fresh"]


def test_import_hint_is_shown_once_and_imports_nothing(user_home):
    (user_home / ".bash_history").write_text("ls -l\n")
    assert "termkb import" in consume_import_hint()
    assert consume_import_hint() is None
    assert load_history_lines() == []


def test_import_hint_is_not_shown_without_a_history(user_home):
    assert consume_import_hint() is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", "Hello".encode("utf-16")[:-1], "UTF-16"),
        ("old.txt", b"import os\nx = os.getcwd()\nprint(x)\n", "--profile"),
        ("old.txt", b"SELECT name\nFROM users\nWHERE age > 3;\n", "--profile"),
        ("history.txt", b"deploy staging\nll\n", "--profile"),
        ("copy", b"\n# 2024-01-02 03:04:05.1\n+x = 1\n", "--profile"),
        ("photo.jpg", b"\xff\xd8\xff\n\x01\x02\x03", "not UTF-8 text"),
        ("history.db", b"SQLite format 3\0" + b"x" * 200, "cannot read the database"),
        (".irb_history", b"puts 1\n", "--profile"),
    ],
)
def test_unreadable_file_gives_a_one_line_error(import_file, home, name, content, cause):
    (message,) = import_file(name, content, status=1).splitlines()
    assert name in message and cause in message
    assert not home.exists()


def test_missing_file_does_not_stop_the_other_imports(tmp_path, capsys):
    (tmp_path / "here").write_text("ls -l\n")
    assert main(["import", str(tmp_path / "gone"), str(tmp_path / "here"), "--profile=shell"]) == 1
    assert capsys.readouterr().err.endswith("gone: No such file or directory\n")
    assert load_history_lines() == ["ls -l"]


SYNTAX_FRAGMENTS = [
    b"\n",
    b"\r",
    b"\\",
    b"\x83",
    b"\0",
    b"'",
    b": 1:0;",
    b"#1700000000\n",
    b"- cmd: ",
]
SYNTAX_FRAGMENTS += [
    b"\n  when: 9",
    b"_HiStOrY_V2_\n",
    b"\\M^",
    b"\\M-",
    b"\\377",
    b"ls -l",
    b"for x ",
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(SYNTAX_FRAGMENTS) | st.binary(max_size=4)).map(b"".join))
def test_arbitrary_bytes_are_parsed_or_raise_termkb_error(tmp_path, data):
    (path := tmp_path / "file").write_bytes(data)
    for format_name in [None, *HISTORY_FORMATS]:
        with suppress(TermkbError):
            assert all(item.line.strip() for item in read_history(path, "shell", format_name).items)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("a中ッ\\n:\n", min_size=1).map(lambda text: f"x{text}x"), min_size=1))
def test_zsh_and_fish_encodings_round_trip(tmp_path, lines):
    zsh = "".join(": 1:0;" + line.replace("\n", "\\\n") + "\n" for line in lines).encode()
    zsh = b"".join(bytes([0x83, byte ^ 32] if 0x83 <= byte <= 0xA2 else [byte]) for byte in zsh)
    escaped = (line.replace("\\", "\\\\").replace("\n", "\\n") for line in lines)
    fish = "".join(f"- cmd: {line}\n  when: 1\n" for line in escaped).encode()
    for data in zsh, fish:
        (path := tmp_path / "file").write_bytes(data)
        assert [item.line for item in read_history(path).items] == lines
