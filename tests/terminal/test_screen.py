"""The screen model agrees with tmux, on real programs' output and on random sequences."""

import random
import shlex

import pytest
from emulated_terminal import EmulatedTerminal
from executables import require_executable
from tmux import TmuxPane

from termkb.terminal.output_parser import OutputParser
from termkb.terminal.row import UNKNOWN_CELL
from termkb.terminal.screen import Screen
from termkb.terminal.style import DEFAULT_STYLE, Style, apply_graphic_rendition

COLUMNS, ROWS = 40, 12
CLEAR = b"\x1b[H\x1b[2J"
STRING_SEQUENCES = [
    "\x1bktitle\x1b\\",
    "\x1b]0;title\x07",
    "\x1b]8;;file:///a\x1b\\",
    "\x1b]0;cancelled\x18",
    "\x1bP+q544e\x1b\\",
    "\x1bPtmux;\x1b\x1b]0;inner\x07\x1b\x1b[1mtext\x1b\\",
    "\x1b_Gi=1;AAAA\x1b\\",
    "\x1b^message\x1b\\",
    "\x1bXstring\x1b\\",
]
SHELL_KEYS = ["seq 30\r", "echo " + "wide 日本語 " * 6, "\x01\x06\x06x\x1b[3~", "\r"]
#: The command, and the keys after each of which the screen is compared.
PROGRAMS = {
    "tmux": (
        "tmux -f /dev/null -S socket start ; set -g destroy-unattached on ; new sh",
        ["seq 30\r", "\x02%", "seq 40\r", '\x02"', "echo " + "x" * 50 + "\r", "\x02[", "\x1b[5~"],
    ),
    "screen": ("screen -c screenrc sh", ["seq 30\r", "\x01S", "\x01|", "seq 9\r"]),
    "vim": ("vim -u NONE -N -n text", ["\x06", "3dd", "O日本 new\x1b", "\x19\x19", ":vs\r", "G"]),
    "less": ("less text", [" ", "k", "/7\r", "G"]),
    "nano": ("nano -I text", ["\x1b[6~", "\x0b", "typed", "\x1b[5~"]),
    "htop": ("htop", ["\x1b[B", "t"]),
    "bash": ("bash --norc", SHELL_KEYS),
    "zsh": ("zsh -f", SHELL_KEYS),
}


def emulate_output(data, screen=None):
    screen = screen or Screen(COLUMNS, ROWS)
    screen.queue_output(data)
    screen.process_backlog()
    return screen


def assert_equal_to_tmux(chunks, directory):
    """Write each of `chunks` to the model and to a tmux pane, and compare their text and cursor."""
    for index, chunk in enumerate(chunks):
        (directory / f"{index}.out").write_bytes(chunk + b"\x1b]2;shown %d\x07" % index)
    # The pane's replies to queries are read, but only `@` continues the loop.
    script = f"stty raw -echo; for i in $(seq 0 {len(chunks)}); do cat $i.out; read -rd @; done"
    screen = Screen(COLUMNS, ROWS)
    with TmuxPane("bash", "-c", script, columns=COLUMNS, rows=ROWS, cwd=directory) as pane:
        for index, chunk in enumerate(chunks):
            title = f"shown {index}\n"
            pane.wait_for(lambda title=title: pane.run_tmux("display", "-p", "#T") == title)
            cursor, *rows = pane.run_tmux(
                "display", "-p", "#{cursor_x} #{cursor_y}", ";", "capture-pane", "-p"
            ).splitlines()
            emulate_output(chunk, screen)
            assert [row.get_full_text().rstrip() for row in screen.rows[screen.top :]] == rows
            assert f"{screen.x} {screen.y - screen.top}" == cursor
            pane.send("@")


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_output_of_a_real_program(name, tmp_path):
    command, key_groups = PROGRAMS[name]
    (tmp_path / "text").write_text("".join(f"line {n} {'word ' * (n % 11)}\n" for n in range(60)))
    (tmp_path / "screenrc").write_text("startup_message off\nautodetach off\n")
    (tmp_path / "sockets").mkdir(0o700)
    program, *arguments = shlex.split(command)
    env = {"HOME": str(tmp_path), "SCREENDIR": str(tmp_path / "sockets"), "TMUX": ""}
    argv = require_executable(program), *arguments
    parser, chunks = OutputParser(), [CLEAR]
    with EmulatedTerminal(*argv, columns=COLUMNS, rows=ROWS, env=env, cwd=tmp_path) as terminal:
        terminal.stream.feed = lambda _: None  # pyte raises an exception on vim's output
        terminal.wait_for(lambda: terminal.output)
        for keys in key_groups:
            terminal.send(keys)
            while terminal.read_output(0.05):  # any point in the output is valid to compare
                pass
            chunks.append(parser.parse_output(terminal.output)[0])
            terminal.output = b""
    # capture-pane prints a line-drawing character as the letter that encodes it.
    assert_equal_to_tmux([chunk.replace(b"\x1b(0", b"") for chunk in chunks], tmp_path)


