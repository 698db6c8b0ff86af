"""`termkb write`: editing, learning and draft recovery, in an emulated terminal."""

import signal
import subprocess

import pytest
from data_directory import find_files_containing
from editor_input import read_learned_lines, type_in_chunks, wait_for_text_before_cursor
from emulated_terminal import TERMKB, EmulatedTerminal
from executables import require_executable
from polling import wait_until

from termkb.cli import main

SAVE, CANCEL, LEFT, UP = "\x13", "\x03", "\x1b[D", "\x1b[A"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "note.txt"


def start_editor(*args):
    """Return a terminal that runs `termkb write`, once its status bar is displayed."""
    terminal = EmulatedTerminal(TERMKB, "write", *args)
    terminal.wait_for(lambda: "^S save" in terminal.text or "restore" in terminal.text)
    return terminal


def hang_up_terminal(terminal):
    """Close the pty, as a dropped connection does, and wait for the editor to exit."""
    terminal.child.ptyproc.fileobj.close()
    terminal.child.ptyproc.wait()


def read_drafts(home):
    """Return the concatenated text of all plain drafts."""
    return "".join(draft.read_text() for draft in home.glob("drafts/*.txt"))


def test_tab_corrects_a_word_mid_line_and_the_file_keeps_its_format(path):
    path.write_bytes(b"Do you need somthing else?\r\nBye\r\n")
    path.chmod(0o640)
    with start_editor(path) as terminal:
        terminal.send(UP + LEFT * 7)
        terminal.wait_for("⇥*something")
        terminal.send("\t" + SAVE)
        assert terminal.wait_for_exit() == 0
    first_line, remainder = path.read_bytes().split(b"\r\n", 1)
    assert first_line.startswith(b"Do you need something") and first_line.endswith(b" else?")
    assert (
        b"  " not in first_line and remainder == b"Bye\r\n" and path.stat().st_mode & 0o777 == 0o640
    )


def test_only_typed_lines_are_learned(path, home):
    path.write_text("an old line\n")
    with start_editor(path) as terminal:
        terminal.send("a typed line\r\x1b[200~pasted one\rpasted two\x1b[201~!\r")
        terminal.send("\x1bzwhile paused\x1bz\r# a comment\rthe last line" + SAVE)
        assert terminal.wait_for_exit() == 0
    assert len(path.read_text().splitlines()) == 7
    assert read_learned_lines("prose") == ["a typed line", "the last line"]
    assert not find_files_containing(home, "pasted")


def test_cancel_confirms_a_large_change_and_stores_nothing(path, home):
    path.write_text("kept\n")
    with start_editor(path) as terminal:
        terminal.send("quokka " * 40 + CANCEL)
        terminal.wait_for("again discards")
        terminal.send(CANCEL)
        assert terminal.wait_for_exit() == 1
    assert path.read_text() == "kept\n" and not find_files_containing(home, "quokka")


def test_draft_is_recovered_after_a_hangup(path, home):
    with start_editor(path) as terminal:
        type_in_chunks(terminal, "nearly lost")
        hang_up_terminal(terminal)
    assert not path.exists() and find_files_containing(home, "nearly lost")
    assert all(draft.stat().st_mode & 0o077 == 0 for draft in (home / "drafts").iterdir())
    with start_editor(path) as terminal:
        terminal.wait_for("nearly lost")
        terminal.send("y words" + SAVE)
        assert terminal.wait_for_exit() == 0
    assert path.read_text() == "nearly lost words\n" and not list((home / "drafts").iterdir())


@pytest.mark.parametrize(("name", "mode"), [("note.txt", 0o600), (".env", 0o644)])
def test_private_file_is_recoverable_but_neither_copied_nor_learned(tmp_path, home, name, mode):
    path = tmp_path / name
    path.write_text("first quokka\nsecond wombat")
    path.chmod(mode)
    with start_editor(path) as terminal:
        terminal.send(" edited\r")
        type_in_chunks(terminal, "nearly lost")
        hang_up_terminal(terminal)
    assert not find_files_containing(home, "quok") + find_files_containing(home, "omba")
    with start_editor(path) as terminal:
        terminal.send("y words" + SAVE)
        assert terminal.wait_for_exit() == 0
    assert path.read_text() == "first quokka\nsecond wombat edited\nnearly lost words"
    assert read_learned_lines("prose") == [] and not list(home.glob("drafts/*"))


