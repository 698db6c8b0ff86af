"""Detection of private files, and the delta format of their drafts."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termkb.editor.draft_delta import DeltaCodec
from termkb.editor.private_files import is_private_file

TEXTS = st.text("ab=+/1,é\r\n", max_size=40)


@pytest.mark.parametrize(
    ("name", "mode", "expected"),
    [
        ("/var/tmp/hosts.XXa1b2", 0o600, True),
        ("app/.env.production", 0o644, True),
        ("prod.env", None, True),
        (".netrc", 0o644, True),
        ("config/secrets.yml", 0o644, True),
        ("server.key", 0o644, True),
        ("/dev/shm/pass.Xy12/a1-bank.txt", None, True),
        (".git/COMMIT_EDITMSG", 0o600, False),
        ("/tmp/mutt-host-1000-42", 0o600, False),
        ("environment.md", 0o644, False),
        ("secretary.txt", None, False),
    ],
)
def test_file_is_private_by_mode_name_or_directory(name, mode, expected):
    assert is_private_file(Path(name), mode) == expected


@given(TEXTS, TEXTS, st.integers(0, 40), st.integers(0, 40))
def test_delta_restores_the_text_and_inserts_no_run_of_the_file(base_text, inserted, start, end):
    text = base_text[:start] + inserted + base_text[end:]
    delta = DeltaCodec(base_text, "1").encode_delta(text)
    assert DeltaCodec(base_text, "1").decode_delta(delta) == text
    for literal in (line[1:] for line in delta.split("\n") if line.startswith("+")):
        assert not any(literal[index : index + 4] in base_text for index in range(len(literal) - 3))


def test_edits_are_appended_if_the_file_changed_after_the_draft():
    delta = DeltaCodec("A=quokka\n", "1").encode_delta("A=quokka2\nB=new\n")
    assert DeltaCodec("C=other\n", "2").decode_delta(delta) == "C=other\n[...]2\nB=new"
