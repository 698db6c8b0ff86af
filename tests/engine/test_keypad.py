"""Decoding of phone keypad digits to words."""

import json

import pytest
from bundle_builder import SWEDISH_SENTENCES, train_from_lines
from hypothesis import given
from hypothesis import strategies as st

from termkb import Engine
from termkb.cli import main
from termkb.engine.ime.key_index import KeyIndex
from termkb.text.key_maps import to_keypad_digits


def decode_lines(engine, before, digits, limit=3):
    """Return the line that results from each suggestion for `digits` after `before`."""
    return [
        suggestion.apply(before).rstrip() for suggestion in engine.keypad(before, digits, limit)
    ]


@pytest.fixture
def prose_engine():
    with Engine.open() as engine:
        yield engine


@pytest.mark.parametrize(
    ("word", "digits"),
    [
        ("Good", "4663"),
        ("smörgås", "7667427"),
        ("Øl", "65"),
        ("cafe\u0301", "2233"),
        ("it's", "487"),
    ],
)
def test_accented_and_uppercase_letters_map_to_the_base_letter_digit(word, digits):
    assert to_keypad_digits(word) == digits


@given(st.lists(st.text("adgbå", max_size=4)), st.text("234", min_size=1, max_size=3))
def test_key_index_matches_a_linear_scan(vocabulary, digits):
    exact_indices, prefix_indices = KeyIndex(vocabulary, to_keypad_digits).find_matches(digits)
    word_digits = list(map(to_keypad_digits, vocabulary))
    matches = {index for index, sequence in enumerate(word_digits) if sequence.startswith(digits)}
    expected_exact = {index for index in matches if word_digits[index] == digits}
    assert sorted(exact_indices) == sorted(expected_exact)
    assert sorted(prefix_indices) == sorted(matches - expected_exact)


def test_suggest_command_lists_the_words_for_4663(capsys):
    assert main(["suggest", "--keypad", "4663", "--json"]) == 0
    suggestions = json.loads(capsys.readouterr().out)
    assert {suggestion["text"].lower() for suggestion in suggestions} == {"good ", "home ", "gone "}
    assert {suggestion["start"] for suggestion in suggestions} == {0}


def test_context_changes_the_ranking(prose_engine):
    assert decode_lines(prose_engine, "I want to go ", "4663")[0] == "I want to go home"
    assert decode_lines(prose_engine, "That is very ", "4663")[0] == "That is very good"


def test_completions_rank_below_the_best_exact_match(prose_engine):
    assert "do my homework" in decode_lines(prose_engine, "do my ", "46639")
    assert len(decode_lines(prose_engine, "I want to go ", "466")[0].split()[-1]) == 3


def test_digits_continue_typed_letters(prose_engine):
    assert decode_lines(prose_engine, "very h", "663")[0] == "very home"


@pytest.mark.parametrize("digits", ["", "10", "x", "2" * 1000, "٤"])
def test_invalid_digits_return_no_suggestions(prose_engine, digits):
    assert prose_engine.keypad("", digits) == []


def test_word_is_learned_and_forgotten(prose_engine):
    digits = to_keypad_digits("zorblat")
    assert "ask Zorblat" not in decode_lines(prose_engine, "ask ", digits)
    prose_engine.learn("Please ask Zorblat about it")
    assert decode_lines(prose_engine, "ask ", digits)[0] == "ask Zorblat"
    prose_engine.forget("Zorblat")
    assert "ask Zorblat" not in decode_lines(prose_engine, "ask ", digits)


def test_command_words_come_from_the_bundle_history_and_working_directory(shell, working_directory):
    (working_directory / "zebrafish.txt").touch()
    assert decode_lines(shell.engine, "", "448")[0] == "git"
    assert "cat zebrafish" in decode_lines(shell.engine, "cat ", "93272")
    shell.learn_lines("deploy --quux prod")
    assert decode_lines(shell.engine, "deploy ", "7889")[0] == "deploy --quux"


def test_swedish_words_match_the_digits_of_their_base_letters(tmp_path):
    with Engine.open(bundle=train_from_lines(tmp_path, SWEDISH_SENTENCES)) as engine:
        assert decode_lines(engine, "Vi ", "427")[0] == "Vi går"
        assert decode_lines(engine, "Han är ", "427")[0] == "Han är här"


def test_unigram_mode_ignores_context(tmp_path):
    bundle = train_from_lines(
        tmp_path, ["a good day"] * 5 + ["go home"] * 2, order=2, smoothing="none"
    )
    unigram_only = {"keypad.ngrams": 0, "keypad.unigram": 1}
    with Engine.open(bundle=bundle, weights=unigram_only) as engine:
        assert decode_lines(engine, "go ", "4663") == ["go good", "go home"]
    with Engine.open(bundle=bundle, weights=unigram_only | {"keypad.bigram": 1}) as engine:
        assert decode_lines(engine, "go ", "4663") == ["go home", "go good"]
