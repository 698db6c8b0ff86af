"""Secret detection by structure, lines that a program rejected, and secrets on the screen."""

import subprocess
from pathlib import Path
from shutil import which

import pytest
from data_directory import (
    find_files_containing,
    load_history_lines,
    open_history,
    record_lines,
)

from termkb import Engine
from termkb.engine.command.sources.screen_words import ScreenWords
from termkb.engine.command.token_cursor import TokenCursor
from termkb.history.privacy.privacy_filter import PrivacyFilter, has_secret
from termkb.profiles import resolve_profile
from termkb.wrapper.tracking.error_messages import infer_exit_status

PASSPHRASE = "correct horse battery staple"
KEY_DASHES = "-" * 5


def is_stored(line, profile="shell", exit_code=None):
    return (
        PrivacyFilter([]).find_rejection_reason(line, profile, exit_code, lambda _: False) is None
    )


def get_screen_suggestions(screen, text):
    return set(ScreenWords(screen).get_candidates(TokenCursor.from_text(text)))


def test_secrets_are_detected_by_structure():
    lines = Path(__file__).with_name("secret_lines.txt").read_text().splitlines()
    assert [line for line in lines if not has_secret(line)] == []


def test_references_and_ordinary_identifiers_are_not_secrets():
    lines = [
        "kubectl get secret my-app-v2 -n prod",
        "kubectl logs web-7d9f8b6c5d-x7k2p",
        "kubectl create secret generic db --from-file=./password.txt",
        "docker login -u deploy1 registry.example.com",
        "docker run -u 1000 -p 8080:80 -w /app nginx",
        "vault login -method=oidc",
        "gh auth login",
        "gh secret list",
        "git commit -m 'Add password reset page'",
        "git checkout -b fix/token-refresh",
        "git checkout -b JIRA-1234-AddOAuth2Login",
        "mkdir -p Project2024",
        "mpv https://youtu.be/dQw4w9WgXcQ",
        "cd /tmp/tmp.Xk3Lq9Zw2B",
        "ssh-keygen -t ed25519 -C bob@example.com",
        "mysql -uapp -p shop",
        "htpasswd -c .htpasswd bob",
        "cat key.txt | docker login --password-stdin",
        "echo $TOKEN | gh auth login --with-token",
        "export TOKEN_FILE=token.txt TOKENIZERS_PARALLELISM=false BYPASS=cache",
        "export SSH_AUTH_SOCK=/run/agent",
        "pass show email/work",
        "pip install secretstorage passlib",
        "password = getpass('Password: ')",
        "token = os.environ['TOKEN']",
        "tokens = tokenizer('hello world')",
        "word_tokenize('hello world')",
        "df[['password', 'email']]",
        "d = {'key': 'value'}",
        "user.set_password(new_password)",
        "model = AutoModel.from_pretrained('Qwen/Qwen2.5-7B-Instruct')",
        "from transformers import GPT2LMHeadModel, Wav2Vec2ForCTC",
        "tokenizer.pad_token = '[PAD]'",
        "password varchar(80) not null,",
        "select id, password from users where name = 'bob';",
    ]
    assert [line for line in lines if has_secret(line)] == []


@pytest.mark.parametrize(
    ("profile", "argv"),
    [
        *[("shell", [shell, "-s"]) for shell in ("bash", "zsh", "dash")],
        ("shell", ["fish", "--no-config"]),
        ("python", ["python3", "-i"]),
        ("node", ["node", "-i"]),
        ("sql", ["sqlite3", "-interactive"]),
        ("gdb", ["gdb", "-q", "-nx"]),
    ],
)
@pytest.mark.parametrize("line", [PASSPHRASE, "PyLate9Pw", "swordfish"])
def test_a_line_that_a_real_program_rejects_is_not_stored(profile, argv, line):
    if not which(argv[0]):
        pytest.skip(f"{argv[0]} is not installed")
    line += ";" * (profile == "sql")
    output = subprocess.run(
        argv, input=f"{line}\n", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ).stdout
    # Without a terminal, no echoed newline follows a prompt.
    for prompt in ("(gdb) ", "sqlite> ", "> "):
        output = output.replace(prompt, "\n")
    exit_code = infer_exit_status(profile, output)
    assert exit_code
    assert not is_stored(line, profile, exit_code)


