"""`termkb --edit`, around real programs that have no line editor."""

import os
import shlex
import signal
import subprocess
import sys

import pytest
from data_directory import find_files_containing
from editor_input import (
    learn_lines,
    read_learned_lines,
    type_in_chunks,
    wait_for_text_before_cursor,
)
from emulated_terminal import TERMKB, EmulatedTerminal
from executables import require_executable
from tmux import TerminalPair
from user_home import create_program, get_text_before_cursor
from wrapper_support import build_faulty_argv

LEFT, RIGHT, UP = "\x1b[D", "\x1b[C", "\x1b[A"
PASSPHRASE_PREFIX, PASSPHRASE_SUFFIX = "zebraf", "ish quokka staple"
MASKED_INPUT_SCRIPT = """
import os, termios, tty
mode = termios.tcgetattr(0)
tty.setraw(0)
os.write(1, b"> ")
while os.read(0, 1) != b"\\r":
    os.write(1, b"*")
termios.tcsetattr(0, termios.TCSANOW, mode)
"""


def build_python_command(code):
    return shlex.join([sys.executable, "-c", code])


def start_with_editor(*argv, termkb=(TERMKB,), **options):
    return EmulatedTerminal(
        *termkb, "--edit", "--profile", "shell", *argv, env={"PS1": "$ "}, **options
    )


def wait_for_editor(terminal, prompt="$ "):
    """Wait for bracketed paste mode, which only the editor enables in these tests."""

    def is_editing():
        on, off = (terminal.output.rfind(b"\x1b[?2004" + end) for end in (b"h", b"l"))
        return on > off and get_text_before_cursor(terminal) == prompt

    terminal.wait_for(is_editing)


def test_dash_gets_cursor_keys_history_search_and_suggestions():
    learn_lines("shell", *["echo marmalade sandwich"] * 3)
    with start_with_editor(require_executable("dash")) as terminal:
        for keys, output in [
            (f"echo ac{LEFT}b\r", "abc"),
            (f"{UP}d\r", "abcd"),
            ("\x12marmlade\x05s\r", "marmalade sandwichs"),
        ]:
            wait_for_editor(terminal)
            terminal.wait_for("↓")
            terminal.send(keys)
            terminal.wait_for(lambda output=output: output in terminal.lines)
        wait_for_editor(terminal)
        type_in_chunks(terminal, "echo marm")
        terminal.wait_for(lambda: "marmalade" in terminal.lines[terminal.screen.cursor.y])
        terminal.send(RIGHT)
        terminal.wait_for(lambda: "marmalade" in get_text_before_cursor(terminal))
        terminal.send("\x15exit 7\r")
        assert terminal.wait_for_exit() == 7
    assert read_learned_lines("shell")[3:6] == ["echo abc", "echo abcd", "echo marmalade sandwichs"]


@pytest.mark.parametrize("command", ["less -FX note", "less -E note", "vim -u NONE +q", "clear"])
def test_the_editor_is_back_after_a_program_that_used_the_whole_screen(tmp_path, command):
    require_executable(command.split()[0])
    (tmp_path / "note").write_text("short\n")
    with start_with_editor(require_executable("dash"), cwd=tmp_path) as terminal:
        wait_for_editor(terminal)
        terminal.send(f"PS1='next> '; HOME=. {command}\r")
        wait_for_editor(terminal, "next> ")


def test_the_keypad_spells_a_command():
    with start_with_editor("--keypad", require_executable("dash")) as terminal:
        wait_for_editor(terminal)
        terminal.send("44807828870")
        terminal.wait_for(lambda: get_text_before_cursor(terminal) == "$ git status ")


def test_the_final_screen_equals_that_of_the_bare_program(tmp_path):
    env = {"PS1": "\x1b[32m" + "long " * 10 + "\x1b[m$ "}
    options = {"prepare": lambda *_, **__: None, "wrapper": (TERMKB, "--edit"), "env": env}
    with TerminalPair(tmp_path, [require_executable("dash")], "$ ", **options) as pair:
        pair.wait_for_strip()
        pair.enter_line("echo " + "wrapped " * 8 + "end")
        pair.enter_line("seq 12")
        pair.enter_line("printf 'Name: '; read x", prompt=": ")
        pair.enter_line("Åsa")
        pair.exit_and_compare()


