"""Every fenced block of the manual is run, as a reader with a little history would run it."""

import doctest
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tomllib
import zipfile
from contextlib import closing
from importlib import resources

import dry_run
import pytest
from bundle_builder import train_from_lines
from doc_pages import REPOSITORY_ROOT, collect_code_blocks, parametrize_code_blocks
from executables import require_executable
from user_home import UserHome, get_text_after_cursor, get_text_before_cursor, type_keys
from wrapper_support import LINE, seed_history

from termkb.cli import main
from termkb.completion.specs.spec_file import read_spec_file
from termkb.config.settings import load_config
from termkb.history import entry

#: The rule for what is parsed and not run.
NOT_RUN = re.compile(
    r"""\b((un)?install|downloader)\b|--neural\b # it installs or downloads
    | \b(ssh|mosh|rsync)\s|example\.org         # it reaches another host
    | ^(\S*python\S*\s)?(scripts/(?!try)|\.ci/) # it is one of the project's long jobs
    | \bbundle\sprune\s-                        # it rewrites the whole shipped bundle
    """,
    re.VERBOSE,
)
PROSE = ["Thank you for the letter.", "We go home on Sunday.", "I want to go home."] * 3
HISTORY = ["git status", "ls -l src", "git status"]
#: The history lines that the pages' transcripts show.
HISTORY_BY_PROFILE = {"shell": ["./deploy hunter2"] * 2, "python": [], "sql": [], "prose": []}
BIN = os.path.dirname(sys.executable)
PROMPT = re.compile(r".*[$#>] ")


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return train_from_lines(tmp_path_factory.mktemp("docs"), PROSE)


@pytest.fixture
def reader(tmp_path):
    user = UserHome(tmp_path / "reader")
    user.env |= {
        "PATH": f"{BIN}:{os.defpath}",
        "SHELL": require_executable("bash"),
        "NLTK_DATA": os.devnull,
    }
    user.env |= {
        f"GIT_{who}_{field}": "ann"
        for who in ("AUTHOR", "COMMITTER")
        for field in ("NAME", "EMAIL")
    }
    for profile, lines in HISTORY_BY_PROFILE.items():
        seed_history(user, [*lines, *[LINE] * 6 * (profile != "sql")], profile)
    return user


def test_every_block_is_of_a_kind_that_is_checked_or_is_a_drawing():
    kinds = {block.language for block in collect_code_blocks()}
    assert kinds <= {"sh", "console", "python", "toml", "json", "sql", "text", ""}
    drawings = [block for block in collect_code_blocks() if block.language in ("", "text")]
    assert not [block for block in drawings if re.search(r"(?m)^(\$ )?termkb [a-z-]", block.text)]


@parametrize_code_blocks("sh", "console")
def test_commands(block, reader, bundle):
    for command, expected_output in parse_commands(block):
        command = re.sub(r"^scripts/try\b", "termkb", command)  # test_install.py shows that it is
        create_input_files(shlex.split(command, comments=True), reader, bundle)
        if NOT_RUN.search(re.sub(r"\s#.*", "", command)):
            assert_arguments_parse(command)
            continue
        screen = run_interactively(
            reader, "bash", "-o", "pipefail", "-c", command, transcript=expected_output
        )
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert not expected_output or doctest.OutputChecker().check_output(
            expected_output, screen, flags
        ), screen


@parametrize_code_blocks("python")
def test_python(block, reader):
    setting = "import termkb; engine = termkb.Engine.open(); text = 'see you '\n"
    code = block.text if "import" in block.text else setting + block.text
    run_interactively(reader, sys.executable, "-P", "-c", code)


@pytest.mark.parametrize(
    "program", sorted(REPOSITORY_ROOT.glob("examples/*.py")), ids=lambda path: path.name
)
def test_example_programs(program, reader):
    assert LINE in run_interactively(reader, sys.executable, program)


@parametrize_code_blocks("toml")
def test_configs_and_spec_files(block, tmp_path):
    read_file = read_spec_file if block.page.name == "specs.md" else load_config
    uncommented = re.sub(r"(?m)^# (?=.* = )", "", block.text)
    for text in block.text, uncommented:
        (tmp_path / "example.toml").write_text(text)
        assert read_file(tmp_path / "example.toml").error_message == ""


@parametrize_code_blocks("json")
def test_logs(block, home, capsys):
    header, *rows = block.text.splitlines()
    assert json.loads(header) == json.loads(entry.encode_header(json.loads(header)["started"]))
    assert [entry.encode_entry(entry.decode_entry(row.encode())).decode() for row in rows] == rows
    (home / "logs").mkdir(parents=True)
    (home / "logs" / "example.jsonl").write_text(block.text)
    assert main(["log", "last"]) == 0
    assert json.loads(rows[0])["line"] in capsys.readouterr().out


