"""The description of the first suggestion: its position, clipping and lifetime."""

from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from termkb.config.settings import Config, load_config
from termkb.frontend.description import add_description, are_descriptions_enabled
from termkb.frontend.key_bindings import KeyTable
from termkb.frontend.strip import layout_strip
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.theme import Theme
from termkb.suggestion import Suggestion

KEYS, THEME = KeyTable(Config(), supports_unicode=True), Theme(Config(), supports_unicode=True)


def build_suggestions(words, description):
    slots = [word and Suggestion(5, word, description=description) for word in words]
    return SuggestionSet("grep --", "", tuple(slots))


def to_texts(rows):
    return ["".join(span.text for span in row.spans) for row in rows]


def render_rows(suggestions, column_count=40):
    strip = layout_strip(suggestions, column_count, KEYS, THEME)
    return to_texts(add_description(strip, suggestions, column_count, KEYS, THEME))


def test_description_follows_the_key_of_the_first_suggestion():
    suggestions = build_suggestions([None, "--count", "--color"], "Print a count")
    assert render_rows(suggestions)[1] == "⇟: Print a count"
    with_ghost = suggestions._replace(ghost="include=")
    assert render_rows(with_ghost)[1] == ""
    assert render_rows(with_ghost._replace(ghost_description="Search"))[1] == "→: Search"


def test_split_strip_has_the_description_in_its_spare_columns():
    words = ["--include-dir", "--initial-tab", "--invert-match"]
    rows = render_rows(build_suggestions(words, "Search only matching files"))
    assert rows[1] == "⇞ --invert-match  ↓: Search only match…"


@given(
    st.lists(st.text("ab-", min_size=1, max_size=40), min_size=3, max_size=3),
    st.text("a 日\x1b\n\x9b", max_size=120),
    st.integers(5, 120),
)
def test_description_changes_no_label_and_fits(words, description, column_count):
    rows = render_rows(build_suggestions(words, description), column_count)
    plain_rows = render_rows(build_suggestions(words, ""), column_count)
    for row, plain_row in zip(rows, plain_rows, strict=True):
        assert row.startswith(plain_row)
        assert row.isprintable()
        assert wcswidth(row) < column_count


def test_description_ends_with_the_described_word():
    suggestions = SuggestionSet("git ch", "eckout main", ghost_description="Switch branches")
    assert suggestions.advance_to("git check").ghost_description == "Switch branches"
    assert not suggestions.advance_to("git checkout m").ghost_description
    assert not suggestions.advance_to("git chx").ghost_description


def test_config_disables_descriptions(tmp_path):
    path = tmp_path / "config.toml"
    assert are_descriptions_enabled(load_config(path), "shell")
    path.write_text("descriptions = false")
    assert not are_descriptions_enabled(load_config(path), "shell")
