"""A corrupt or malicious bundle gives a one-line error, never a traceback."""

import random
import sqlite3
from contextlib import closing

import pytest
from bundle_builder import execute_sql_script

from termkb.bundle.writer import compute_content_digest
from termkb.cli import main

QUERY_TEXTS = ["see you ", "see you lat", "see you ltaer", "qqqq"]


def run_failing_command(capsys, *argv):
    """Run termkb with `argv`, assert that it fails with one printable line, and return that."""
    assert main(list(map(str, argv))) == 1
    stdout, stderr = capsys.readouterr()
    assert stdout == "" and stderr.endswith("\n") and stderr[:-1].isprintable()
    return stderr


@pytest.mark.parametrize(
    ("corrupt_bytes", "expected_message"),
    [
        (lambda data: b"", "not a termkb bundle"),
        (lambda data: b"hello\n" * 100, "not a termkb bundle"),
        (lambda data: data[:68] + bytes(4) + data[72:], "not a termkb bundle"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[:63] + b"\2" + data[64:], "format 2"),
        (lambda data: data[:100] + bytes(len(data) - 100), "corrupt"),
        (lambda data: b"PK" + data, "APK is corrupt"),
    ],
)
def test_corrupt_file_gives_one_line_error(bundle_path, capsys, corrupt_bytes, expected_message):
    bundle_path.write_bytes(corrupt_bytes(bundle_path.read_bytes()))
    assert expected_message in run_failing_command(
        capsys, "suggest", "--bundle", bundle_path, "see "
    )
    assert expected_message in run_failing_command(capsys, "bundle", "info", bundle_path)


def test_missing_file_gives_one_line_error(tmp_path, capsys):
    assert "no such bundle" in run_failing_command(capsys, "bundle", "check", tmp_path / "none")


def build_key_update(sql_expression):
    """Return SQL that replaces the key `later` with the value of `sql_expression`."""
    new_keys = f"replace(CAST(keys AS TEXT), 'later', {sql_expression})"
    return f"UPDATE models SET keys = CAST({new_keys} AS BLOB)"


INFINITE_CTE = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.mark.parametrize(
    "script",
    [
        *(
            build_key_update(f"'later' || char({code}) || 'x'")
            for code in (0, 3, 9, 10, 13, 27, 0x7F, 0x85, 0x9B, 0x2028, 0x202E)
        ),
        build_key_update("x'6c61ff'"),
        build_key_update("x'6cc361a9'"),
        build_key_update("''"),
        "UPDATE models SET keys = substr(keys, 20)",
        "UPDATE models SET cased = x'ffffff'",
        "DELETE FROM models",
        "UPDATE models SET unigrams = 'text'",
        "UPDATE models SET max_order = 99",
        "UPDATE models SET coded = x'ffffffffffff'",
        "UPDATE prose_ngrams SET successors = x'00ffff00'",
        "UPDATE prose_ngrams SET successors = x'0001'",
        "UPDATE prose_ngrams SET successors = 7",
        "UPDATE emissions SET tags = x'ff00'",
        "UPDATE transitions SET following = x''",
        "UPDATE tags SET share = 0.0",
        "DROP TABLE qgrams",
        f"DROP TABLE words; CREATE VIEW words AS {INFINITE_CTE} SELECT i id, 'a' word FROM n",
        "ALTER TABLE words ADD COLUMN slow AS (length(word))",
    ],
)
def test_malicious_bundle_is_rejected(bundle_path, capsys, script):
    execute_sql_script(bundle_path, script)
    assert "bundle" in run_failing_command(
        capsys, "suggest", "--bundle", bundle_path, "see you lat"
    )
    assert "corrupt" in run_failing_command(capsys, "bundle", "check", bundle_path)


@pytest.mark.parametrize(
    "statement", ["UPDATE words SET word = 'Z' || char(27)", "DELETE FROM words"]
)
def test_word_that_differs_from_its_key_is_rejected(bundle_path, capsys, statement):
    execute_sql_script(bundle_path, f"{statement} WHERE word = 'Zork'")
    assert "differs" in run_failing_command(capsys, "suggest", "--bundle", bundle_path, "ask Zo")


def test_info_strips_control_characters(bundle_path, capsys):
    execute_sql_script(
        bundle_path,
        "INSERT INTO about VALUES ('a' || char(7), char(27) || '[2J[red]' || char(155))",
    )
    assert main(["bundle", "info", str(bundle_path)]) == 0
    stdout = capsys.readouterr().out
    assert "[2J[red]" in stdout and stdout.replace("\n", "").isprintable()


def test_check_compares_all_words_with_their_keys(bundle_path, capsys):
    execute_sql_script(bundle_path, "UPDATE words SET word = 'sooner' WHERE word = 'later'")
    with closing(sqlite3.connect(bundle_path)) as connection:
        digest = compute_content_digest(connection.execute)
    execute_sql_script(bundle_path, f"UPDATE about SET value = '{digest}' WHERE key = 'sha256'")
    assert "words and keys differ" in run_failing_command(capsys, "bundle", "check", bundle_path)


def test_check_detects_modified_weight(bundle_path, capsys):
    assert main(["bundle", "check", str(bundle_path)]) == 0
    capsys.readouterr()
    execute_sql_script(
        bundle_path, "UPDATE prose_ngrams SET successors = x'01030001' WHERE context = 2"
    )
    assert "checksum" in run_failing_command(capsys, "bundle", "check", bundle_path)


def test_random_corruption_never_causes_a_traceback(small_bundle_path, bundle_path, capsys):
    rng, statuses = random.Random(1), set()
    for _ in range(25):
        data = bytearray(small_bundle_path.read_bytes())
        for _ in range(rng.choice([3, 30, 300])):
            data[rng.randrange(100, len(data))] = rng.randrange(256)
        bundle_path.write_bytes(data)
        statuses |= {main(["suggest", "--bundle", str(bundle_path), text]) for text in QUERY_TEXTS}
        assert "".join(capsys.readouterr()).replace("\n", "").isprintable()
    assert statuses == {0, 1}