def generate_sequence(generator):
    count, row, column = (generator.randint(0, limit) for limit in (4, ROWS + 2, COLUMNS + 2))
    # Terminals differ in most functions while a wrap is pending, so text is followed by CHA.
    text = "".join(generator.choices("abc é", k=generator.randint(1, 50))) + f"\x1b[{column}G"
    return generator.choice(
        [
            *[text] * 8,
            *("\r", "\n", "\r\n", "\x1bM", "\x1bD", "\x1bE", "\x1b7", "\x1b8", "\x1b[r"),
            *(f"\x1b[{count}{final}" for final in "ABCDEFSTX"),
            *(f"\x1b[{count % 3}K", f"\x1b[{count % 2}J", f"\x1b[{row}d", f"\r\x1b[{count}P"),
            *(f"\x1b[{row};{column}H", f"\x1b[{count};{row + 2}r", f"\x1b[4{count}m", "\x1b[m"),
            *(f"\x1b[3;9r\x1b[{count + 3}H\x1b[{count % 3}{final}" for final in "LM"),
            generator.choice(STRING_SEQUENCES),
        ]
    )


def test_random_sequences(tmp_path):
    generator = random.Random(1)
    chunks = ["".join(generate_sequence(generator) for _ in range(25)).encode() for _ in range(40)]
    assert_equal_to_tmux([CLEAR + b"\x1b7", *chunks], tmp_path)


@pytest.mark.parametrize("sequence", STRING_SEQUENCES)
def test_a_string_sequence_prints_nothing_wherever_it_is_split(sequence):
    data = f"a{sequence}b".encode()
    for offset in range(len(data)):
        parser, screen = OutputParser(), Screen(COLUMNS, ROWS)
        for chunk in (data[:offset], data[offset:]):
            emulate_output(parser.parse_output(chunk)[0], screen)
        assert (screen.get_text_before_cursor(), parser.is_mid_sequence) == ("ab", False)


def test_column_margins_limit_scrolling():
    data = CLEAR + b"ab|cd\r\nef|gh\x1b[?69h\x1b[4;5s\x1b[S"
    assert [row.get_text(0, 5) for row in emulate_output(data).rows[:2]] == ["ab|gh", "ef|  "]


def test_the_primary_screen_returns_after_the_alternate_one():
    screen = emulate_output(b"me$ vi\x1b[?1049h\x1b[5;5Htext\x1b[?1049l")
    assert (screen.get_text_before_cursor(), screen.is_owned) == ("me$ vi", False)


def test_skipped_output_keeps_its_modes_and_leaves_unknown_cells():
    screen = emulate_output(b"\x1b[?1049h" + CLEAR)
    emulate_output(b"\x1b[?25l\x1b[1;5r" + b"bulk\r\n" * 30_000, screen)
    assert (screen.scroll_rows, 25 in screen.modes) == (range(5), False)
    assert [screen.rows[y].get_cell(0) for y in (3, 4, 5)] == ["b", " ", UNKNOWN_CELL]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("1;38;5;7;48;2;1;2;3", Style("38;5;7", "48;2;1;2;3", frozenset("1"))),
        ("38:2::1:2:3;4:3;58;5;1", Style("38:2::1:2:3", "", frozenset("4"))),
        ("7;101;;092", Style("92")),
        ("1;2;7;22;27;31;39", DEFAULT_STYLE),
    ],
)
def test_graphic_rendition(parameters, expected):
    assert apply_graphic_rendition(DEFAULT_STYLE, parameters) == expected
