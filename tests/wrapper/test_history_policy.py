"""A line that a shell excludes from its history is not learned."""

import random
import subprocess

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from user_home import type_and_enter_line, wait_for_empty_prompt
from wrapper_support import read_lines_since_seeding

from termkb.wrapper.shell_integration.histignore import matches_histignore

ZSH_HISTORY = "HISTFILE=~/.zsh_history; SAVEHIST=100"
FISH_FILTER = "function fish_should_add_to_history; not string match -q '*deploy*' $argv; end"


def run_session(user, command, startup_code, lines):
    """Enter `lines`, and return those of the learned lines that start with `echo`."""
    shell, *args = command.split()
    user.configure_shell(shell.rstrip("4"), startup_code)
    with user.open_terminal(
        TERMKB, require_executable(shell), *args, columns=100, rows=40
    ) as terminal:
        wait_for_empty_prompt(terminal)
        for line in lines:
            terminal.wait_until_idle()
            type_and_enter_line(terminal, line)
        terminal.send("\x04")
        terminal.wait_for_exit()
    return [line for line in read_lines_since_seeding(user) if line.startswith("echo")]


@pytest.mark.parametrize(
    ("command", "startup_code", "disable_line", "enable_line"),
    [
        ("bash", "set -u", "set +o history", "set -o history"),
        ("bash", "", "unset HISTFILE", "HISTFILE=~/h"),
        ("bash", "HISTSIZE=0", "", "HISTSIZE=9 HISTFILESIZE=9"),
        ("bash", "HISTIGNORE='&:*deploy*'; HISTCONTROL=ignoredups", "", ""),
        ("bash", "shopt -s extglob", "HISTIGNORE='echo @(deploy|x)*'", ""),
        ("bash", "", "fish --private", "exit"),
        ("bash", "", "HISTIGNORE=*deploy* bash", "exit"),
        ("bash", "", "bash +o history", "exit"),
        ("bash", "", "HISTFILE=/dev/null bash", "exit"),
        ("zsh", ZSH_HISTORY, "unset HISTFILE", "HISTFILE=~/h"),
        ("zsh", f"{ZSH_HISTORY}; unset HISTFILE", "", "HISTFILE=~/h"),
        ("zsh", "set -u", "fc -p", "fc -P"),
        ("zsh", "HISTORY_IGNORE='(ls|*deploy*)'; setopt hist_ignore_dups", "", ""),
        ("zsh", "zshaddhistory() { [[ $1 != *deploy* ]] }", "", ""),
        ("fish --private", "", "", "set -e fish_private_mode fish_history"),
        ("fish4", "", "set fish_history ''", "set -e fish_history"),
        ("fish4", FISH_FILTER, "", ""),
    ],
)
def test_an_excluded_line_is_not_learned(
    seeded_user, command, startup_code, disable_line, enable_line
):
    lines = [disable_line, "echo deploy now", enable_line, "echo kept", "echo kept"]
    assert run_session(seeded_user, command, startup_code, filter(None, lines)) == ["echo kept"] * 2


def test_doctor_reports_the_history_setting(seeded_user):
    seeded_user.configure_shell("bash", "unset HISTFILE")
    (seeded_user.home / "termkb-link").symlink_to(TERMKB)
    with seeded_user.open_terminal(TERMKB, "bash", columns=120, rows=50) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "./termkb-link doctor --no-keys")
        terminal.wait_for("not learned: the shell's HISTFILE is unset")


def test_histignore_matches_as_bash_does():
    generator = random.Random(1)
    atoms = "a b * ? \\* [ab] [!a] [a-c] [[:space:]] @(a|bb) +(a|b) *(ab) ?(c) !(a|b)".split()  # noqa: SIM905
    cases = [
        (
            "".join(generator.choices(atoms, k=generator.randint(1, 3))),
            "".join(generator.choices("aabbc *", k=generator.randint(1, 4))),
        )
        for _ in range(1000)
    ]
    # bash itself mismatches an extglob group that directly follows a wildcard.
    cases = [case for case in cases if "(" not in case[0].partition("*")[2].removeprefix("(")]
    script = "while (($#)); do [[ $2 == $1 ]]; echo $?; shift 2; done"
    argv = [
        require_executable("bash"),
        "-c",
        script,
        "bash",
        *(part for case in cases for part in case),
    ]
    statuses = subprocess.run(argv, capture_output=True, text=True, check=True).stdout.split()
    for (pattern, line), status in zip(cases, statuses, strict=True):
        is_match = matches_histignore(line, f"zz:{pattern}", extglob=True)
        assert is_match == (status == "0"), (pattern, line)
