"""Profile resolution from the foreground process and the prompt."""

import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termkb.profiles import is_remote_command, resolve_profile


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("-bash", "shell"),
        ("/bin/bash --rcfile my.rc -o vi", "shell"),
        ("bash --posix -l", "shell"),
        ("sh -c 'exec bash'", "shell"),
        ("fish --init-command 'source x'", "shell"),
        ("/usr/bin/python3.13", "python"),
        ("python3.13t -X dev -q", "python"),
        ("python -i tool.py", "python"),
        ("python -m IPython", "python"),
        ("/venv/bin/python3 /venv/bin/ipython3", "python"),
        ("/venv/bin/python3 /venv/bin/litecli x.db", "sql"),
        ("uv run --with rich python", "python"),
        ("sqlite3 x.db", "sql"),
        ("sudo -u postgres psql shop", "sql"),
        ("perl /usr/bin/psql shop", "sql"),
        ("env -u A B=1 nice -n 5 mysql", "sql"),
        ("cat", "prose"),
        ("nodejs", "node"),
        ("gdb -q a.out", "gdb"),
        ("bash ./install.sh", "install"),
        ("python3 Chat.py", "chat"),
        ("'./My Tool'", "my_tool"),
        ("ssh host", "shell"),
        ("sudo -i", "shell"),
    ],
)
def test_program_determines_the_profile(command, expected):
    assert resolve_profile(shlex.split(command)) == expected


@pytest.mark.parametrize("argv", [["ssh", "host"], ["sudo", "docker", "exec", "-it", "db"], []])
@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("me@host:~$ ", "shell"),
        ("root@db-1:/srv/a-# ", "shell"),
        ("bash-5.2# ", "shell"),
        ("❯ ", "shell"),
        (">>> ", "python"),
        ("In [12]: ", "python"),
        ("(Pdb) ", "python"),
        ("sqlite> ", "sql"),
        ("shop=# ", "sql"),
        ("shop=*> ", "sql"),
        ("shop-> ", "sql"),
        ("MariaDB [shop]> ", "sql"),
        ("(gdb) ", "gdb"),
        ("... ", "previous"),
        ("   ...> ", "previous"),
        ("    -> ", "previous"),
        ("> ", "previous"),
    ],
)
def test_prompt_determines_the_profile_of_a_remote_or_unknown_program(argv, prompt, expected):
    assert resolve_profile(argv, prompt, previous="previous") == expected


def test_a_local_program_keeps_its_profile_at_any_prompt():
    assert resolve_profile(["bash"], ">>> ") == "shell"
    assert resolve_profile(["gnuplot"], ">>> ") == "gnuplot"


@pytest.mark.parametrize("prompt", [">>> ", "... ", "In [1]: ", "   ...: ", "(Pdb) "])
def test_a_script_that_opens_a_repl_is_python(prompt):
    assert resolve_profile(["python", "manage.py", "shell"], prompt) == "python"


def test_longest_configured_prompt_has_precedence():
    prompts = {"You: ": "prose", "SQL You:": "sql", "": "nothing"}
    assert resolve_profile(["python"], "[12:01] You: ", prompts) == "prose"
    assert resolve_profile(["ssh"], "SQL You: ", prompts) == "sql"
    assert resolve_profile(["python"], ">>> ", prompts) == "python"


def test_remote_commands_are_detected():
    remote_commands = ["ssh h", "perl /usr/bin/mosh h", "sudo kubectl exec x", "sudo -i", "su -"]
    assert all(is_remote_command(command.split()) for command in remote_commands)
    assert not any(
        is_remote_command(command.split()) for command in ["bash", "sudo psql", "sshd", ""]
    )


@given(st.lists(st.text(), max_size=4), st.text())
def test_every_profile_is_a_safe_file_name(argv, prompt):
    assert re.fullmatch(r"\w[\w.+-]*|\+[\w.+-]*", resolve_profile(argv, prompt))
