"""The editor's word wrapping."""

from hypothesis import given
from hypothesis import strategies as st

from termkb.editor.word_wrap import WrappedText, count_columns


@given(st.text("ab \n日\t", max_size=80), st.sampled_from([1, 60]), st.integers(6, 40))
def test_rows_cover_the_text_and_fit_the_screen(fragment, repeat_count, column_count):
    text = fragment.replace("\n", "") * (repeat_count - 1) + fragment
    wrapped = WrappedText(text, column_count)
    rows = list(wrapped.iterate_rows_down(0))
    assert [row.start for row in rows] == [0, *(row.next_start for row in rows[:-1])]
    assert "".join(text[row.start : row.next_start] for row in rows) == text
    for row in rows:
        assert count_columns(text[row.start : row.end].removesuffix(" ")) < column_count
    assert list(wrapped.iterate_rows_up(len(text))) == rows[::-1]


def test_rows_break_between_words():
    text = "one two three four"
    rows = WrappedText(text, 11).iterate_rows_down(0)
    assert [text[row.start : row.end] for row in rows] == ["one two ", "three four"]
