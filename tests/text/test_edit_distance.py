"""The error model and the q-gram index, against rapidfuzz and brute force."""

import pytest
from bundle_builder import generate_sentences, join_sentences, train_from_text
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, Levenshtein

from termkb.bundle.reader import Bundle
from termkb.engine.prose.qgram_lexicon import QgramLexicon
from termkb.text.edit_distance import EditCosts, ErrorModel
from termkb.text.keyboard_layouts import get_locale_layout
from termkb.text.typo_statistics import DEFAULT_TOUCH_RATE

WORDS = st.text("abeé'", min_size=1, max_size=8)


def compute_prefix_distance(typed, word, metric=Levenshtein):
    return min(metric.distance(typed, word[:end]) for end in range(len(word) + 1))


@given(WORDS, st.lists(WORDS, min_size=1, max_size=6))
def test_unit_costs_equal_levenshtein_distance(typed, words):
    error_model = ErrorModel.create_levenshtein()
    assert list(error_model.compute_costs(typed, words, incomplete_cost=0)) == [
        compute_prefix_distance(typed, word) for word in words
    ]
    for word, cost in zip(words, error_model.compute_costs(typed, words), strict=True):
        assert cost == Levenshtein.distance(typed, word) or len(word) > 2 * len(typed) + 1


@given(WORDS, WORDS)
def test_a_transposition_of_unit_cost_gives_the_optimal_string_alignment(typed, word):
    costs = EditCosts._make(1.0 for _ in EditCosts._fields)._replace(first_letter=0, long_gap=0)
    [cost] = ErrorModel(costs, touch_rate=0).compute_costs(typed, [word], incomplete_cost=0)
    assert cost == compute_prefix_distance(typed, word, OSA)


@pytest.mark.parametrize(
    ("typed", "probable_word", "improbable_word"),
    [
        ("cst", "cat", "cut"),
        ("form", "from", "farms"),
        ("leter", "letter", "lester"),
        ("cant", "can't", "canst"),
        ("cafe", "café", "cafa"),
        ("plkan", "plan", "plkn"),
    ],
)
def test_common_typos_have_lower_cost(typed, probable_word, improbable_word):
    low_cost, high_cost = ErrorModel().compute_costs(typed, [probable_word, improbable_word])
    assert low_cost < high_cost


@pytest.mark.parametrize(
    ("layout", "typed", "neighbor_word", "distant_word"),
    [
        ("qwerty", "bxt", "bzt", "bmt"),
        ("azerty", "blt", "bmt", "bnt"),
        ("qwertz", "bxt", "byt", "bzt"),
        ("dvorak", "bht", "bdt", "bjt"),
        ("colemak", "bnt", "bet", "bpt"),
    ],
)
def test_neighbors_depend_on_the_layout(layout, typed, neighbor_word, distant_word):
    costs = ErrorModel(layout=layout).compute_costs(typed, [neighbor_word, distant_word])
    assert costs[0] + 2 < costs[1]


@pytest.mark.parametrize(
    ("locale", "layout"),
    [
        ("en_US", "qwerty"),
        ("fr_FR.UTF-8", "azerty"),
        ("fr-CA", "qwerty"),
        ("fr_CH", "qwertz"),
        ("de", "qwertz"),
        ("", "qwerty"),
    ],
)
def test_locale_gives_its_usual_layout(locale, layout):
    assert get_locale_layout(locale) == layout


def test_recorded_typo_has_lower_cost():
    error_model = ErrorModel()
    [initial_cost] = error_model.compute_costs("cxt", ["cut"])
    error_model.record_typo("x", "u")
    assert error_model.compute_costs("cxt", ["cut"])[0] < initial_cost - 2


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.15])
def test_touch_rate_converges_after_a_change_of_keyboard(rate):
    error_model = ErrorModel()
    for typo_count in [20] * 50 + [round(100 * rate)] * 150:
        error_model.record_keys(154)  # about 100 letters
        for _ in range(typo_count):
            error_model.record_typo("r", "t")
    estimate = error_model.statistics.touch_factor * DEFAULT_TOUCH_RATE
    assert estimate == pytest.approx(rate, rel=0.25)


def test_a_replaced_word_is_no_typo():
    error_model = ErrorModel()
    error_model.record_typo("big", "our")
    assert error_model.statistics.touch_factor == error_model.statistics.spelling_factor == 1


@pytest.fixture(scope="module")
def lexicon_and_keys(tmp_path_factory):
    text = (
        join_sentences(generate_sentences(1500, words=600))
        + "banana bananas Tartar stateststatestastatestate"
    )
    with Bundle(train_from_text(tmp_path_factory.mktemp("index"), text, order=1)) as bundle:
        ngrams = bundle.get_model("prose")
        yield QgramLexicon(bundle, ngrams), list(ngrams.vocabulary.keys)


@given(data=st.data(), max_distance=st.integers(0, 3))
def test_qgram_search_matches_brute_force(lexicon_and_keys, data, max_distance):
    lexicon, keys = lexicon_and_keys
    word = data.draw(st.sampled_from(keys[2:]))
    start, end = sorted(data.draw(st.lists(st.integers(0, len(word)), min_size=2, max_size=2)))
    typed = word[:start] + data.draw(st.text("abnst", max_size=2)) + word[end:] or "a"
    distances = {key: compute_prefix_distance(typed, key) for key in keys[2:]}
    expected = {key: distance for key, distance in distances.items() if distance <= max_distance}
    matches = lexicon.find_within_distance(typed, max_distance)
    assert {keys[word_id]: distance for word_id, distance in matches.items()} == expected
