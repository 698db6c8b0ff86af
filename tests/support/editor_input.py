"""Helpers that type into termkb's own editors, and seed or read the history that they use."""

from user_home import get_text_before_cursor

from termkb import Engine

_CHUNK_LENGTH = 8


def learn_lines(profile, *lines):
    with Engine.open(profile) as engine:
        for line in lines:
            assert engine.learn(line)


def read_learned_lines(profile):
    with Engine.open(profile, learn=False) as engine:
        return engine.history(1000)


def get_row_below_cursor(terminal):
    """Return the screen row below the cursor, or "" if the cursor is in the last row."""
    rows_below = terminal.lines[terminal.screen.cursor.y + 1 :]
    return rows_below[0] if rows_below else ""


def wait_for_text_before_cursor(terminal, suffix):
    terminal.wait_for(lambda: get_text_before_cursor(terminal).endswith(suffix))


def type_in_chunks(terminal, text):
    """Send `text` a few keys at a time, awaiting each echo, so it is not treated as a paste."""
    for start in range(0, len(text), _CHUNK_LENGTH):
        end = start + _CHUNK_LENGTH
        terminal.send(text[start:end])
        last_word = text[:end].split(" ")[-1]  # word wrap may have moved it to a new row
        wait_for_text_before_cursor(terminal, last_word or " ")
