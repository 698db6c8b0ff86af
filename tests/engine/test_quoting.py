"""Accepting a suggestion never turns a name into shell syntax. Real shells are the oracle."""

import random
import re
import shlex
import subprocess

import pytest
from executables import require_executable

from termkb.engine.prompt_context import PromptContext

#: Each shell, with the options that skip its start-up files.
SHELLS = [("bash", "--norc"), ("zsh", "-f"), ("fish", "--no-config"), ("fish4", "--no-config")]
#: `mark` is a program that records that it ran.
SYNTAX_FRAGMENTS = [
    *(";mark ", "&mark ", "|mark ", "&&mark ", "$(mark)", "`mark`", "(mark)", ">mark", "<(mark)"),
    *("';mark;'", '";mark;"', "\\", "\\';mark;", " b", "*", "{a,b}", "$HOME", "!!", " #", "'", '"'),
    *("=", "~", "é", "%", "[a]", "^", "?"),
]


def generate_names(generator, count):
    """Return names with shell syntax. Each has a unique stem, which the test types."""
    stems = [f"zq{first}{second}" for first in "abcd" for second in "efgh"][:count]
    return [stem + "".join(generator.choices(SYNTAX_FRAGMENTS, k=2)) + "x" for stem in stems]


def quote_for_all_shells(generator, name):
    """Return `name` as a user may have typed it."""
    styles = ["".join(character if character.isalnum() else f"\\{character}" for character in name)]
    if "\\" not in name:
        styles.append(shlex.quote(name))
    if not set(name) & set('"$`\\!'):
        styles.append(f'"{name}"')
    return generator.choice(styles)


def collect_accepted_lines(session, text):
    """Return the lines that accepting one suggestion, or two in a row, makes of `text`."""
    engine = session.engine
    lines = {suggestion.apply(text) for suggestion in engine.list_candidates(text, 20)}
    lines.add(text + engine.continuation(text))
    incomplete_lines = [line for line in sorted(lines) if not line.endswith((" ", "x", "x'", 'x"'))]
    return lines | {line + engine.continuation(line) for line in incomplete_lines[::3]}


def run_lines(shell, lines, directory):
    """Run each line, with an open quote closed. Return their arguments, and whether `mark` ran."""
    programs = directory / "programs"
    programs.mkdir(exist_ok=True)
    scripts = {
        "show": 'for word; do printf "%s\\0" "$word"; done',
        "mark": f"echo ran >> {directory}/marks",
    }
    for name, body in scripts.items():
        (programs / name).write_text(f"#!/bin/sh\n{body}\n")
        (programs / name).chmod(0o755)
    # The shell itself decides which quote is open: the other suffixes are syntax errors.
    if shell[0].startswith("fish"):
        loop = "while read -l line; eval $line; or eval $line\\'; or eval $line\\\"; echo; end"
    else:
        attempts = " || ".join(f'(eval "$line"{suffix})' for suffix in ("", "\\'", '\\"'))
        loop = f"while IFS= read -r line; do {attempts}; echo; done"
    output = subprocess.run(
        [require_executable(shell[0]), shell[1], "-c", loop],
        input="".join(f"{line}\n" for line in lines),
        env={"PATH": str(programs), "HOME": str(directory), "LANG": "C.UTF-8"},
        capture_output=True,
        text=True,
    ).stdout
    arguments = [row.split("\0")[:-1] for row in output.split("\n")[:-1]]
    return dict(zip(lines, arguments, strict=True)), (directory / "marks").exists()


@pytest.mark.parametrize("shell", SHELLS, ids=lambda shell: shell[0])
@pytest.mark.parametrize("source", ["files", "history", "files and history", "screen"])
def test_a_name_with_metacharacters_stays_one_literal_word(
    session, working_directory, tmp_path, shell, source
):
    generator = random.Random(f"{shell[0]} {source}")
    names = generate_names(generator, 6)
    user = session(weights={"rank.bundle": 0, "rank.english": 0, "rank.typing": 0})
    for name in names:
        if "files" in source:
            (working_directory / name).touch()
        if "history" in source:
            user.learn_lines(f"show {quote_for_all_shells(generator, name)}")
    if source == "screen":
        user.engine.set_prompt_context(PromptContext(str(working_directory), "\n".join(names)))
    texts = [f"show {quote}{name[:4]}" for name in names for quote in ("", "'", '"')]
    lines = {line for text in texts for line in collect_accepted_lines(user, text)}

    arguments_by_line, has_mark_run = run_lines(shell, sorted(lines), tmp_path)

    assert not has_mark_run
    assert not {line: words for line, words in arguments_by_line.items() if len(words) != 1}
    completed_names = {words[0].rstrip() for words in arguments_by_line.values()}
    assert not [name for name in completed_names if str(tmp_path) in name]
    assert source == "screen" or set(names) <= completed_names