def test_a_program_that_polls_is_edited_and_its_output_preserves_the_line(tmp_path):
    os.mkfifo(tmp_path / "peer")
    chat = """
import os, select
peer = os.open("peer", os.O_RDWR)
while True:
    for fd in select.select([0, peer], [], [])[0]:
        print("got", os.read(fd, 100).decode().strip(), flush=True)
"""
    with start_with_editor(sys.executable, "-c", chat, cwd=tmp_path) as terminal:
        wait_for_editor(terminal, "")
        type_in_chunks(terminal, "ac")
        (tmp_path / "peer").write_text("news\n")
        terminal.wait_for("got news")
        wait_for_editor(terminal, "ac")
        terminal.send(f"{LEFT}b\r")
        terminal.wait_for("got abc")
        assert terminal.lines[:3] == ["got news", "abc", "got abc"]
        terminal.send("\x03")
        assert terminal.wait_for_exit() == -signal.SIGINT


def test_a_long_paste_arrives_whole():
    with start_with_editor("sh", "-c", 'read -r x; echo "length ${#x}"') as terminal:
        wait_for_editor(terminal, "")
        terminal.send("\x1b[200~" + "x\x15" * 2500 + "\x1b[201~\r")
        terminal.wait_for("length 5000")


def test_without_proc_the_prompt_decides():
    with start_with_editor(
        require_executable("dash"), termkb=build_faulty_argv("hide_procfs")
    ) as terminal:
        wait_for_editor(terminal)
        terminal.send(f"echo ac{LEFT}b\x05; read x\r")
        terminal.wait_for(lambda: "abc" in terminal.lines)
        terminal.send(f"unseen{LEFT}")
        terminal.wait_for("unseen^[[D")


SLEEP_COMMAND = "sh -c 'echo $$ >pid; printf \"$0\"; exec sleep 600'"
#: The command that reads the passphrase, and the text before the cursor while it does.
SECRET_PROMPTS = {
    "read -s": ("read -s -p '> '", "> "),
    "read -se": ("read -se -p '> '", "> "),
    "getpass": (build_python_command("import getpass; getpass.getpass('> ')"), "> "),
    "stars": (build_python_command(MASKED_INPUT_SCRIPT), "> "),
    "labelled": ("read -p 'Token: '", "Token: "),
    "labelled above": ("echo Passphrase:; read", ""),
    "nested pty": (
        build_python_command("import pty; pty.spawn(['bash', '-c', 'read -sp \"> \"'])"), "> "
    ),
    "typed ahead": (f"{SLEEP_COMMAND} '> '; read -s", "> "),
    "typed ahead in poll": (
        build_python_command(
            "import os, select; print(os.getpid(), file=open('pid', 'w'), flush=True);"
            "os.write(1, b'> '); select.select([os.pipe()[0]], [], [])"
        ) + " 2>&-; read -s",
        "> ",
    ),
    "typed ahead, then read": (f"{SLEEP_COMMAND} '> '; read", "> "),
}  # fmt: skip


def type_passphrase(terminal, directory, prompt, interrupt_index=None):
    terminal.wait_for(
        lambda: (
            terminal.text and (get_text_before_cursor(terminal) or "\n").endswith(prompt or "\n")
        )
    )
    for count, key in enumerate(PASSPHRASE_PREFIX + PASSPHRASE_SUFFIX + "\r"):
        if count == interrupt_index and (pid := directory / "pid").exists():
            os.kill(
                int(pid.read_text()), signal.SIGINT if "poll" in directory.name else signal.SIGPIPE
            )
        terminal.send(key)
        terminal.read_output(0.3 if count == len(PASSPHRASE_PREFIX) - 1 else 0.005)


@pytest.fixture
def decoy_line(tmp_path, monkeypatch):
    """Learn a valid line that starts with `PASSPHRASE_PREFIX`, and so is suggested for it."""
    search_path = create_program(tmp_path / "programs", "zebrafinch", os.environ["PATH"])
    monkeypatch.setenv("PATH", search_path)
    learn_lines("shell", *["zebrafinch decoyword"] * 3)


@pytest.mark.usefixtures("decoy_line")
@pytest.mark.parametrize("name", SECRET_PROMPTS)
def test_a_secret_is_neither_completed_nor_stored(name, tmp_path, home):
    command, prompt = SECRET_PROMPTS[name]
    (directory := tmp_path / name).mkdir()
    with start_with_editor("bash", "-c", command + "; echo; echo done", cwd=directory) as terminal:
        type_passphrase(
            terminal, directory, prompt, interrupt_index=3 if "then read" in name else 20
        )
        terminal.wait_for("done")
        terminal.wait_for_exit()
    assert b"decoyword" not in terminal.output and not find_files_containing(home, "quokka")
    assert b"\x1b[?2004h" not in terminal.output or name == "read -se"


