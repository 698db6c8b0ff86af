"""The shell hooks, run without the wrapper and compared with the same shells without hooks."""

import os
import re
import shlex
from urllib.parse import unquote

import pytest
from emulated_terminal import EmulatedTerminal
from executables import require_executable

from termkb.terminal.output_parser import parse_local_directory
from termkb.wrapper.shell_integration.launch_arguments import add_shell_hooks

POSIX_FILES = [".bashrc", ".bash_profile", ".profile", ".bash_logout", "other.startup_code"]
ZSH_FILES = [".zshenv", ".zprofile", ".zshrc", ".zlogin"]
SHELLS = [
    "bash",
    "bash -l",
    "bash --norc",
    "bash --login --noprofile",
    "bash --rcfile other.startup_code -i -o vi",
    "zsh",
    "zsh -l",
    "fish",
    "fish4 -l",
]
STATE_COMMANDS = {
    "bash": "shopt -p; set +o; declare -p HISTFILE MAILCHECK PS1 ENV; trap; history",
    "zsh": "setopt; typeset -p ZDOTDIR HISTFILE PS1; history",
    "fish": "functions fish_prompt",
}


@pytest.fixture
def home_directory(tmp_path):
    """A home directory in which each start-up file appends its name to `~/ran`."""
    directory = tmp_path / "user"
    (directory / ".config/fish").mkdir(parents=True)
    (directory / ".local/share/fish/generated_completions").mkdir(parents=True)
    (directory / ".cache/fish/generated_completions").mkdir(parents=True)
    (directory / "zdot").mkdir()
    for name in [*POSIX_FILES, *ZSH_FILES, *(f"zdot/{name}" for name in ZSH_FILES)]:
        (directory / name).write_text(f"echo {name} >>~/ran; typeset kept={name}; PS1='ready> '\n")
    (directory / ".config/fish/config.fish").write_text(
        "echo config >>~/ran; set fish_greeting; function fish_prompt; printf 'ready> '; end\n"
    )
    return directory


def start_shell(command, home_directory, has_hooks=True, **variables):
    """Start `command` with `home_directory` as its HOME and the extra environment `variables`."""
    name, *args = command.split()
    argv = [require_executable(name), *args]
    env = {
        "HOME": str(home_directory),
        "PATH": os.defpath,
        "PS1": "ready> ",
        "TERM": "xterm",
        **variables,
    }
    if has_hooks:
        argv, env = add_shell_hooks(argv, env)
    assignments = [f"{name}={value}" for name, value in env.items()]
    terminal = EmulatedTerminal(
        "env", "-i", "LANG=C.UTF-8", *assignments, *argv, columns=200, cwd=home_directory
    )
    # fish 4 asks for the device attributes and waits for the answer.
    terminal.screen.write_process_input = terminal.child.send
    return terminal


def parse_exit_statuses(terminal):
    return [int(code) for code in re.findall(rb"133;D;(\d+);aid=termkb", terminal.output)]


def enter_line(terminal, line):
    """Enter `line` and wait for the markers of the next prompt."""
    terminal.wait_for(lambda: parse_exit_statuses(terminal))
    prompt_count = len(parse_exit_statuses(terminal))
    terminal.send(line + "\r")
    terminal.wait_for(lambda: terminal.output.count(b"133;A;aid=termkb") > prompt_count)


@pytest.mark.parametrize("command", SHELLS)
def test_markers_report_exit_status_and_directory(command, home_directory):
    directory = home_directory / "a b%20é;\a"
    directory.mkdir()
    with start_shell(command, home_directory) as terminal:
        for line in ["sh -c 'exit 7'", "no-such-program", "cd a*"]:
            enter_line(terminal, line)
        assert parse_exit_statuses(terminal)[1:] == [7, 127, 0]
        url = re.findall(rb"\]7;file://[^/]*([!-~]*)\a\x1b\]133;A;aid", terminal.output)[-1]
        assert unquote(url) == str(directory)


@pytest.mark.parametrize(
    ("command", "variables"),
    [
        *((command, {}) for command in SHELLS),
        ("bash -l", {"ENV": "mine", "HISTFILE": "mine"}),
        ("zsh -l", {"ZDOTDIR": "zdot"}),
    ],
)
def test_hooks_do_not_change_the_shell_state(command, variables, home_directory):
    shell = command.split()[0].rstrip("4")
    status_variables = "$status" if shell == "fish" else "$? $_"
    lines = [
        "sh -c 'exit 3' word",
        f"echo {status_variables} $kept $0 >>ran",
        "env | sort >>ran",
        *(f"{query} >>ran" for query in STATE_COMMANDS[shell].split(";")),
        "exit",
    ]

    def run_session(has_hooks):
        """Return the contents of `~/ran` and of the history files, and delete those files."""
        with start_shell(command, home_directory, has_hooks, **variables) as terminal:
            terminal.wait_for(lambda: b"ready> " in terminal.output)
            terminal.send("\r".join(lines) + "\r")
            terminal.wait_for_exit()
        log = (home_directory / "ran").read_text()
        history_paths = [*home_directory.glob(".*_history"), *home_directory.glob("mine")]
        history_contents = {path.name: path.read_text() for path in history_paths}
        for path in [home_directory / "ran", *history_paths]:
            path.unlink()
        return log, history_contents

    expected = run_session(has_hooks=False)
    assert "\n3" in "\n" + expected[0]
    assert run_session(has_hooks=True) == expected