def test_an_earlier_quoted_use_is_not_suggested_unquoted(shell, working_directory):
    (working_directory / "report;id x.txt").touch()
    shell.learn_lines("cat 'report;id x.txt'", cwd=working_directory)
    lines = shell.get_all_lines("cat re")
    assert "cat report\\;id\\ x.txt" in lines
    assert not [line for line in lines if "report;" in line]


@pytest.mark.parametrize(
    "text",
    [
        *("ssh host cat ", "eval cat ", "sudo watch -n 1 cat ", "bash -c 'cat ", 'su -c "cat '),
        *("scp host:", "echo `cat ", "ls # ", "echo $'", "echo 'a\\' ", "alias r='cat "),
    ],
)
def test_no_special_character_is_suggested_where_it_is_parsed_again(shell, working_directory, text):
    (working_directory / "zqreport;id").touch()
    shell.learn_lines(
        "cat 'zqreport;id'", "cat zqreport\\;id", 'cat "zqreport;id"', cwd=working_directory
    )
    assert "cat zqreport\\;id" in shell.get_all_lines("cat zqr")
    lines = [*shell.get_all_lines(text), *shell.get_all_lines(f"{text}zqr")]
    assert not [line for line in lines if ";" in line]


def test_a_remote_command_is_suggested_again_for_another_host(shell):
    shell.learn_lines(*['ssh alpha "uptime; df -h"'] * 3)
    assert 'ssh beta "uptime; df -h"' in shell.get_all_lines('ssh beta "upt')


@pytest.mark.parametrize("name", ["z;mark", "z$(mark)", "z b", "z's"])
def test_a_name_substituted_by_analogy_is_quoted(shell, name):
    shell.learn_lines("vim one.c", "gcc one.c -o one", f"vim {shlex.quote(f'{name}.c')}")
    escaped = re.sub(r"\W", r"\\\g<0>", name)
    lines = shell.get_all_lines("gcc ")
    assert f"gcc {escaped}.c -o {escaped}" in lines
    assert not [line for line in lines if name[:2] in line]


def test_a_branch_with_metacharacters_is_quoted(shell, working_directory):
    git = [require_executable("git"), "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for arguments in ("init", "commit --allow-empty -m a", "branch zq$(id);id"):
        subprocess.run(
            [*git, *arguments.split()], cwd=working_directory, check=True, capture_output=True
        )
    assert "git switch zq\\$\\(id\\)\\;id" in shell.get_all_lines("git switch zq")


@pytest.mark.parametrize(
    ("profile", "line", "text"),
    [
        ("sql", "insert into t values ('zqabcd; vacuum')", "select zq"),
        ("python", "f('zqabcd; g()')", "zq"),
    ],
)
def test_the_text_of_a_string_literal_does_not_become_code(session, profile, line, text):
    user = session(profile)
    user.learn_lines(line, line)
    lines = user.get_all_lines(text)
    assert f"{text}abcd" in lines
    assert not [suggested for suggested in lines if ";" in suggested]


@pytest.mark.parametrize("text", ["doas zorbl", "env A=1 zorbl", "sudo -u bob zorbl"])
def test_programs_are_suggested_after_any_launcher(shell, working_directory, monkeypatch, text):
    (working_directory / "bin").mkdir()
    (working_directory / "bin" / "zorblatt").touch(0o755)
    monkeypatch.setenv("PATH", str(working_directory / "bin"))
    assert f"{text}att" in shell.get_all_lines(text)


def test_an_apostrophe_in_double_quotes_does_not_stop_corrections(shell):
    shell.learn_lines(*["make && git status"] * 3)
    assert 'echo "it\'s" && git status' in shell.get_suggested_lines('echo "it\'s" && gti status')


def test_a_quote_before_the_window_of_a_long_line_is_tracked(shell):
    shell.learn_lines(*["echo 'zqabcd;id'"] * 3)
    text = "echo '" + "word " * 200 + "end' zq"
    lines = shell.get_all_lines(text)
    assert f"{text}abcd" in lines
    assert not [line for line in lines if ";" in line]
