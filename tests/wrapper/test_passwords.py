"""Input at a hidden, masked or labelled prompt, or typed ahead, is neither displayed nor stored.

Each case runs twice: unmodified, and with the guards patched out, when both leaks must appear. The
passphrase matches no secret pattern, so only the wrapper's guards protect it.
"""

import os
import signal
import subprocess

import pytest
from data_directory import find_files_containing
from emulated_terminal import TERMKB
from executables import require_executable
from password_prompts import PROMPTS, build_python_command
from user_home import UserHome, get_text_after_cursor, get_text_before_cursor, wait_for_empty_prompt
from wrapper_support import build_faulty_argv, read_lines_since_seeding, seed_history

from termkb.history.known_prompts import compute_prompt_id

PASSPHRASE_PREFIX, PASSPHRASE_SUFFIX = "zebraf", "ish quokka staple"
DECOY_LINE = "zebrafdecoyword --now"
OTHER_LINES = ["ask", "ls -l", "git status", "echo test", "cd .."] * 8

NESTED_PTY_SCRIPT = "import pty, sys; pty.spawn(sys.argv[1:])"
SLEEP_COMMAND = "sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 600'"


class PasswordScenario:
    """Runs `ask` in a wrapped bash, here or behind ssh, and types the passphrase at it."""

    def __init__(self, directory, is_guarded):
        self.user = UserHome(directory)
        self.is_guarded = is_guarded
        self.user.install_program(DECOY_LINE.split()[0])
        seed_history(self.user, [DECOY_LINE, *OTHER_LINES])

    def start_shell(self, command, sshd=None):
        self.home = sshd.home if sshd else self.user.home
        (self.home / ".bashrc").write_text(f"PS1='me$ '; cd\nask() {{ {command}\n}}\n")
        termkb = [TERMKB] if self.is_guarded else build_faulty_argv("disable_guards")
        program = sshd.build_ssh_argv("bash") if sshd else ["bash"]
        self.terminal = self.user.open_terminal(*termkb, "--profile", "shell", *program, columns=80)
        return self.terminal

    def run_ask_command(self):
        wait_for_empty_prompt(self.terminal)
        self.assert_suggestions_work()
        self.terminal.send("ask")
        wait_for_empty_prompt(self.terminal, "me$ ask")
        self.terminal.send("\r")
        self.terminal.wait_for(lambda: "me$" not in get_text_before_cursor(self.terminal))

    def assert_suggestions_work(self):
        self.terminal.send("echo t")
        self.terminal.wait_for(lambda: get_text_after_cursor(self.terminal) == "est")
        self.terminal.send("\x7f" * 6)
        wait_for_empty_prompt(self.terminal)
        self.terminal.output = b""

    def type_text(self, text):
        for key in text:
            self.terminal.send(key)
            self.terminal.read_output(0.01)

    def type_passphrase_prefix(self):
        self.type_text(PASSPHRASE_PREFIX)
        if self.is_guarded:
            self.terminal.wait_until_idle()
        else:
            self.terminal.wait_for("decoyword")

    def wait_for_sleep(self):
        self.terminal.wait_for((self.home / "pid").exists)

    def interrupt_sleep(self):
        os.kill(int((self.home / "pid").read_text()), signal.SIGPIPE)  # which bash does not report

    def assert_expected_leaks(self):
        """Enter more lines, at which screen words could be suggested, and check for leaks."""
        terminal = self.terminal
        wait_for_empty_prompt(terminal)
        shown = terminal.output
        if self.is_guarded:
            self.assert_suggestions_work()
            terminal.send("echo quo")
            wait_for_empty_prompt(terminal, "me$ echo quo")
            terminal.wait_until_idle()
            assert b"kka" not in terminal.output
            terminal.send("\r")
            wait_for_empty_prompt(terminal)
        terminal.send("exit\r")
        terminal.wait_for_exit()
        stored = [
            name
            for word in ("quokka", "staple")
            for name in find_files_containing(self.user.data, word)
        ]
        leaks = {"drawn": b"decoyword" in shown, "stored": bool(stored)}
        assert leaks == dict.fromkeys(leaks, not self.is_guarded)
        assert not self.is_guarded or read_lines_since_seeding(self.user)[:2] == ["ask", "echo quo"]