@parametrize_code_blocks("sql")
def test_queries(block):
    shipped = resources.files("termkb.model") / "termkb.sqlite"
    with closing(sqlite3.connect(f"{shipped.as_uri()}?immutable=1", uri=True)) as db:
        assert db.execute(block.text).fetchall()


def test_the_doctors_report_has_the_topics_shown(reader):
    def extract_topics(text):
        return re.findall(r"(?m)^([a-z][a-z -]+?)(?: [\d.]+)?: ", text.partition("wrapped:")[0])

    (expected_output,) = [
        block.text for block in collect_code_blocks() if "\nstart-up line: " in block.text
    ]
    assert extract_topics(expected_output) == extract_topics(reader.run_termkb("doctor"))


def parse_commands(block):
    """Return each command of `block`, with the output below it."""
    text = block.text.replace("\\\n", "")
    if block.language == "console":
        return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text)
    return [(line, "") for line in text.splitlines() if shlex.split(line, comments=True)]


def create_input_files(words, reader, bundle):
    """Create the files that the command `words` reads, by their names."""
    for word in words:
        path = reader.home / word.removeprefix("~/")
        if path.exists() or not re.fullmatch(r"[\w~][\w./-]*", word) or "scripts/" in word:
            continue
        if word.endswith(".sqlite"):
            shutil.copy(bundle, path)
        elif word.endswith(".apk"):
            with zipfile.ZipFile(path, "w") as apk:
                apk.write(bundle, "assets/words.sqlite")
        elif word.endswith("history"):
            reader.write_file(path, *HISTORY)
        elif word.endswith("/"):
            reader.write_file(path / "a.txt", *PROSE)
        elif ".txt" in word:
            reader.write_file(
                text := path.with_suffix("") if path.suffix != ".txt" else path, *PROSE
            )
            if compressor := {".gz": "gzip", ".xz": "xz", ".bz2": "bzip2"}.get(path.suffix):
                subprocess.run([require_executable(compressor), text], check=True)
        elif word == "commit":
            script = "git init --quiet && git add .bashrc"
            subprocess.run(script, shell=True, env=reader.env, cwd=reader.home, check=True)


def run_interactively(reader, *argv, transcript=""):
    """Run a program to its successful end, and return the screen.

    At a prompt or in the editor, a line must be suggested. A question gets the transcript's answer.
    """
    with reader.open_terminal(*argv, columns=100, rows=200) as terminal:

        def is_awaiting_input():
            typed = get_text_before_cursor(terminal)
            return PROMPT.fullmatch(typed) or typed.endswith("[y/N] ") or "^S save" in terminal.text

        terminal.wait_for(lambda: is_awaiting_input() or not terminal.child.isalive())
        if (question := get_text_before_cursor(terminal)).endswith("[y/N] "):
            terminal.send(transcript.partition(question)[2].partition("\n")[0] + "\r")
        elif is_awaiting_input():
            in_editor = "^S save" in terminal.text
            type_keys(terminal, "echo he")
            terminal.wait_for(lambda: get_text_after_cursor(terminal).startswith("llo world"))
            type_keys(terminal, "llo world")
            row = terminal.screen.cursor.y
            terminal.send("\x13" if in_editor else "\r")
            terminal.wait_for(
                lambda: send_eof_at_new_prompt(terminal, row) or not terminal.child.isalive()
            )
        assert terminal.wait_for_exit() == 0, terminal.text
        assert "Traceback" not in terminal.text
        return terminal.text + "\n"


def send_eof_at_new_prompt(terminal, row):
    """Press Ctrl-D, if a new prompt has come below `row`."""
    if terminal.screen.cursor.y > row and PROMPT.fullmatch(get_text_before_cursor(terminal)):
        terminal.send("\x04")
        return True
    return False


def assert_arguments_parse(command):
    """Have the program's own parser read the arguments."""
    words = shlex.split(command, comments=True)
    words = words[: words.index("|")] if "|" in words else words
    extras = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    for named in re.findall(r"\.\[([\w,]+)\]", command):
        assert set(named.split(",")) <= extras.keys()
    match words:
        case ["termkb", *args]:
            with dry_run.stop_after_parsing():
                main(args)
            return
        case ["python" | "python3" | ".venv/bin/python", *args]:
            argv = [sys.executable, dry_run.__file__, *args]
        case ["pipx", *args]:
            argv = [sys.executable, dry_run.__file__, "-m", "pipx", *args]
        case [script, *args] if script.startswith(("scripts/", ".ci/")):
            assert os.access(REPOSITORY_ROOT / script, os.X_OK)
            argv = ["sh", "-n", script]
        # These four refuse a bad option before they print their help.
        case ["pip" | "uv", *_]:
            argv = [sys.executable, "-m", *words, "--help"]
        case ["sudo", "apt" as program, *args] | ["rsync" as program, *args]:
            argv = [require_executable(program), *args, "--help"]
        case _:
            pytest.fail(f"no safe way is known to parse: {command}")
    result = subprocess.run(argv, cwd=REPOSITORY_ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
