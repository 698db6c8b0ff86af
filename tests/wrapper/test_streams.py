"""The overlay forwards arbitrary input and output unchanged, wherever it is split into chunks."""

import pyte
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated_overlay import create_overlay

from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.suggestion import Suggestion
from termkb.terminal.screen import Screen

COLUMNS = 12
EDITS = ["ab", "$ ", "\r", "\r\n", "\x1b[K", "\x1b[31m", "\x1b[m", "a longer text"]
MOVES = ["\b", "\t", *(f"\x1b[{count}{final}" for count in ("", 3) for final in "CDGPX@")]
EDGE_CASES = [
    *("日", "e\u0301", "☁\ufe0f", "\x1b7", "\x1b8", "\x1bM", "\x1bc", "\x1b[?7l", "\x1b[?7h"),
    *(
        "\x1b[?2004h",
        "\x1b[?1049h",
        "\x1b[?1049l",
        "\x1b[?4m",
        "\x1b[38:2::1:2:3m",
        "\x1bP+q\x1b\\",
    ),
    *("\x1b]133;A\x07", "\x1b]133;D;1\x07", "\x1b]7;file:///%ff\x07", "\x1b]0;title", "\x1b["),
    *(f"\x1b[{count}{final}" for count in ("", 2, 99999) for final in "ABEFHJKLMSbdr"),
]
KEYS = ["a", "b", " ", "é", "\r", "\x7f", "\t", "\x03", "\x1b", "\x1b[A", "\x1b[200~", "\x1b[201~"]


def generate_streams(chunks):
    return st.lists(st.sampled_from(chunks), max_size=6).map("".join).map(str.encode)


OUTPUT_STREAMS = generate_streams([*EDITS, *MOVES, *EDGE_CASES]) | st.binary(max_size=4)
EVENT_LISTS = st.lists(
    st.tuples(st.just("keys"), generate_streams(KEYS))
    | st.tuples(st.just("echoed"), generate_streams(["a", "b", " ", "日"]))
    | st.tuples(st.just("output"), OUTPUT_STREAMS)
    | st.tuples(st.just("output"), st.just(b"\r\n\x1b]133;A\x07$ "))
    | st.tuples(st.just("resize"), st.integers(1, 30)),
    max_size=30,
)


@settings(max_examples=300)
@given(EVENT_LISTS, st.booleans())
def test_every_byte_is_forwarded(events, has_engine):
    overlay, typed_bytes = create_overlay(["bash"], COLUMNS, 4), b""
    for now, (kind, data) in enumerate(events):
        if kind == "resize":
            overlay.handle_resize(data, data // 4 + 1, now)
        if kind in ("keys", "echoed"):
            typed_bytes += data
            overlay.handle_input(data, now)
        if kind in ("output", "echoed"):
            overlay.to_terminal.clear()
            overlay.handle_output(data, now)
            assert data in overlay.to_terminal
        overlay.handle_timeout(now)
        requests = overlay.tracker.requests
        queries = [request for request in requests if isinstance(request, SuggestionQuery)]
        requests.clear()
        for query in queries if has_engine else ():
            slots = (Suggestion(0, "日本語 word"), None, Suggestion(len(query.text), "x"))
            response = SuggestionSet(query.text, "a ghost 日本 that wraps", slots)
            overlay.handle_replies([response], now)
    assert overlay.to_program == typed_bytes


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*EDITS, *MOVES]), max_size=12))
def test_the_cursor_row_matches_an_emulator(chunks):
    screen, emulator = Screen(200, 30), pyte.Screen(200, 30)
    screen.queue_output("".join(chunks).encode())
    screen.process_backlog()
    pyte.Stream(emulator).feed("".join(chunks))
    assert screen.x == emulator.cursor.x
    assert screen.row.get_text().rstrip() == emulator.display[emulator.cursor.y].rstrip()
