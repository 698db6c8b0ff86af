"""Request de-duplication, stale responses, stable slots, refinement and mode filtering."""

import pytest

from termkb.frontend.suggestion_set import KeypadWord, SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery, SuggestionState
from termkb.suggestion import Suggestion


@pytest.fixture
def state(monkeypatch):
    for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"):
        monkeypatch.delenv(name, raising=False)
    return SuggestionState()


def build_response(text, *words, ghost=""):
    slots = [Suggestion(0, word) for word in words]
    return SuggestionSet(text, ghost, (*slots, None, None, None)[:3])


def complete_query(state, query, *words, ghost=""):
    """Send `query` and receive its response at time 1. Return the displayed slots' texts."""
    assert state.start_request(query, 0)
    state.receive_response(build_response(query.text, *words, ghost=ghost), 1)
    return get_slot_texts(state, query)


def get_slot_texts(state, query):
    return [slot and slot.text for slot in state.get_suggestions(query).slots]


def test_only_one_request_is_pending_and_an_answered_query_is_not_repeated(state):
    query = SuggestionQuery("c", "both")
    assert state.start_request(query, 0)
    assert not state.start_request(query, 0)
    assert not state.start_request(SuggestionQuery("ca", "both"), 0)
    state.receive_response(build_response("c", "cat"), 1)
    assert not state.start_request(query, 1)
    assert state.start_request(SuggestionQuery("ca", "both"), 1)


def test_a_response_for_an_earlier_text_is_not_displayed(state):
    state.start_request(SuggestionQuery("c", "both"), 0)
    state.receive_response(build_response("c", "cat"), 1)
    assert get_slot_texts(state, SuggestionQuery("ca", "both")) == [None, None, None]


def test_a_response_to_a_request_from_before_a_reset_is_not_displayed(state):
    query = SuggestionQuery("c", "both")
    state.start_request(query, 0)
    state.reset()
    state.receive_response(build_response("c", "cat"), 1)
    state.receive_refinement(build_response("c", "cat"), 1)
    assert get_slot_texts(state, query) == [None, None, None]
    assert state.start_request(query, 1)


def test_a_displayed_suggestion_keeps_its_slot_before_and_after_the_next_response(state):
    complete_query(state, SuggestionQuery("c", "both"), "cow", "cat")
    query = SuggestionQuery("ca", "both")
    assert get_slot_texts(state, query) == [None, "cat", None]
    assert complete_query(state, query, "cat", "car") == ["car", "cat", None]


def test_keypad_words_do_not_keep_their_slots(state):
    complete_query(state, SuggestionQuery("46", "strip-only", KeypadWord(2, 0)), "in", "go")
    query = SuggestionQuery("46", "strip-only", KeypadWord(2, 1))
    assert complete_query(state, query, "go", "ho") == ["go", "ho", None]


def test_the_mode_also_filters_the_earlier_suggestions(state):
    complete_query(state, SuggestionQuery("c", "both"), "cat", ghost="atalog")
    assert state.get_suggestions(SuggestionQuery("ca", "ghost-only")) == SuggestionSet(
        "ca", "talog"
    )
    assert state.get_suggestions(SuggestionQuery("ca", "strip-only")) == build_response("ca", "cat")


@pytest.mark.parametrize(
    ("delay_seconds", "is_ssh", "expected_word"),
    [(0.09, False, "cab"), (0.11, False, "car"), (0.01, True, "car")],
)
def test_a_refinement_replaces_only_unread_suggestions(
    state, monkeypatch, delay_seconds, is_ssh, expected_word
):
    if is_ssh:
        monkeypatch.setenv("SSH_CONNECTION", "127.0.0.1 50000 127.0.0.1 22")
    complete_query(state, SuggestionQuery("c", "both"), "cow", "cat")
    query = SuggestionQuery("ca", "both")
    complete_query(state, query, "car")
    state.receive_refinement(build_response("ca", "cab"), 1 + delay_seconds)
    assert get_slot_texts(state, query) == [expected_word, "cat", None]


def test_a_late_refinement_fills_an_empty_display(state):
    query = SuggestionQuery("c", "both")
    complete_query(state, query)
    state.receive_refinement(build_response("c", "cat"), 2)
    assert get_slot_texts(state, query) == ["cat", None, None]


def test_a_late_refinement_adds_descriptions_and_changes_no_suggestion(state):
    query = SuggestionQuery("c", "both")
    complete_query(state, query, "cow", "cat", ghost="ut")
    slots = Suggestion(0, "cat", description="Concatenate"), Suggestion(0, "cab"), None
    state.receive_refinement(SuggestionSet("c", "p", slots, ghost_description="Copy"), 2)
    expected_slots = Suggestion(0, "cow"), slots[0], None
    assert state.get_suggestions(query) == SuggestionSet("c", "ut", expected_slots)
