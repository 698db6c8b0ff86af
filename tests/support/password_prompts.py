"""Shell commands that ask for a password, each in a different way."""

import shlex
import sys

from executables import require_executable

MASKED_INPUT_SCRIPT = r"""
import os, sys, tty, termios
mode, typed = termios.tcgetattr(0), b""
tty.setraw(0)
os.write(1, b"> ")
while (key := os.read(0, 1)) != b"\r":
    reveal = sys.argv[1] == "last"
    os.write(1, (b"\b*" if typed else b"") + key if reveal else b"*")
    typed += key
termios.tcsetattr(0, termios.TCSANOW, mode)
print()
"""


def build_python_command(code, *args):
    return shlex.join([sys.executable, "-c", code, *args])


#: The command, and the text at the cursor when it waits for the secret.
PROMPTS = {
    "read -s": (lambda: "read -s -p '> '", "> "),
    "read -se": (lambda: "read -se -p '> '", "> "),
    "fish's read -s": (lambda: f"{require_executable('fish')} -c 'read -s -P \"> \" x'", "> "),
    "getpass": (lambda: build_python_command("import getpass; getpass.getpass('> ')"), "> "),
    "stars": (lambda: build_python_command(MASKED_INPUT_SCRIPT, "none"), "> "),
    "stars but for the last": (lambda: build_python_command(MASKED_INPUT_SCRIPT, "last"), "> "),
    "visible and labelled": (lambda: "read -p 'Token: '", "Token: "),
    "labelled like a REPL": (
        lambda: f"{require_executable('fish4')} -c 'read -P \"API token> \" x'",
        "token> ",
    ),
}
