"""Loading and saving the editor's files."""

import errno
import io
import os

import pytest

from termkb import TermkbError
from termkb.editor.file_io import MAX_FILE_BYTES, TextFile, read_text


@pytest.fixture
def existing_path(tmp_path):
    path = tmp_path / "note.txt"
    path.write_text("old\n")
    return path


@pytest.mark.parametrize(
    "data", [b"", b"a\nb\n", b"a\r\nb\r\n", b"a\rb\r", b"a\r\nb\n", b"a\nb", b"\xef\xbb\xbfa\r\n"]
)
def test_unchanged_text_round_trips(data):
    text, text_format = read_text(io.BytesIO(data), "note.txt")
    assert text_format.encode_text(text) == data


@pytest.mark.parametrize(
    ("data", "expected_error"),
    [
        (b"a\0b", "binary"),
        (b"a\ncaf\xe9", "UTF-8 text, at line 2"),
        (b"a" * (MAX_FILE_BYTES + 1), "8 MB"),
    ],
    ids=["binary", "latin-1", "too large"],
)
def test_unsupported_content_is_rejected(data, expected_error):
    with pytest.raises(TermkbError, match=expected_error):
        read_text(io.BytesIO(data), "note.txt")


def test_directory_fifo_and_missing_parent_are_rejected(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for name in (".", "fifo", "missing/new.txt"):
        with pytest.raises(TermkbError):
            TextFile(str(tmp_path / name))


def test_save_preserves_a_symbolic_link(tmp_path, existing_path):
    link_path = tmp_path / "link"
    link_path.symlink_to(existing_path.name)
    TextFile(str(link_path)).save_text("new")
    assert link_path.is_symlink() and existing_path.read_text() == "new\n"


def test_failed_save_keeps_the_file_and_removes_the_temporary(tmp_path, existing_path, monkeypatch):
    def raise_disk_full(_fd):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        TextFile(str(existing_path)).save_text("new")
    assert existing_path.read_text() == "old\n" and list(tmp_path.iterdir()) == [existing_path]


def test_external_change_is_overwritten_only_by_a_second_save(existing_path):
    file = TextFile(str(existing_path))
    existing_path.write_text("external\n")
    with pytest.raises(TermkbError, match="changed on disk"):
        file.save_text("edited")
    assert existing_path.read_text() == "external\n"
    file.save_text("edited")
    assert existing_path.read_text() == "edited\n"