@pytest.mark.parametrize(
    "startup_code",
    [
        """PROMPT_COMMAND='PS1="was $?> "'""",
        """PROMPT_COMMAND=('true' 'PS1="was $?> "')""",
        """set -u; PS1='was $?> '; alias printf=false local=false""",
        # A common command timer: its trap must first fire for the user's command, not for a hook.
        """trap ': ${first:=$BASH_COMMAND}' DEBUG
        PROMPT_COMMAND='PS1="was $? ${first/#sh*/}> "; PS1=${PS1/ >/>}; unset first'""",
    ],
)
def test_bash_prompt_commands_receive_the_exit_status(startup_code, home_directory):
    (home_directory / ".bashrc").write_text(startup_code)
    with start_shell("bash", home_directory) as terminal:
        enter_line(terminal, "sh -c 'exit 7'")
        terminal.wait_for("was 7> ")
        assert parse_exit_statuses(terminal)[-1] == 7


@pytest.mark.parametrize(
    ("shell", "startup_file", "line"),
    [
        ("bash", ".bashrc", 'eval "$({} init bash)"'),
        ("zsh", ".zshrc", 'eval "$({} init zsh)"'),
        ("fish", ".config/fish/config.fish", "{} init fish | source"),
    ],
)
def test_markers_are_emitted_with_a_prompt_framework(shell, startup_file, line, home_directory):
    (home_directory / startup_file).write_text(
        line.format(shlex.quote(require_executable("starship")))
    )
    (home_directory / ".config/starship.toml").write_text(
        'format = "top\\nwas $status> "\n[status]\ndisabled = false\nformat = "$status"'
    )
    with start_shell(shell, home_directory) as terminal:
        enter_line(terminal, "sh -c 'exit 7'")
        terminal.wait_for("was 7> ")
        assert parse_exit_statuses(terminal)[1:] == [7]


def run_bash_lines(command, home_directory, lines, *, has_hooks, **variables):
    """Run `lines`, and return the text that they append to `~/ran` and the reported statuses."""
    with start_shell(command, home_directory, has_hooks, **variables) as terminal:
        terminal.wait_for(lambda: b"ready> " in terminal.output)
        terminal.send("\r".join([*lines, "exit"]) + "\r")
        terminal.wait_for_exit()
    assert b"bash:" not in terminal.output
    log = (home_directory / "ran").read_text()
    (home_directory / "ran").unlink()
    return log, parse_exit_statuses(terminal)


#: The protocol of bash-preexec: the first prompt installs a DEBUG trap, which takes the first
#: command after the prompt commands for the user's. Hooks such as atuin's join its two arrays.
PREEXEC_FRAMEWORK = """
__bp_install() {
    trap '__bp_run_preexec' DEBUG
    PROMPT_COMMAND=$'__bp_run_precmd\\n__bp_arm'
    __bp_run_precmd; __bp_arm
}
__bp_arm() { is_armed=1; }
__bp_return() { return $1; }
__bp_run_precmd() {
    local status=$? hook
    for hook in "${precmd_functions[@]}"; do __bp_return $status; $hook; done
}
__bp_run_preexec() {
    if [[ -n $is_armed ]]; then is_armed=; echo "start: $BASH_COMMAND" >>~/ran; fi
}
record_end() { echo "end: $?" >>~/ran; }
precmd_functions+=(record_end)
PROMPT_COMMAND=__bp_install
"""


@pytest.mark.parametrize(
    "startup_code",
    [
        PREEXEC_FRAMEWORK,
        """PROMPT_COMMAND='trap "echo \\$BASH_COMMAND >>~/ran; trap - DEBUG" DEBUG'""",
        "export -n PS1; export PROMPT_COMMAND='echo prompt $? >>~/ran'",
        "export -n PS1; readonly PROMPT_COMMAND='echo prompt $? >>~/ran'",
        "export -n PS1; declare -rx PROMPT_COMMAND='echo prompt $? >>~/ran'",
    ],
    ids=["bash-preexec", "late trap", "exported", "read-only", "exported and read-only"],
)
def test_the_bash_hook_is_invisible_to_other_prompt_commands(startup_code, home_directory):
    (home_directory / ".bashrc").write_text(f"PS1='ready> '\n{startup_code}")
    lines = ["sh -c 'exit 7'", "env | sort >>ran"]
    expected_log, _ = run_bash_lines("bash", home_directory, lines, has_hooks=False)
    log, statuses = run_bash_lines("bash", home_directory, lines, has_hooks=True)
    assert (log, statuses[1:]) == (expected_log, [7, 0])


