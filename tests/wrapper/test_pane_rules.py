"""Which screens get a docked strip, and what is learned there. The terminal is simulated."""

import pytest
from simulated_overlay import SimulatedOverlay
from user_home import DOWN
from wrapper_support import PAGE_DOWN

STATUS_BAR = "\x1b[42m[0] 0:bash*\x1b[K\x1b[m"
INVERSE_SPACE = "\x1b[7m \x1b[m"
HIDE_CURSOR = "\x1b[?25l"
PREFIX = "\x02"


def draw_screen(*rows, status=STATUS_BAR):
    """Return a full redraw of `rows`, in which `‸` marks the cursor."""
    body = "\r\n".join(rows).replace("‸", "\x1b7")
    return f"\x1b[?25h\x1b[H\x1b[2J\x1b[99H{status}\x1b[H{body}\x1b8"


def draw_box(content, *, label="", title=""):
    """Return a redraw with a text box of 30 columns. `content` is the text before its caret."""
    padding = " " * (27 - len(content))
    rows = [label, f"╭{title:─<28}╮", f"│{content}{INVERSE_SPACE}{padding}│", f"╰{'─' * 28}╯", "‸"]
    return draw_screen(*rows) + HIDE_CURSOR


@pytest.fixture
def overlay():
    """An overlay on tmux, with known prompts."""
    overlay = SimulatedOverlay(["tmux"], known_prompts=["me$ ", "$ ", "# ", "> ", "(search) "])
    overlay.write_output("\x1b[?1049h")
    return overlay


@pytest.mark.parametrize(
    ("screen", "has_strip"),
    [
        (draw_screen("output", "me$ ‸"), True),
        (draw_screen("me$ ‸", status="a status line without a color"), True),
        (draw_screen("other│me$ ‸", "text │"), True),
        (draw_screen("me$ ‸", "─" * 40, "another pane"), True),
        (draw_screen("\x1b(0x\x1b(Bme$ ‸", "\x1b(0x\x1b(B"), True),
        (draw_screen("me$ ‸", "more text"), False),
        (draw_screen("me$ ‸text"), False),
        (draw_screen("me$ ‸", "\x1b[90m~\x1b[m"), False),
        (draw_screen("me$ ‸", status="-- INSERT --"), False),
        (draw_screen("# a comment", "# ‸"), False),
        (draw_screen(f"{'':35}\x1b[43m[0/9]\x1b[m", "me$ ‸"), False),
        (draw_screen("  3/40 ───", "> ‸"), False),
        (draw_screen("me$ ", status="\x1b[43m\x1b[K(search) \x1b7\x1b[m"), False),
        (draw_screen("Password:", "> ‸"), False),
        (draw_screen("me$ ‸") + HIDE_CURSOR, False),
    ],
)
def test_the_layout_around_a_known_prompt(overlay, screen, has_strip):
    overlay.write_output(screen)
    assert overlay.is_key_taken(PAGE_DOWN) == overlay.is_docked == has_strip


@pytest.mark.parametrize(
    ("keywords", "content", "is_learned"),
    [
        ({"label": "What next?"}, " > ", True),
        ({"title": " Message "}, " ", True),
        ({"title": " API key "}, " > ", False),
        ({"label": "Paste your token"}, " > ", False),
        ({"label": "Your address:"}, " > ", False),
        ({"title": " Name "}, " ", False),
        ({}, " Name: ", False),
    ],
)
def test_the_labels_of_a_text_box(overlay, keywords, content, is_learned):
    overlay.write_output(draw_box(content, **keywords))
    overlay.type_keys("some words", echo=draw_box(content + "some words", **keywords))
    overlay.type_keys("\r", echo=draw_screen("done", "‸"))
    assert overlay.learned_lines == (["some words"] if is_learned else [])


def test_a_prompt_that_is_typed_into_an_editor(overlay):
    overlay.write_output(draw_screen("notes", "‸"))
    overlay.type_keys("$ ", echo="$ ")
    assert not overlay.is_key_taken(PAGE_DOWN)


@pytest.mark.parametrize("key", [PREFIX + "o", "\x1b[1;3C", "\x1b[<0;9;1M"])
def test_another_panes_text_is_not_learned(overlay, key):
    overlay.write_output(draw_screen("me$ ‸"))
    overlay.type_keys("ls", echo="ls")
    overlay.type_keys(key, echo=draw_screen("me$ printed by a program‸"))
    overlay.type_keys("\r", echo="\r\nme$ ")
    assert overlay.learned_lines == []