@pytest.mark.parametrize(
    ("profile", "output"),
    [
        ("shell", "  ·    ╰── Command `correct` not found"),
        ("shell", "Command 'correct' not found, did you mean:"),
        ("shell", "correct: Command not found."),
        ("sql", 'ERROR:  syntax error at or near "correct"'),
        ("sql", "ERROR 1064 (42000): You have an error in your SQL syntax"),
        ("redis-cli", "(error) ERR unknown command 'correct'"),
        ("sftp", "Invalid command."),
    ],
)
def test_an_error_message_rejects_a_passphrase(profile, output):
    assert not is_stored(PASSPHRASE, profile, infer_exit_status(profile, output) or 0)


@pytest.mark.parametrize(
    ("profile", "line", "exit_code", "expected"),
    [
        ("shell", "gti status", 127, True),
        ("shell", "dokcer compose up", 127, True),
        ("shell", "./build.sh all", 127, True),
        ("shell", "git push origin main", 1, True),
        ("shell", "my dog has fleas", 127, False),
        ("shell", "open sesame; xyzzy plugh", 127, False),
        ("shell", "gti Late9Passw0rd", 127, False),
        ("shell", PASSPHRASE, 1, False),
        ("python", "pritn(x)", 1, True),
        ("python", "improt os", 1, True),
        ("python", "from os import pth", 1, True),
        ("python", "for whom the bell tolls", 1, False),
        ("python", "my.pass.phrase", 1, False),
        ("python", "hunter2", 1, False),
        ("sql", "selct * from t;", 1, True),
        ("sql", "select nme from t;", 1, True),
        ("sql", "cats and dogs forever;", 1, False),
        ("sql", PASSPHRASE, None, False),
        ("gdb", "braek main", 1, True),
    ],
)
def test_a_failed_line_is_stored_only_if_it_resembles_a_command(profile, line, exit_code, expected):
    assert is_stored(line, profile, exit_code) == expected


def test_a_typo_of_a_command_from_the_history_is_stored(home):
    with open_history() as history:
        assert history.record_line("zorblex --all", exit_code=127) is None
        history.record_line("zorble --all", exit_code=0)
        assert history.record_line("zorblex --all", exit_code=127) is not None
        history.record_line(PASSPHRASE, exit_code=127)
    assert not find_files_containing(home, "horse")


@pytest.mark.parametrize("profile", ["shell", "python", "sql", "node", "gdb", "anything"])
def test_a_lone_password_like_word_is_stored_only_after_success(profile):
    assert not is_stored("Tr0ub4dor3", profile)
    assert not is_stored("k8sProd2", profile, 1)
    assert is_stored("k8sProd2", profile, 0)


def test_a_lone_variable_from_an_earlier_line_is_stored():
    record_lines("myList2 = []", "myList2", profile="python")
    assert load_history_lines("python") == ["myList2 = []", "myList2"]


@pytest.mark.parametrize(
    "screen",
    [
        "password: hunterhunter",
        "password = hunterhunter",
        "Your API key is hunterhunter",
        "Password:\n\nhunterhunter",
        "db_password: |\n  first\n  hunterhunter",
        " name | password\n------+------\n bob  | hunterhunter",
        "Key         Value\npassword    hunterhunter",
        f"{KEY_DASHES}BEGIN PRIVATE KEY{KEY_DASHES}\nabc\nhunterhunter",
        f"hunterhunter\n{KEY_DASHES}END PRIVATE KEY{KEY_DASHES}",
    ],
)
def test_a_secret_on_the_screen_is_not_suggested(screen):
    assert get_screen_suggestions(f"host: huntsville\n{screen}", "echo hunt") == {"huntsville"}


def test_rows_after_a_labeled_value_are_suggested():
    assert get_screen_suggestions("token:\n  abc\nhost: huntsville", "ssh hunt") == {"huntsville"}


def test_a_random_word_on_the_screen_needs_a_prefix_or_an_argument_type():
    assert not get_screen_suggestions("Vt4rGh8sLq2Xn", "ssh ")
    assert not get_screen_suggestions("Vt4rGh8sLq2Xn", "git show ")
    assert get_screen_suggestions("Vt4rGh8sLq2Xn", "ssh Vt") == {"Vt4rGh8sLq2Xn"}
    assert not get_screen_suggestions("4c01db0b339c", "ssh ")
    assert get_screen_suggestions("4c01db0b339c", "docker logs ") == {"4c01db0b339c"}


@pytest.mark.parametrize("program", ["nu", "xonsh", "elvish", "pwsh"])
def test_every_shell_gets_the_rules_of_the_shell_profile(program):
    with Engine.open(resolve_profile([program])) as engine:
        assert engine.learn("ls -l")
        assert not engine.learn(" ls -a")
        assert not engine.learn("Tr0ub4dor3")
        assert not engine.learn("swordfish")
        assert not engine.learn("correct horse", exit_code=127)
        assert engine.history(10) == ["ls -l"]