@pytest.mark.parametrize("is_exported_at_startup", [True, False])
def test_a_child_shell_inherits_an_exported_prompt_command(is_exported_at_startup, home_directory):
    """The command sets PS1, so the hook has to be part of PROMPT_COMMAND."""
    export = """export PROMPT_COMMAND='echo was $? >>~/ran; PS1="ready> "'"""
    (home_directory / ".bashrc").write_text(export if is_exported_at_startup else "PS1='ready> '")
    lines = [":" if is_exported_at_startup else export, "bash --norc", "sh -c 'exit 5'", "exit 3"]
    expected_log, _ = run_bash_lines("bash", home_directory, lines, has_hooks=False)
    log, statuses = run_bash_lines("bash", home_directory, lines, has_hooks=True)
    assert "was 5" in log
    assert (log, statuses[-1]) == (expected_log, 3)


def test_a_login_bash_imports_functions_of_any_name(home_directory):
    variables = {"BASH_FUNC_my-func%%": '() { echo "in $FUNCNAME"; }', "BASH_FUNC_f%%": "() { :; }"}
    lines = ["my-func >>ran", "bash -c my-func >>ran", "env | sort >>ran"]
    expected_log, _ = run_bash_lines("bash -l", home_directory, lines, has_hooks=False, **variables)
    log, statuses = run_bash_lines("bash -l", home_directory, lines, has_hooks=True, **variables)
    assert log.count("in my-func") == 2
    assert (log, statuses[1:]) == (expected_log, [0, 0, 0])


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_directory_is_local_whatever_the_host_variables_are(shell, home_directory):
    with start_shell(shell, home_directory, HOST="box", HOSTNAME="box") as terminal:
        enter_line(terminal, "HOST=other HOSTNAME=other")
        url = re.findall(rb"\]7;([!-~]*)\a\x1b\]133;A;aid", terminal.output)[-1]
    assert parse_local_directory(url.decode()) == str(home_directory)


@pytest.mark.parametrize(
    "command",
    [
        "bash -c ls",
        "bash -ic ls",
        "bash x.sh",
        "bash --posix",
        "zsh -f",
        "zsh x",
        "fish -c ls",
        "vi",
    ],
)
def test_unsupported_commands_get_no_hooks(command):
    assert add_shell_hooks(command.split(), {"A": "1"}) == (command.split(), {"A": "1"})


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("bash", "set -aeux"),
        ("zsh", "set -aeux"),
        ("fish", "set fish_trace 1"),
        ("fish4", "set fish_trace 1"),
    ],
)
def test_aliases_are_neither_traced_nor_exported(command, line, home_directory):
    with start_shell(command, home_directory) as terminal:
        enter_line(terminal, line)
        enter_line(terminal, "alias ll='echo quokka'")
        start = len(terminal.output)
        enter_line(terminal, "env")
        enter_line(terminal, "true")
        assert b"quokka" not in terminal.output[start:]
        assert b"_termkb_report" not in terminal.output


@pytest.mark.parametrize("command", ["bash", "zsh", "fish", "fish4"])
def test_names_are_reported_only_when_they_change(command, home_directory):
    with start_shell(command, home_directory) as terminal:
        for _ in range(2):  # the first commands make a shell define some variables
            enter_line(terminal, "true")
        start = len(terminal.output)
        for line in ("true", "export NEW_NAME=1", "export NEW_NAME=2"):
            enter_line(terminal, line)
        assert re.findall(rb"133;S;(\w+);0;", terminal.output[start:]) == [b"variables"]


@pytest.mark.parametrize("command", ["fish", "fish4"])
def test_fish_hook_autoloads_only_saved_aliases(command, home_directory):
    directory = home_directory / ".config/fish/functions"
    directory.mkdir()
    (directory / "other.fish").write_text("touch ~/loaded; function other; end")
    (directory / "saved.fish").write_text("function saved --description 'alias saved=ls -l'\nend")
    with start_shell(command, home_directory) as terminal:
        enter_line(terminal, "_termkb_list_loaded_functions (functions -n) >listed")
        assert b"saved\x1fls -l;aid=termkb" in terminal.output
    assert not (home_directory / "loaded").exists()
    assert "fish_vi_cursor" not in (home_directory / "listed").read_text().split()
