"""The strip's layout, slot stability, and the edits of accepts."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from termkb.config.settings import Config
from termkb.frontend.key_bindings import KeyTable
from termkb.frontend.key_recorder import KeyRecorder, TextEdit
from termkb.frontend.strip import get_visible_slots, layout_strip
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.theme import Span, Theme
from termkb.suggestion import Suggestion


def build_suggestions(text, *words, ghost=""):
    start = text.rfind(" ") + 1
    slots = [word and Suggestion(start, word) for word in (*words, None, None, None)]
    return SuggestionSet(text, ghost, tuple(slots[:3]))


def layout_rows(suggestions, columns=40, unicode=True, may_split=False):
    config = Config()
    keys, theme = (
        KeyTable(config, supports_unicode=unicode),
        Theme(config, supports_unicode=unicode),
    )
    return layout_strip(suggestions, columns, keys, theme, may_split=may_split)


def render_rows(*args, **options):
    return ["".join(span.text for span in row.spans) for row in layout_rows(*args, **options)]


def get_slot_texts(suggestions):
    return [suggestion and suggestion.text for suggestion in suggestions.slots]


def test_a_valid_suggestion_keeps_its_slot_even_if_the_engine_drops_it():
    before = build_suggestions("git c", "commit ", "checkout ", "cherry-pick ")
    after = before.merge_response(
        build_suggestions("git ch", "cherry-pick ", "chmod ", "check-attr ")
    )
    assert get_slot_texts(after) == ["chmod ", "checkout ", "cherry-pick "]


def test_a_correction_keeps_its_slot_only_while_the_typing_follows_it():
    before = build_suggestions("somth", "smooth ", "something ")
    assert get_slot_texts(before.merge_response(build_suggestions("somthi"))) == [
        None,
        "something ",
        None,
    ]


def test_after_backspace_a_repeated_suggestion_has_its_old_slot():
    before = build_suggestions("git ch", "chmod ", "checkout ")
    assert get_slot_texts(
        before.merge_response(build_suggestions("git c", "checkout ", "commit "))
    ) == [*("commit ", "checkout ", None)]


def test_a_fully_typed_suggestion_is_removed():
    assert get_slot_texts(build_suggestions("gi", "git ").advance_to("git")) == [None, None, None]
    assert build_suggestions("gi", ghost="t log").advance_to("git ").ghost == "log"


@given(
    st.lists(st.text("ab /日e\u0301😀", min_size=1, max_size=60), min_size=1, max_size=3),
    st.integers(1, 120),
    st.booleans(),
    st.booleans(),
)
def test_the_strip_never_reaches_the_last_column(labels, columns, unicode, may_split):
    case = build_suggestions("", *labels), columns, unicode, may_split
    assert all(wcswidth(row) < columns and (unicode or row.isascii()) for row in render_rows(*case))
    assert columns < 30 or sum(len(row.targets) for row in layout_rows(*case)) == len(labels)


@pytest.mark.parametrize("columns", [30, 35, 40])
def test_elided_labels_keep_their_distinguishing_words(columns):
    prefix = "docker compose -f deploy/production.yml "
    [text] = render_rows(
        build_suggestions("", prefix + "up", prefix + "logs", prefix + "down"), columns
    )
    _, first, second, third = re.split("[↓⇟⇞]", text)
    assert "up" in first and "logs" in second and "down" in third


def test_long_labels_use_a_second_row_instead_of_elision():
    long_first = build_suggestions("", "git merge feature/discount", "git checkout", "git branch")
    assert render_rows(long_first, may_split=True) == [
        "↓ git merge feature/discount",
        "⇟ git checkout  ⇞ git branch",
    ]
    long_second = build_suggestions("", "git commit", "git checkout feature/discount", "git branch")
    assert render_rows(long_second, may_split=True)[1] == "⇟ git checkout feature/discount"
    assert len(render_rows(long_first, 100, may_split=True)) == 1


def test_only_whole_words_are_elided():
    lines = ("git add cart.py", 'git commit -m "Support discounts"', "git checkout main")
    [text] = render_rows(build_suggestions("", *lines))
    assert "…" in text
    assert set(re.findall(r"\w+", text)) <= set(re.findall(r"\w+", " ".join(lines)))


def test_a_word_that_is_too_long_keeps_its_end():
    [text] = render_rows(
        build_suggestions("", "implementations", "implementation's", "implementational")
    )
    assert re.fullmatch("↓ i.*ions ⇟ .*on's ⇞ i.*onal", text)


@pytest.mark.parametrize(
    ("lines", "expected_labels"),
    [
        (("vim src/configuration.py", "vim src/notifications.py"), ["…config…", "…notific…"]),
        (("cat log.20260101a", "cat log.20260101b"), ["…260101a", "…0260101b"]),
        (("ssh host 10.0.2.7", "ssh host db"), ["…10.0.2.7", "ssh…db"]),
    ],
)
def test_an_elided_label_has_no_isolated_characters(lines, expected_labels):
    [text] = render_rows(build_suggestions("", *lines), 23)
    assert text.split()[1::2] == expected_labels


def test_a_label_does_not_repeat_all_of_a_long_word():
    typed = 'Path("cart.py").read_'
    assert render_rows(build_suggestions(typed, f"{typed}text()")) == ["↓ …read_text()"]
    assert render_rows(build_suggestions("documentation", "documentation to ")) == [
        "↓ documentation to"
    ]


def test_a_long_label_gets_the_width_that_short_ones_do_not_use():
    [text] = render_rows(build_suggestions("", "a ", "internationalisation ", "in "), 34)
    assert "internationalisation" in text


def test_a_suggestion_of_spaces_has_a_visible_label():
    assert render_rows(build_suggestions("", "  ")) == ["↓ ␣␣"]


def test_suggestions_that_differ_in_a_trailing_space_share_a_slot():
    before = build_suggestions("ps | ", "less ", "grep ")
    assert get_slot_texts(before.merge_response(build_suggestions("ps | g", "grep"))) == [
        None,
        "grep",
        None,
    ]


def test_a_correction_of_an_earlier_word_never_erases_later_input():
    before = SuggestionSet("pritn(1, p", "", (Suggestion(0, "print(1, p"), None, None))
    assert get_slot_texts(before.advance_to("pritn(1, pr")) == [None, None, None]


def test_a_tap_finds_the_slot_at_its_column():
    suggestions = build_suggestions("", "日本語 ", None, "third ")
    [row], [text] = layout_rows(suggestions), render_rows(suggestions)
    column = wcswidth(text[: text.index("third")])
    assert [row.find_target_at(x) for x in (0, 7, 15, column, 39)] == ["1", "1", None, "3", None]


def test_a_correction_and_the_ghost_are_distinguishable_without_color(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    theme, suggestions = Theme(Config()), build_suggestions("teh", "the ", "tehran ")
    [row], [text] = layout_rows(suggestions), render_rows(suggestions)
    assert "*the" in text and "*tehran" not in text
    assert theme.render_spans([Span("ghost", "x")]) == "\x1b[2;4mx\x1b[m"
    assert "\x1b[3" not in theme.render_spans(row.spans)


def test_the_introduction_fits_40_columns():
    assert all(len(line) < 40 for line in KeyTable(Config()).format_introduction())


def test_a_correction_erases_only_from_the_first_difference_and_can_be_undone():
    recorder = KeyRecorder()
    edit = recorder.record_accept(build_suggestions("need somth", "something "), "1")
    assert edit.to_keystrokes() == "\x7f\x7fething "
    assert recorder.record_undo().apply_to(edit.apply_to("need somth")) == "need somth"
    assert recorder.record_undo() is None
    assert [key.action for key in recorder.keys] == ["take", "undo"]


def test_accepting_a_ghost_word_includes_its_space():
    assert KeyRecorder().record_accept(
        build_suggestions("git", ghost=" commit -m"), "word"
    ) == TextEdit("", " commit ")


@pytest.mark.parametrize(("is_prose", "result"), [(True, "hello,"), (False, "hello ,")])
def test_punctuation_replaces_an_accepted_space_in_prose(is_prose, result):
    recorder = KeyRecorder(is_prose=is_prose)
    text = recorder.record_accept(build_suggestions("he", "hello "), "1").apply_to("he")
    assert recorder.record_character(",").apply_to(text) == result
    recorder.record_character(" ")
    assert recorder.record_character(",") == TextEdit("", ",")


@pytest.mark.parametrize("text", ["rm x\n", "a\x1b[A", "a\tb"])
def test_no_accept_types_a_control_character(text):
    assert KeyRecorder().record_accept(build_suggestions("", text), "1") is None


@pytest.mark.parametrize("may_split", [False, True])
@pytest.mark.parametrize("columns", range(20, 90, 7))
def test_a_destructive_label_is_shown_whole_or_cannot_be_accepted(columns, may_split):
    label = "users set name = 'somebody' where id = 99;"
    suggestions = build_suggestions("update ", "orders ", "items ")
    suggestions = suggestions._replace(
        slots=(*suggestions.slots[:2], Suggestion(7, label, is_destructive=True))
    )
    is_whole = label in "".join(render_rows(suggestions, columns, may_split=may_split))
    visible_slots = get_visible_slots(layout_rows(suggestions, columns, may_split=may_split))
    assert bool(suggestions.drop_hidden_slots(visible_slots).get_accepted_line("3")) == is_whole
    assert {"1", "2"} <= visible_slots
    assert is_whole or columns < 70
