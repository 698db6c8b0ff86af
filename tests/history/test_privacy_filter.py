"""The privacy filter's secret formats, lone words and user patterns."""

import time

import pytest
from data_directory import (
    find_files_containing,
    load_history_lines,
    open_history,
    record_lines,
    run_history_command,
)

from termkb.cli import main
from termkb.history.privacy.privacy_filter import PrivacyFilter
from termkb.history.privacy.secrets.detector import find_secret
from termkb.history.privacy.secrets.token_formats import SECRET_FORMATS


def build_fake_token_line(*prefix_parts, length=36):
    """Return a line with a fake token, built at run time so that secret scanners ignore it."""
    return "echo " + "".join(prefix_parts) + ("Fake0" * 20)[:length]


#: For each kind of secret: lines that contain one, and similar lines that do not.
CASES_BY_KIND = {
    "AWS key": (["echo AK" + "IA" + "FAKE" * 4], ["echo ASIAPACIFIC", "cd AKIA"]),
    "GitHub token": (
        [build_fake_token_line("gh", "p_"), build_fake_token_line("github", "_pat_")],
        ["git switch ghp_pages"],
    ),
    "GitLab token": ([build_fake_token_line("gl", "pat-")], ["man glpat-help"]),
    "Slack token": ([build_fake_token_line("xo", "xb-", "12345-")], ["echo xoxo-hugs-and-kisses"]),
    "Stripe key": (
        [build_fake_token_line("sk", "_live_")],
        ["pytest -k task_live_updates_every_second"],
    ),
    "OpenAI or Anthropic key": (
        [
            build_fake_token_line("s", "k-"),
            build_fake_token_line("s", "k-ant-api03-"),
            build_fake_token_line("s", "k-proj-"),
        ],
        ["cd task-0123456789abcdef01234567", "pip show sk-learn-extra-estimators-kit"],
    ),
    "Google key": (
        [build_fake_token_line("AI", "za"), build_fake_token_line("ya", "29.")],
        ["echo AIzawa"],
    ),
    "npm token": (
        [build_fake_token_line("np", "m_")],
        ["echo $npm_config_registry_for_this_project_only"],
    ),
    "PyPI token": ([build_fake_token_line("py", "pi-AgEI")], ["pip install pypi-simple"]),
    "Hugging Face token": ([build_fake_token_line("h", "f_")], ["from hub import hf_hub_download"]),
    "SendGrid key": ([build_fake_token_line("S", "G.", "a" * 22, ".")], ["cat MSG.txt SG.csv"]),
    "Vault token": ([build_fake_token_line("hv", "s.")], ["vi hvs.yaml"]),
    "Telegram token": ([build_fake_token_line("/bot123456789", ":A", "A")], ["echo 123456789:AA"]),
    "age key": ([build_fake_token_line("AGE-SECRET", "-KEY-1")], ["grep AGE-SECRET-KEY keys.txt"]),
    "service token": (
        [
            build_fake_token_line("do", "p_v1_"),
            build_fake_token_line("dckr", "_pat_"),
            build_fake_token_line("ts", "key-auth-"),
        ],
        ["ls dop_v1_notes"],
    ),
    "JSON web token": (
        [build_fake_token_line("ey", "J", "a" * 20, ".")],
        ["cat eyJafjallajokull.txt"],
    ),
    "webhook": (
        [build_fake_token_line("https://hooks.sla", "ck.com/services/T01/B01/")],
        ["curl https://example.com/api/webhooks/list"],
    ),
    "private key": (
        ["-----BEGIN RSA PRIV" + "ATE KEY-----"],
        ["-----BEGIN PUBLIC KEY-----", "-----BEGIN CERTIFICATE-----"],
    ),
    "line of a key": (["Fak3+/aB" * 8, "Fak3" * 6 + "ab=="], ["0123abcd" * 8, "/srv/A1" * 10]),
    "assigned secret": (
        [
            "export DB_PASSWORD=hunter2",
            "TOKEN=abc make deploy",
            "PGPASSWORD='$wordfish' psql",
            "export STRIPE_KEY=abc",
            "mysql --password=swordfish",
            "password = 'swordfish'",
            "os.environ['API_KEY'] = \"abc\"",
            "connect(host='db', passwd='abc')",
            """curl -d '{"password": "abc"}' x""",
            r'curl -d "{\"token\":\"abc\"}" x',
            "curl 'https://x.org/?access_token=abc'",
            "mount -o user=me,password=swordfish,ro //x /y",
            "password: hunter2",
            "the wifi password is hunter2",
        ],
        [
            "export TOKEN=$(cat token.txt)",
            'export PASSWORD="$SECRET"',
            "PASSWORD_FILE=/run/secrets/db make",
            "export GOOGLE_APPLICATION_CREDENTIALS=~/keys/app.json",
            "password = getpass()",
            "token = tokens[0]",
            "connect(password=password)",
            "generate(max_tokens=100)",
            "sorted(rows, key=len)",
            "echo $PWD; OLDPWD=x",
            "ssh -o PasswordAuthentication=no far",
            "USE_TOKEN=true make",
            "select * from users where password = ?",
            "my password is too short",
        ],
    ),
    "secret setting": (
        [
            "set -gx API_TOKEN abc",
            "aws configure set aws_secret_access_key abc",
            "git config --global github.token abc",
            "os.environ.setdefault('SECRET_KEY', 'abc')",
        ],
        ["set -gx API_TOKEN $saved", "git config credential.helper store", "set a password for me"],
    ),
    "secret option": (
        ["login --password swordfish", "tool --api-key 'abc'", "keytool -storepass abc"],
        ["docker login --password-stdin", "psql --password -h db", "gh auth login --with-token <t"],
    ),
    "URL password": (
        ["git clone https://me:swordfish@x.org/r", "redis-cli -u redis://:abc@x"],
        ["git clone ssh://git@x.org:22/r", "curl http://x.org:80/@me", "curl http://me:$PW@x.org"],
    ),
    "signed URL": (
        [build_fake_token_line("https://x.org/f?sv=1&si", "g=")],
        ["curl 'https://x.org/?sig=short'"],
    ),
    "authorization header": (
        ["curl -H 'Authorization: Bearer abc' x", "h = {'Authorization': 'Basic YTpi'}"],
        [
            'curl -H "Authorization: Bearer $TOKEN" x',
            "h = {'Authorization': f'Bearer {token}'}",
            "grep -i authorization: access.log",
            "Authorization: pending",
        ],
    ),
    "secret header": (
        ["curl -H 'X-Api-Key: abc' x", "curl -H 'Cookie: id=abc' x"],
        ["curl -H 'Accept: text/html' x", 'curl -H "X-Api-Key: $KEY" x'],
    ),
    "SQL password": (
        [
            "ALTER ROLE me WITH PASSWORD 'abc';",
            "create user me identified by 'abc';",
            "CREATE USER me IDENTIFIED BY tiger;",
            "ALTER USER me IDENTIFIED WITH caching_sha2_password BY 'abc';",
            "SET PASSWORD FOR me = 'abc';",
            "PRAGMA key = 'abc';",
        ],
        ["SELECT password FROM users;", r"\password me", "rows are identified by their key"],
    ),
    "login call": (
        ["smtp.login('me', 'abc')", "get(url, auth=('me', 'abc'))"],
        ["smtp.login(user, secret)"],
    ),
    "mysql -p": (
        ["mysql -u root -pswordfish", "mysqldump -p'a b' db", "mariadb -pabc"],
        ["mysql -u root -p shop", "mysql -P3306", "mkdir -pv mysql", "find -name mysql -print"],
    ),
    "sshpass": (["sshpass -p abc ssh far"], ["sshpass -f file ssh -p 22 far"]),
    "curl -u": (["curl -u me:abc x.org", "curl -su me:abc x"], ["curl -u me https://x.org"]),
    "login -p": (
        ["docker login -u me -p abc", "mongosh -u me -p abc"],
        ["docker run --name mongo -p 27017:27017 mongo"],
    ),
    "redis password": (["redis-cli -a abc ping"], ["redis-cli -p 6379 ping"]),
    "database -P": (["sqlcmd -U sa -P abc", "zip -P abc a.zip a"], ["zip -r a.zip a"]),
    "archive -p": (["7z x -pabc a.7z"], ["7z a -p a.7z a"]),
    "LDAP -w": (["ldapsearch -x -w abc"], ["ldapsearch -x -W"]),
    "openssl password": (["openssl rsa -passin pass:abc"], ["openssl rsa -passin env:PW"]),
    "Samba password": (["smbclient //x/y -U me%abc"], ["smbclient //x/y -U me"]),
    "key passphrase": (["ssh-keygen -N abc"], ["ssh-keygen -N '' -f key"]),
    "Wi-Fi password": (["nmcli dev wifi connect Home password abc"], ["nmcli dev wifi list"]),
    "password as an argument": (
        ["htpasswd -cb file me abc", "wpa_passphrase Home abc"],
        ["htpasswd -c file me"],
    ),
    "piped password": (
        ["echo abc | sudo -S ls", "echo me:abc | chpasswd"],
        ['echo "$PW" | sudo -S ls', "echo abc | sudo tee -a /etc/passwd"],
    ),
}