def test_plain_draft_opens_for_a_file_that_is_now_private(path):
    path.write_text("old\n")
    with start_editor(path) as terminal:
        type_in_chunks(terminal, "nearly lost")
        hang_up_terminal(terminal)
    path.chmod(0o600)
    with start_editor(path) as terminal:
        terminal.send("y" + SAVE)
        assert terminal.wait_for_exit() == 0
    assert path.read_text() == "old\nnearly lost\n"


def test_forget_applies_to_the_draft_and_typed_lines_of_an_open_editor(path, home):
    with start_editor(path) as terminal:
        terminal.send("the code is quokka\r")
        wait_until(lambda: "quokka" in read_drafts(home))
        assert main(["forget", "quokka", "--yes"]) == 0
        terminal.send("another line")
        wait_until(lambda: "another" in read_drafts(home))
        assert "quokka" not in read_drafts(home)
        terminal.send(SAVE)
        assert terminal.wait_for_exit() == 0
    assert path.read_text() == "the code is quokka\nanother line\n"
    assert read_learned_lines("prose") == ["another line"] and not find_files_containing(
        home, "quokka"
    )


def test_draft_survives_sigkill_and_can_be_discarded(path, home):
    with start_editor(path) as terminal:
        terminal.send("discarded")
        terminal.wait_for(lambda: read_drafts(home))
        terminal.child.kill(signal.SIGKILL)
    with start_editor(path) as terminal:
        terminal.send("n" + "replacement" + SAVE)
        assert terminal.wait_for_exit() == 0
    assert path.read_text() == "replacement\n" and not find_files_containing(home, "discarded")


def test_piped_output_contains_only_the_text(path):
    with EmulatedTerminal("sh", "-c", f"{TERMKB} write | cat >{path}") as terminal:
        terminal.wait_for("save")
        terminal.send("Dear Åsa,\rhello\x04")
        assert terminal.wait_for_exit() == 0
    assert path.read_text() == "Dear Åsa,\nhello\n"


def test_vi_mode_edits_and_saves(path):
    with start_editor("--vi", path) as terminal:
        terminal.send("one\rtwo\rthree\x1bkdd:wq\r")
        assert terminal.wait_for_exit() == 0
    assert path.read_text() == "one\nthree\n"


def test_taps_accept_a_suggestion_and_save(path, home):
    home.mkdir()
    (home / "config.toml").write_text("tap = true\n")
    with start_editor(path) as terminal:
        type_in_chunks(terminal, "do you need somthing")
        terminal.wait_for("↓*something")
        terminal.send("\x1b[<0;4;2M\x1b[<0;4;2m")
        terminal.wait_for("need something")
        terminal.send("\x1b[<0;4;15M\x1b[<0;4;15m")
        assert terminal.wait_for_exit() == 0
    assert path.read_text().startswith("do you need something")


def test_editor_works_as_git_editor_inside_the_wrapper(tmp_path):
    git_argv = [require_executable("git"), "-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run([*git_argv, "init", "-q"], cwd=tmp_path, check=True)
    env = {"GIT_EDITOR": f"{TERMKB} write"}
    with EmulatedTerminal(
        TERMKB, *git_argv, "commit", "--allow-empty", env=env, cwd=tmp_path
    ) as terminal:
        terminal.wait_for("# Please enter")
        type_in_chunks(terminal, "Feed the ")
        terminal.wait_for(lambda: "↓" in terminal.lines[1])
        terminal.send("quokka")
        wait_for_text_before_cursor(terminal, "quokka")
        terminal.send("\x04")
        assert terminal.wait_for_exit() == 0
    log = subprocess.check_output([*git_argv, "log", "--format=%B"], cwd=tmp_path, text=True)
    assert log.strip() == "Feed the quokka"
    assert "# Please enter" in (tmp_path / ".git" / "COMMIT_EDITMSG").read_text()
    assert read_learned_lines("prose") == ["Feed the quokka"]


def test_binary_file_is_rejected_with_a_one_line_error(path):
    path.write_bytes(b"\x7fELF\0\0")
    result = subprocess.run([TERMKB, "write", path], capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "binary" in result.stderr
    assert path.read_bytes() == b"\x7fELF\0\0"
