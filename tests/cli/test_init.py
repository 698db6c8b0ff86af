"""`termkb init`: the start-up line in real shells, over ssh and in tmux."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from shutil import which

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from user_home import (
    RC_FILES,
    UserHome,
    type_and_accept_ghost,
    type_and_enter_line,
    type_keys,
    wait_for_empty_prompt,
)

SHELLS = ["bash", "zsh", "fish", "fish4"]
#: Prints the number of nested ptys, one per wrapper, between this script and the test's terminal.
DEPTH_SCRIPT = f"""#!/bin/sh
pid=$$
while [ "$pid" -gt 1 ] && [ "$pid" != {os.getpid()} ]; do
    set -- $(ps -o ppid= -o tty= -p "$pid")
    pid=$1
    echo "$2"
done | grep -v '?' | sort -u | sed 1d | echo wrappers: $(wc -l)
"""


@pytest.fixture
def user(tmp_path):
    return install_startup_lines(UserHome(tmp_path / "user"))


def install_startup_lines(user):
    """Give `user` the `depth` script and the start-up line of each shell, and return `user`."""
    user.write_file("depth", DEPTH_SCRIPT)
    (user.home / "depth").chmod(0o755)
    for shell in RC_FILES:
        user.configure_shell(shell, user.run_termkb("init", shell))
    return user


def assert_wrapper_count(terminal, expected_count):
    wait_for_empty_prompt(terminal)
    type_and_enter_line(terminal, "clear; ./depth")
    terminal.wait_for("wrappers:")
    assert f"wrappers: {expected_count}" in terminal.lines


@pytest.mark.parametrize("shell", SHELLS)
def test_terminal_is_wrapped_once_and_exit_closes_it(shell, user):
    with user.open_terminal(require_executable(shell)) as terminal:
        assert_wrapper_count(terminal, 1)
        type_and_enter_line(terminal, shell.rstrip("4"))
        assert_wrapper_count(terminal, 1)
        type_and_enter_line(terminal, "exit")
        terminal.send("exit 7\r")
        assert terminal.wait_for_exit() == 7


@pytest.mark.parametrize(
    ("shell", "line"),
    [
        ("bash", 'eval "$({} init bash)"'),
        ("zsh", 'eval "$({} init zsh)"'),
        ("fish", "{} init fish | source"),
    ],
)
def test_line_works_when_generated_at_each_startup(shell, line, user):
    user.configure_shell(shell, line.format(shlex.quote(TERMKB)))
    with user.open_terminal(require_executable(shell)) as terminal:
        assert_wrapper_count(terminal, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_shell_with_cleared_environment_is_not_wrapped_again(user):
    user.write_file("su", 'exec env -i HOME="$HOME" TERM=xterm TERMKB_HOME="$TERMKB_HOME" bash')
    with user.open_terminal("bash") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "sh su")
        assert_wrapper_count(terminal, 1)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_line_works_with_strict_options_and_a_grep_alias(shell, user):
    line = user.run_termkb("init", shell)
    user.configure_shell(shell, "set -eu; alias grep='grep --color=always'", line, "set +eu")
    with user.open_terminal(require_executable(shell)) as terminal:
        assert_wrapper_count(terminal, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs util-linux's script")
def test_nested_wrappers_learn_each_line_once(user):
    with user.open_terminal("bash", SHELL=require_executable("bash")) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "script -q /dev/null")
        assert_wrapper_count(terminal, 3)  # script's terminal counts too
        type_and_enter_line(terminal, "exit")
        terminal.send("\x04")
        terminal.wait_for_exit()
    assert sorted(user.read_history()) == ["clear; ./depth", "exit", "script -q /dev/null"]


def test_stale_wrapper_variables_for_a_reused_tty_are_ignored(user):
    stale_command = "export TERMKB_TTY=$(tty) TERMKB_PID=$(sh -c 'echo $$'); exec bash"
    with user.open_terminal("sh", "-c", stale_command) as terminal:
        assert_wrapper_count(terminal, 1)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    "fake_termkb_script", [None, "echo Traceback; echo boom >&2; exit 1", "exit 0"]
)
def test_shell_runs_unwrapped_if_termkb_is_broken_or_missing(shell, fake_termkb_script, user):
    bin_directory = user.home / "bin"
    user.configure_shell(
        shell, user.run_termkb("init", shell).replace(str(Path(TERMKB).parent), str(bin_directory))
    )
    if fake_termkb_script:
        user.write_file("bin/termkb", "#!/bin/sh", fake_termkb_script)
        (bin_directory / "termkb").chmod(0o755)
    with user.open_terminal(require_executable(shell)) as terminal:
        wait_for_empty_prompt(terminal)
        assert terminal.lines[0] == "me$"
        assert_wrapper_count(terminal, 0)


def test_shell_runs_unwrapped_if_a_dependency_is_missing(user):
    user.write_file("broken/platformdirs.py", "raise ImportError('missing')")
    with user.open_terminal("bash", PYTHONPATH=user.home / "broken") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "echo $((6 * 7))")
        assert "42" in terminal.lines


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_interactive_shell_with_a_command_is_not_wrapped(shell, user):
    with user.open_terminal(require_executable(shell), "-i", "-c", "./depth") as terminal:
        assert terminal.wait_for_exit() == 0
        assert terminal.text == "wrappers: 0"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("command", ["bash", "bash -l", "zsh -l", "fish -l"])
def test_wrapped_environment_equals_unwrapped_environment(command, user):
    shell, *args = command.split()
    startup_commands = (
        'test -n "$LOADED" || alias greet="echo hello"; export LOADED=1 LIST="$LIST:x"'
    )
    user.write_file(".profile", ". ~/.bashrc", "export AFTER=profile")
    user.write_file(".zlogin", "export AFTER=zlogin")
    user.write_file("report", "env | grep -v '^TERMKB_[TP]' | sort >environment")

    def capture_environment(*lines):
        user.configure_shell(shell, startup_commands, *lines)
        with user.open_terminal(require_executable(shell), *args) as terminal:
            wait_for_empty_prompt(terminal)
            type_and_enter_line(terminal, "greet; sh report")
            assert "hello" in terminal.lines
            assert_wrapper_count(terminal, len(lines))
        return (user.home / "environment").read_text().splitlines()

    # The start-up files run twice: before the wrapper starts, and inside it.
    assert capture_environment(user.run_termkb("init", shell)) == capture_environment()


def test_a_login_zsh_runs_its_profile_once_and_keeps_its_effects(user):
    user.write_file("functions/lazy", "echo lazy function")
    user.write_file(
        ".zprofile",
        "echo profile >>~/runs",
        "export LIST=$LIST:x; unset REMOVED; path+=(/extra)",
        "private=(a 'b c'); typeset -A map=(k v)",
        "greet() { echo 'hello;' $1 }; alias hi='greet you'; setopt extended_glob; hash -d t=/tmp",
        "fpath+=(~/functions); autoload -Uz lazy; bindkey -v; bindkey '^T' undo; zstyle :a b c",
        "ls() { : }; alias ls='ls -F'",
        "note() { : }; precmd_functions+=(note); umask 027; readonly FIXED=1",
    )
    user.write_file(
        "report",
        "cat runs; env | grep -v '^TERMKB_[TP]' | sort; typeset -p private map FIXED",
        "hi; lazy; setopt; hash -d; bindkey; zstyle -L; umask; print ${precmd_functions:#_termkb*}",
        "rm runs",
    )

    def capture_state(*lines):
        user.configure_shell("zsh", *lines)
        with user.open_terminal(require_executable("zsh"), "-l", REMOVED="1") as terminal:
            wait_for_empty_prompt(terminal)
            type_and_enter_line(terminal, ". ./report >state 2>&1")
            assert_wrapper_count(terminal, len(lines))
        return (user.home / "state").read_text().splitlines()

    state = capture_state(user.run_termkb("init", "zsh"))
    assert state.count("profile") == 1
    assert state == capture_state()


@pytest.mark.parametrize("has_ps", [True, False])
def test_the_shells_arguments_are_kept_without_procfs(has_ps, user):
    patch = "import termkb.system.procfs as procfs; procfs.PROC_ROOT = '/absent'"
    user.write_file("patch/sitecustomize.py", patch)
    variables = {"PYTHONPATH": user.home / "patch"}
    if not has_ps:
        user.write_file("patch/ps", "#!/bin/sh", f'[ "$1" != -ww ] && exec {which("ps")} "$@"')
        (user.home / "patch/ps").chmod(0o755)
        variables["PATH"] = f"{user.home / 'patch'}:{os.defpath}"
    with user.open_terminal("fish", "-i", "-c", "echo x y", **variables) as terminal:
        assert (terminal.wait_for_exit(), terminal.text) == (0, "x y")
    with user.open_terminal("zsh", "-il", **variables) as terminal:
        assert_wrapper_count(terminal, 1)
        type_and_enter_line(terminal, "echo login $options[login]")
        assert "login on" in terminal.lines


def test_scp_rsync_and_remote_commands_are_not_wrapped(sshd, tmp_path):
    user = install_startup_lines(UserHome(sshd.home))
    ssh_argv = [require_executable("ssh"), *sshd.options]
    source = tmp_path / "data"
    source.write_bytes(bytes(range(256)))
    for name, argv in {
        "by-scp": [require_executable("scp"), "-O", *sshd.options],
        "by-rsync": [require_executable("rsync"), "-e", shlex.join(ssh_argv)],
    }.items():
        subprocess.run([*argv, source, f"{sshd.host}:{user.home / name}"], check=True)
        assert (user.home / name).read_bytes() == source.read_bytes()
    cat_result = subprocess.run([*ssh_argv, sshd.host, "cat"], input=b"as is", capture_output=True)
    assert (cat_result.stdout, cat_result.stderr) == (b"as is", b"")
    with user.open_terminal(*sshd.build_ssh_argv(user.home / "depth")) as terminal:
        terminal.wait_for_exit()
        assert terminal.text == "wrappers: 0"


def test_every_tmux_pane_has_suggestions_after_login(sshd):
    user = install_startup_lines(UserHome(sshd.home))
    user.import_lines(*["echo from-history"] * 3)
    user.write_file(".tmux.conf", "set -g status off", "set -g escape-time 0")
    tmux_argv = [require_executable("tmux"), "-L", f"termkb-test-{os.getpid()}"]
    user.write_file("t", shlex.join(tmux_argv))
    try:
        with user.open_terminal(*sshd.build_ssh_argv()) as terminal:
            wait_for_empty_prompt(terminal)
            type_and_accept_ghost(terminal, "echo fr", "om-history")
            terminal.send("\x15")
            wait_for_empty_prompt(terminal)
            type_keys(terminal, "sh t")
            # The previous pane is left with text at its prompt, so an empty prompt is a new pane.
            for new_pane_keys in ["\r", "\x02c", '\x02"']:
                terminal.send(new_pane_keys)
                wait_for_empty_prompt(terminal)
                type_and_accept_ghost(terminal, "echo fr", "om-history")
    finally:
        subprocess.run([*tmux_argv, "kill-server"], env=user.env)


def test_unknown_shell_gives_a_one_line_error():
    result = subprocess.run([TERMKB, "init", "csh"], capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    assert "bash" in result.stderr