@pytest.fixture(params=[True, False], ids=["guarded", "guard off"])
def scenario(request, tmp_path):
    return PasswordScenario(tmp_path / "scenario", is_guarded=request.param)


def run_prompt_scenario(scenario, command, prompt, sshd=None):
    with scenario.start_shell(f"{command}; echo", sshd) as terminal:
        scenario.run_ask_command()
        terminal.wait_for(lambda: get_text_before_cursor(terminal).endswith(prompt))
        scenario.type_passphrase_prefix()
        scenario.type_text(PASSPHRASE_SUFFIX + "\r")
        scenario.assert_expected_leaks()


@pytest.mark.parametrize("name", PROMPTS)
def test_at_a_prompt(scenario, name):
    command, prompt = PROMPTS[name]
    run_prompt_scenario(scenario, command(), prompt)


@pytest.mark.parametrize("name", ["read -se", "fish's read -s", "stars"])
def test_at_a_prompt_that_looks_like_a_trusted_one(scenario, name):
    known = (compute_prompt_id(profile, "> ") for profile in ("shell", "python"))
    scenario.user.write_file("termkb/prompts-v1", *known)
    run_prompt_scenario(scenario, PROMPTS[name][0](), "> ")


def test_read_s_behind_ssh(scenario, sshd):
    run_prompt_scenario(scenario, "read -s -p '> '", "> ", sshd)


def test_an_ssh_keys_passphrase(scenario, tmp_path):
    keygen, key = require_executable("ssh-keygen"), tmp_path / "key"
    subprocess.run(
        [keygen, "-qt", "ed25519", "-a1", "-N", PASSPHRASE_PREFIX + PASSPHRASE_SUFFIX, "-f", key],
        check=True,
    )
    run_prompt_scenario(scenario, f"{keygen} -yf {key}", ": ")


@pytest.mark.parametrize("nested", [False, True], ids=["direct", "nested pty"])
def test_under_a_label(scenario, nested):
    script = "echo Passphrase:; stty -echo; : >pid; read x; stty echo; echo"
    with scenario.start_shell(
        build_python_command(NESTED_PTY_SCRIPT, "sh", "-c", script) if nested else script
    ):
        scenario.run_ask_command()
        scenario.wait_for_sleep()
        scenario.type_passphrase_prefix()
        scenario.type_text(PASSPHRASE_SUFFIX + "\r")
        scenario.assert_expected_leaks()


@pytest.mark.parametrize("transport", ["local", "ssh"])
@pytest.mark.parametrize("output", ["", "45% "])
def test_typed_ahead_of_read_s(scenario, request, transport, output):
    sshd = request.getfixturevalue("sshd") if transport == "ssh" else None
    with scenario.start_shell(f"echo -n '{output}'; {SLEEP_COMMAND}; read -s; echo", sshd):
        scenario.run_ask_command()
        scenario.wait_for_sleep()
        scenario.type_passphrase_prefix()
        scenario.type_text(PASSPHRASE_SUFFIX + "\r")
        scenario.interrupt_sleep()
        scenario.assert_expected_leaks()


@pytest.mark.parametrize(
    "cut", [len(PASSPHRASE_SUFFIX) + 1, 1, len("ish ")], ids=["whole", "mid-word", "between words"]
)
def test_typed_ahead_and_reaching_the_shell(scenario, cut):
    keys = PASSPHRASE_SUFFIX + "\r"
    with scenario.start_shell(SLEEP_COMMAND) as terminal:
        scenario.run_ask_command()
        scenario.wait_for_sleep()
        scenario.type_passphrase_prefix()
        scenario.type_text(keys[:cut])
        scenario.interrupt_sleep()
        if keys[cut:]:
            terminal.wait_for(
                lambda: get_text_before_cursor(terminal).endswith(
                    f"$ {PASSPHRASE_PREFIX}{keys[:cut]}"
                )
            )
        scenario.type_text(keys[cut:])
        terminal.wait_for("not found")
        scenario.assert_expected_leaks()