@pytest.mark.parametrize("case", ["fish", "key passphrase", "ssh", "typed ahead behind ssh"])
def test_a_secret_that_another_program_asks_for(case, request, tmp_path, home):
    prompt = "> "
    if case == "fish":
        argv = [require_executable("fish"), "--no-config", "-c", "read -s -P '> ' x"]
    elif case == "key passphrase":
        keygen, key, prompt = require_executable("ssh-keygen"), tmp_path / "key", ": "
        subprocess.run(
            [keygen, "-qted25519", "-a1", "-N", PASSPHRASE_PREFIX + PASSPHRASE_SUFFIX, "-f", key],
            check=True,
        )
        argv = [keygen, "-yf", key]
    else:
        busy = f"cd {tmp_path}; {SLEEP_COMMAND} '> '; read -s"
        script = "read -sp '> '" if case == "ssh" else busy
        argv = request.getfixturevalue("sshd").build_ssh_argv("bash", "-c", script)
    with start_with_editor(*argv, columns=200) as terminal:
        type_passphrase(terminal, tmp_path, prompt, interrupt_index=20)
        terminal.wait_for_exit()
    assert "↓".encode() not in terminal.output and not find_files_containing(home, "quokka")


@pytest.mark.parametrize("cut", [24, 7, 10], ids=["whole", "mid-word", "between words"])
def test_keys_typed_ahead_that_reach_the_shell_are_not_learned_or_suggested(cut, tmp_path, home):
    keys = PASSPHRASE_PREFIX + PASSPHRASE_SUFFIX + "\r"
    with start_with_editor(require_executable("dash"), cwd=tmp_path, columns=80) as terminal:
        wait_for_editor(terminal)
        terminal.send(f"{SLEEP_COMMAND} 'busy '\r")
        terminal.wait_for(lambda: get_text_before_cursor(terminal) == "busy ")
        terminal.send(keys[:cut])
        terminal.wait_for(f"busy {keys[:cut].strip()}")
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGPIPE)
        terminal.wait_for(lambda: terminal.text.count("$ ") > 2 or terminal.text.endswith("$"))
        terminal.send(keys[cut:])
        terminal.wait_for("not found")
        wait_for_editor(terminal)
        terminal.output = b""
        type_in_chunks(terminal, "echo quo")
        while terminal.read_output(0.3):  # the time for a wrong suggestion to be drawn
            pass
        terminal.send("\x15exit\r")
        terminal.wait_for_exit()
    assert b"kka" not in terminal.output and not find_files_containing(home, "quokka")


def test_disabling_echo_without_output_ends_editing(tmp_path, home):
    code = """
import os, signal, termios
def disable_echo(*_):
    mode = termios.tcgetattr(0)
    mode[3] &= ~termios.ECHO
    termios.tcsetattr(0, termios.TCSANOW, mode)
    open("hidden", "w")
signal.signal(signal.SIGUSR1, disable_echo)
print(os.getpid(), file=open("self", "w"), flush=True)
os.write(1, b"> ")
print("read", len(os.read(0, 100)))
"""
    with start_with_editor(sys.executable, "-c", code, cwd=tmp_path) as terminal:
        wait_for_editor(terminal, "> ")
        os.kill(int((tmp_path / "self").read_text()), signal.SIGUSR1)
        terminal.wait_for((tmp_path / "hidden").exists)
        terminal.send(PASSPHRASE_PREFIX + PASSPHRASE_SUFFIX + "\r")
        terminal.wait_for(f"read {len(PASSPHRASE_PREFIX + PASSPHRASE_SUFFIX) + 1}")
        terminal.wait_for_exit()
    assert b"zebra" not in terminal.output and not find_files_containing(home, "quokka")


@pytest.mark.usefixtures("decoy_line")
@pytest.mark.parametrize("name", ["read -s", "labelled", "typed ahead"])
def test_with_the_guard_off_the_same_secret_leaks(name, tmp_path, home):
    command, prompt = SECRET_PROMPTS[name]
    termkb = build_faulty_argv("disable_edit_guards")
    with start_with_editor("bash", "-c", command, termkb=termkb, cwd=tmp_path) as terminal:
        wait_for_editor(terminal, prompt)
        terminal.send(PASSPHRASE_PREFIX)
        terminal.wait_for("decoyword")
        terminal.send(PASSPHRASE_SUFFIX)
        wait_for_text_before_cursor(terminal, "staple")
        terminal.send("\r")
        terminal.wait_for(lambda: find_files_containing(home, "quokka"))