@pytest.mark.parametrize(("row", "expected"), [("me$ ‸", ["some words"]), ("‸", [])])
def test_typeahead_after_a_switch_of_panes(overlay, row, expected):
    overlay.write_output(draw_screen("me$ ‸"))
    overlay.type_keys(PREFIX + DOWN, echo=draw_screen("me$ sleep 9", row))
    overlay.type_keys("some", echo=draw_screen("me$ sleep 9", "me$ some‸"))
    overlay.type_keys(" words", echo=" words")
    overlay.type_keys("\r", echo="\r\nme$ ")
    assert overlay.learned_lines == expected


def test_a_here_document_that_is_resumed_after_another_pane(overlay):
    overlay.write_output(draw_screen("me$ ‸"))
    overlay.type_keys("true", echo="true")
    overlay.type_keys("\r", echo="\r\nme$ ")
    overlay.type_keys(PREFIX + "n", echo=draw_screen("me$ cat <<END", "> ‸"))
    overlay.type_keys("body text", echo="body text")
    overlay.type_keys("\r", echo="\r\n> ")
    assert overlay.learned_lines == ["true"]


def test_screen_text_is_the_output_of_the_panes_learned_commands(overlay):
    rows = ["earlier", "me$ cat x", "private", "me$ ls", "notes", "me$ ‸"]
    overlay.write_output(draw_screen(*rows[:3], "me$ ‸"))
    overlay.type_keys("ls", echo="ls")
    overlay.type_keys("\r", echo=draw_screen(*(f"other│{row}" for row in rows)))
    assert overlay.screen_texts == ["", "notes\n"]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("\x1b[r", "\x1b[1;9r"),
        ("\x1b[3;99r", "\x1b[3;9r"),
        ("\x1b[2;5r", "\x1b[2;5r"),
        ("\x1b[999;999H", "\x1b[9;999H"),
        ("\x1b[10d", "\x1b[9d"),
    ],
)
def test_output_is_kept_off_the_reserved_row_wherever_it_is_split(overlay, output, expected):
    overlay.write_output(draw_screen("me$ ‸"))
    overlay.type_keys(PREFIX, echo="")
    for offset in range(len(output)):
        assert (
            overlay.write_output(output[:offset]) + overlay.write_output(output[offset:])
            == expected
        )


@pytest.mark.parametrize("report", ["\x1b[8;{};40t", "\x1b[48;{};40;0;0t"])
def test_the_terminals_size_reports_exclude_the_reserved_row(overlay, report):
    overlay.write_output(draw_screen("me$ ‸"))
    assert overlay.type_keys(report.format(10), echo="") == report.format(9)


def test_a_caret_that_blinks_is_remembered(overlay):
    overlay.write_output(draw_box(" > "))
    overlay.type_keys("some", echo=draw_box(" > some"))
    overlay.write_output(draw_box(" > some").replace(INVERSE_SPACE, " "))
    assert overlay.is_key_taken(PAGE_DOWN)


def test_a_box_that_an_earlier_command_has_left():
    overlay = SimulatedOverlay(["ssh"], known_prompts=["me$ "])
    box_rows = f"╭{'─' * 38}╮\r\n│ > {{}}{INVERSE_SPACE}\x1b[40G│\r\n╰{'─' * 38}╯\r\n"
    overlay.write_output(HIDE_CURSOR + box_rows.format(""))
    overlay.type_keys("hi", echo="\x1b[3A" + box_rows.format("hi"))
    overlay.type_keys("\r", echo="\x1b[3A\x1b[J" + box_rows.format(""))
    assert overlay.is_docked
    overlay.type_keys("\x03", echo="\x1b[?25hme$ ")
    overlay.type_keys("spin", echo="spin")
    overlay.type_keys("\r", echo="\r\n" + HIDE_CURSOR)
    assert not overlay.is_key_taken(PAGE_DOWN)
    assert not overlay.is_docked


def test_a_first_key_in_the_middle_of_a_synchronized_redraw(overlay):
    overlay.write_output(draw_box(" > "))
    overlay.write_output("\x1b[?2026h\x1b[H\x1b[2J")
    overlay.type_keys("some", echo=draw_box(" > some") + "\x1b[?2026l")
    assert overlay.is_key_taken(PAGE_DOWN)


def test_a_masked_line_that_is_entered_before_its_echo(overlay):
    overlay.write_output(draw_box(" > "))
    overlay.type_keys("secret\r", echo=draw_box(" > ******"))
    overlay.write_output(draw_box(" > "))
    overlay.type_keys("words", echo=draw_box(" > words"))
    overlay.type_keys("\r", echo=draw_box(" > "))
    assert overlay.learned_lines == ["words"]
