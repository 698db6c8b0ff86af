"""Which database a client is connected to, and that its key has no credential."""

import shlex

import pytest

from termkb.completion.repl_prompt import ReplPrompt
from termkb.completion.sql.connection import identify_connection


def get_key(command, prompt="", shell_line=""):
    repl = ReplPrompt(prompt, shlex.split(command), shell_line=shell_line)
    key = identify_connection(repl, "/home").apply_prompt(prompt).storage_key
    return key and key.replace("\0", "|")


@pytest.mark.parametrize(
    "command",
    [
        "psql -h db -p 5433 -U me shop",
        "sudo -u postgres psql -Xhdb --port=5433 --dbname shop me",
        "psql postgresql://me:SECRET@db:5433/shop",
        "psql 'postgresql://me:SE?CR#ET@db:5433/shop?sslpassword=SECRET'",
        "psql 'postgresql:///shop?password=SECRET&host=db&port=5433'",
        r'''psql "host=db password='SECRET\' host=SECRET' port = 5433 dbname=shop"''',
        "python3 /usr/bin/pgcli -u me -h db -p 5433 shop",
    ],
)
def test_the_spellings_of_a_postgres_database_have_one_key(command):
    assert get_key(command) == "postgres||db 5433|shop"


@pytest.mark.parametrize(
    "command",
    [
        "mysql -h db -u me -pSECRET shop",
        "mysql -vphSECRET -hdb -Dshop",
        "mysql -h db -p shop",
        "mariadb --host=db --password=SECRET --no-beep shop",
        "mariadb --compress -h db -px xxxx shop",
        "mysql --new-passphrase SECRET -h db shop",
        "mycli -h db -p SECRET shop",
        "mycli -h db --password SECRET shop",
        "mycli mysql://me:SECRET@db/shop",
    ],
)
def test_the_spellings_of_a_mysql_database_have_one_key(command):
    assert get_key(command) == "mysql||db|shop"


@pytest.mark.parametrize(
    ("command", "prompt", "shell_line", "expected"),
    [
        ("psql", "my-shop=*# ", "", "postgres|||my-shop"),
        ("mariadb shop", "MariaDB [zoo]> ", "", "mysql|||zoo"),
        ("mariadb", "MariaDB [(none)]> ", "", None),
        ("sqlite3", "sqlite> ", "", None),
        ("sqlcipher -key SECRET a.db", "sqlite> ", "", "sqlite|||/home/a.db"),
        ("sqlite3 file:a%20b.db?key=SECRET", "sqlite> ", "", "sqlite|||/home/a b.db"),
        ("duckdb md:shop?motherduck_token=SECRET", "D ", "", "duckdb|||/home/md:shop"),
        ("ssh -p 22 me@far 'psql -h db'", "shop=> ", "", "postgres|ssh far|db|shop"),
        ("sshpass -p SECRET ssh far", "shop=> ", "", "postgres|sshpass far||shop"),
        ("ssh far", "sqlite> ", "cd x && sqlite3 a.db", "sqlite|ssh far||a.db"),
        ("ssh far", "sqlite> ", "", None),
        ("docker exec -e P=SECRET mysql mysql shop", "mysql> ", "", "mysql|docker mysql||shop"),
    ],
)
def test_the_prompt_and_the_shell_line_complete_the_key(command, prompt, shell_line, expected):
    assert get_key(command, prompt, shell_line) == expected
