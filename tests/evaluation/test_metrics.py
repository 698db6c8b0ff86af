"""The evaluation metrics and the simulated user, against values computed by hand."""

import pytest

from termkb.evaluation.metrics import InputCostMetrics, KeypadMetrics, RankMetrics
from termkb.evaluation.simulated_user import count_keys_with_typos, simulate_typing
from termkb.evaluation.word_evaluation import iter_words_with_context


def test_four_letter_word_at_rank_two_has_the_papers_kspc():
    keypad = KeypadMetrics()
    keypad.record_word(letter_count=4, rank=2)
    keypad.record_word(letter_count=9, rank=None)
    assert keypad.compute_metrics() == {"kspc": 1.25, "da1": 0, "da5": 1, "unknown": 50}


def test_rank_metrics_aggregate_listed_and_unlisted_words():
    ranks = RankMetrics()
    ranks.record_word(1, expected_probability=0.5, top_probability=0.5)
    ranks.record_word(3, expected_probability=0.1, top_probability=0.4)
    ranks.record_word(8, expected_probability=0.0, top_probability=0.6)
    ranks.record_word(None, expected_probability=0.0, top_probability=0.5)
    metrics = ranks.compute_metrics()
    assert (metrics["accuracy"], metrics["listed"], metrics["average_rank"]) == (25, 75, 4)
    assert metrics["proximity"] == pytest.approx(30)
    assert metrics["rank_6_10"] == pytest.approx(100 / 3)
    assert ranks.compute_top_percentage(5) == pytest.approx(200 / 3)


def test_input_cost_sums_writing_selection_and_deletion():
    candidates_by_prefix = {"a": ["abcdxx"], "abcd": ["1", "2", "3", "4", "abcdef"]}
    cost = InputCostMetrics()
    cost.record_word("abcdef", lambda prefix: candidates_by_prefix.get(prefix, []))
    assert cost.compute_metrics()["cost"] == pytest.approx((1 + 0.1 + 0.5 + 0.1) / 6)


def test_input_cost_ignores_the_sixth_candidate():
    cost = InputCostMetrics()
    cost.record_word("ab", lambda _: [*"12345", "ab"])
    assert cost.compute_metrics()["cost"] == 1


def test_simulated_user_accepts_a_word_before_punctuation_only_in_prose():
    assert len(simulate_typing("hello.", lambda _: ["hello "], prose=True)) == 2
    assert len(simulate_typing("hello.", lambda _: ["hello "])) == 6


def test_mistyped_word_costs_two_extra_keys_unless_a_suggestion_corrects_it():
    def correct_second_word(text):
        return ["an apple "] if text == "an bp" else []

    assert count_keys_with_typos("an apple", lambda _: []) == 4 + 1 + 7
    assert count_keys_with_typos("an apple", correct_second_word) == 8


def test_words_are_extracted_from_spaced_and_unspaced_scripts():
    words = [word for _, word in iter_words_with_context("don't 2 ga\u030ar 学校ok")]
    assert words == ["don't", "ga\u030ar", "学", "校", "ok"]
