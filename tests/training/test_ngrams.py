"""The trainer's probabilities, compared with independently computed values."""

from collections import Counter, defaultdict

import pytest
from bundle_builder import generate_sentences, join_sentences, train_from_text
from nltk.lm import MLE
from nltk.util import everygrams

from termkb.bundle.reader import Bundle
from termkb.text.tokenizer import END_TOKEN, UNKNOWN_TOKEN
from termkb.training import ngram_counts
from termkb.training.recipe import CorpusSource, Recipe
from termkb.training.trainer import train_bundle

SENTENCES = generate_sentences(1500)
QUANTIZATION_TOLERANCE = 0.07  # a weight is quantized to one byte


def pad_sentence(sentence):
    return [END_TOKEN, *sentence, END_TOKEN]


def build_reference_model(order):
    """Return P(context, word) under Chen and Goodman's interpolated modified Kneser-Ney."""
    raw_counts = Counter(
        ngram for sentence in SENTENCES for ngram in everygrams(pad_sentence(sentence), 2, order)
    )
    counts = Counter(ngram[1:] for ngram in raw_counts)
    for ngram, count in raw_counts.items():
        if len(ngram) == order or ngram[0] == END_TOKEN:
            counts[ngram] += count
    successor_counts = defaultdict(dict)
    for ngram, count in counts.items():
        successor_counts[ngram[:-1]][ngram[-1]] = count
    discounts_by_order = {}
    for length in range(2, order + 1):
        # `n`, `y` and `k` are the paper's symbols.
        n = Counter(count for ngram, count in counts.items() if len(ngram) == length)
        y = n[1] / (n[1] + 2 * n[2])
        discounts_by_order[length] = [0, *(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))]

    def compute_probability(context, word):
        row = successor_counts[context]
        if not context:
            return row[word] / sum(row.values())
        discount_by_count = discounts_by_order[len(context) + 1]
        discounts = {token: discount_by_count[min(count, 3)] for token, count in row.items()}
        backoff_mass = sum(discounts.values()) * compute_probability(context[1:], word)
        return (row.get(word, 0) - discounts.get(word, 0) + backoff_mass) / sum(row.values())

    return compute_probability


@pytest.mark.parametrize("order", [2, 3, 5])
def test_probabilities_match_modified_kneser_ney(tmp_path, order):
    compute_expected = build_reference_model(order)
    with Bundle(train_from_text(tmp_path, join_sentences(SENTENCES), order=order)) as bundle:
        model = bundle.get_model("prose")
        for sentence in SENTENCES[:60]:
            for index, word in enumerate([*sentence, END_TOKEN]):
                context = tuple(pad_sentence(sentence)[: index + 1][1 - order :])
                [actual] = model.get_probabilities(sentence[:index], [word])
                assert actual == pytest.approx(
                    compute_expected(context, word), rel=QUANTIZATION_TOLERANCE
                )
                assert model.get_prefix_mass(sentence[:index], "") == pytest.approx(1, abs=1e-4)


def test_unsmoothed_probabilities_match_nltk_mle(tmp_path):
    oracle = MLE(3)
    oracle.fit(
        [everygrams(pad_sentence(sentence), 1, 3) for sentence in SENTENCES],
        [END_TOKEN, *join_sentences(SENTENCES).split()],
    )
    with Bundle(
        train_from_text(tmp_path, join_sentences(SENTENCES), order=3, smoothing="none")
    ) as bundle:
        for sentence in SENTENCES[:100]:
            [actual] = bundle.get_model("prose").get_probabilities(sentence[:-1], sentence[-1:])
            expected = oracle.score(sentence[-1], pad_sentence(sentence)[-4:-2])
            assert actual == pytest.approx(expected, rel=QUANTIZATION_TOLERANCE)


def test_source_weight_multiplies_counts(tmp_path):
    sources = [CorpusSource(tmp_path / "tea", 3), CorpusSource(tmp_path / "coffee", 1)]
    for source in sources:
        source.path.write_text(f"more {source.path.name}\n" * 10)
    train_bundle(Recipe(sources, smoothing="none"), tmp_path / "out")
    with Bundle(tmp_path / "out") as bundle:
        actual = bundle.get_model("prose").get_probabilities(["more"], ["tea", "coffee"])
    assert actual == pytest.approx([0.75, 0.25], rel=QUANTIZATION_TOLERANCE)


def test_partition_size_does_not_change_the_bundle(tmp_path, monkeypatch):
    expected_bytes = train_from_text(tmp_path, join_sentences(SENTENCES)).read_bytes()
    monkeypatch.setattr(ngram_counts, "PARTITION_SIZE", 1000)
    assert train_from_text(tmp_path, join_sentences(SENTENCES)).read_bytes() == expected_bytes


def test_size_limit_is_met_and_distributions_stay_normalized(tmp_path):
    max_size_bytes = int(0.7 * train_from_text(tmp_path, join_sentences(SENTENCES)).stat().st_size)
    path = train_from_text(tmp_path, join_sentences(SENTENCES), max_size_bytes=max_size_bytes)
    assert 0.85 * max_size_bytes < path.stat().st_size <= max_size_bytes
    with Bundle(path) as bundle:
        for context in [*SENTENCES[:20], [UNKNOWN_TOKEN]]:
            assert bundle.get_model("prose").get_prefix_mass(context, "") == pytest.approx(
                1, abs=1e-4
            )