def get_rejection_reason(line, profile="shell", exit_code=None, is_repeated=False):
    return PrivacyFilter([]).find_rejection_reason(line, profile, exit_code, lambda _: is_repeated)


@pytest.mark.parametrize("kind", CASES_BY_KIND)
def test_each_kind_of_secret_is_detected_and_its_near_misses_are_not(kind):
    examples, near_misses = CASES_BY_KIND[kind]
    assert [line for line in examples if not find_secret(line)] == []
    assert [(line, find_secret(line)) for line in near_misses if find_secret(line)] == []


@pytest.mark.parametrize(
    "line",
    [
        "git show 3f786850e387550fdab836ed7e6dc881de23001b",
        "docker rm sha256:" + "9f86d081" * 8,
        "mount UUID=123e4567-e89b-12d3-a456-426614174000 /mnt",
        "cat /etc/passwd ~/.config/app/token ./secrets/api_key.txt",
        "/usr/local/bin/Build2",
        "passwd -l guest",
    ],
)
def test_hashes_uuids_and_paths_are_not_secrets(line):
    assert get_rejection_reason(line) is None


def test_no_line_causes_excessive_regex_backtracking():
    hints = " ".join(hint for entry in SECRET_FORMATS for hint in entry.hints)
    units = ["key ", "f('", "pw(", "$(", "mysql -u ", "sudo -a ", "Ab1", "ssh 'a ", "login "]
    for unit in [
        *units,
        "a",
        " ",
        "pass",
        "curl -",
        "eyJ",
        "set -a ",
        "echo a |",
        "://a:",
        "user ",
        "--",
    ]:
        start_time = time.process_time()
        find_secret(f"{unit * (9000 // len(unit))} {hints}")
        assert time.process_time() - start_time < 2, unit


def test_leading_space_rejects_a_shell_line_but_not_a_python_line():
    assert get_rejection_reason(" ls -l") == "leading space"
    assert get_rejection_reason("    return 1", "python") is None


@pytest.mark.parametrize(
    ("word", "exit_code", "is_repeated", "is_stored"),
    [
        ("swordfish", 127, True, False),
        ("gti", 127, False, False),
        ("swordfish", None, False, False),
        ("hunter2", None, True, False),
        ("Tr0ub4dor&3", 0, False, False),
        ("aB3/x9Qz", None, False, False),
        ("492817", None, False, False),
        ("deploy", 0, False, True),
        ("k8sProd2", 0, False, True),
        ("deploy", None, True, True),
        ("gst", None, False, True),
        ("./build.sh", 1, False, True),
        ("python3", None, False, True),
    ],
)
def test_lone_shell_word_is_stored_only_if_it_is_a_command(word, exit_code, is_repeated, is_stored):
    assert (
        get_rejection_reason(word, exit_code=exit_code, is_repeated=is_repeated) is None
    ) == is_stored


def test_an_alias_is_learned_at_its_second_use():
    record_lines("deployall", "ls -l", "deployall")
    assert load_history_lines() == ["ls -l", "deployall"]


def test_forget_command_is_not_stored(home):
    record_lines("ls -l", "termkb forget zq9word --yes")
    assert not find_files_containing(home, "zq9word")


def test_user_patterns_apply_to_typed_lines_imported_lines_and_cwd(home, tmp_path, capsys):
    home.mkdir()
    (home / "config.toml").write_text("[privacy]\npatterns = ['^ssh .*acme', 'clients/']\n")
    record_lines("ssh db.acme", "ssh home", cwd="/clients/x")
    (history_path := tmp_path / ".bash_history").write_text("ssh www.acme\nls acme\n")
    assert main(["import", str(history_path)]) == 0
    assert "1 skipped: your patterns" in capsys.readouterr().out
    assert sorted(run_history_command(capsys)) == ["ls acme", "ssh home"]
    assert find_files_containing(home, "clients/") == ["config.toml"]


def test_private_key_in_prose_is_omitted_through_its_last_line(home):
    dashes = "-" * 5
    key = f"{dashes}BEGIN PRIVATE KEY{dashes}\nzq9\n{dashes}END PRIVATE KEY{dashes}"
    with open_history("prose") as history:
        history.record_line(f"Here it is.\n{key}\nKeep it safe.")
    assert load_history_lines("prose") == ["Here it is.", "Keep it safe."]
    assert not find_files_containing(home, "zq9")
