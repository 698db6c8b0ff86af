"""Wu and Araki: the rank of the correct phrase, learning Chinese from an empty dictionary."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from experiment_support import ExperimentContext, open_prose_model, print_table
from pypinyin import lazy_pinyin

from termkb.bundle.ngram_model import NgramModel
from termkb.engine.ime.chinese_characters import ChineseLanguageModel
from termkb.engine.ime.input_methods import get_group_weights
from termkb.engine.ime.phrase_induction import PhraseInducer, PhraseRule
from termkb.evaluation.bundle_scoring import EvaluationConfig, open_isolated_engine
from termkb.evaluation.metrics import RankMetrics

#: The paper's uniform baseline, 23.5% in the top five, implies lists of about 21 candidates.
MIN_LIST_LENGTH = 11
MAX_RANKS = (1, 5, 10, 20)

#: Returns a score for each rule, given the text so far.
type RuleScorer = Callable[[str, list[PhraseRule]], Sequence[float]]


def run_experiment(context: ExperimentContext) -> None:
    lines = context.read_corpus("papers/chinese.txt.xz")
    test_start = len(lines) // 2
    test_end = test_start + round(2500 * context.sample_scale)
    sentences = lines[test_start:test_end]
    bundle_path = context.ensure_bundle("chinese", lines[:test_start] + lines[test_end:])
    with open_prose_model(bundle_path) as ngrams:
        inducer = PhraseInducer()
        scorers = _create_scorers(ngrams, inducer)
        ranks_by_scorer, list_lengths = _replay_sentences(sentences, inducer, scorers)
    print(f"{len(sentences):,} sentences; {len(list_lengths):,} lists with a correct phrase,")
    print(f"of median length {statistics.median(list_lengths)}\n")

    uniform_baseline = [
        100 * statistics.mean(min(max_rank / length, 1) for length in list_lengths)
        for max_rank in MAX_RANKS
    ]
    series: dict[str, Sequence[float | None]] = {"even spread": uniform_baseline}
    for name, ranks in ranks_by_scorer.items():
        series[name] = [ranks.compute_top_percentage(max_rank) for max_rank in MAX_RANKS]
    rows = [
        ("paper, even spread", None, 23.5, 47.0, 94.1),
        ("paper", 10.9, 45.3, 70.0, 94.1),
        *((name, *percentages) for name, percentages in series.items()),
    ]
    print_table(["ranking", *(f"top {max_rank}" for max_rank in MAX_RANKS)], rows, decimal_places=1)
    plotted_names = ("even spread", "credibility", "termkb's defaults, with a bundle")
    plotted_series = {name: series[name] for name in plotted_names}
    context.save_plot("pinyin-ranks", ("in the first", "%"), MAX_RANKS, plotted_series)
    print_table(
        ["characters typed as pinyin", "first, %", "in the strip, %"],
        [(length, *_evaluate_pinyin(bundle_path, sentences[-100:], length)) for length in (2, 4)],
        decimal_places=0,
    )


def _evaluate_pinyin(
    bundle_path: Path, sentences: Sequence[str], chunk_length: int
) -> tuple[float, float]:
    """Type `sentences` as pinyin, `chunk_length` characters at a time.

    Return the percentages of the chunks whose correct conversion is first, and is in the strip.
    """
    first_hits, strip_hits = [], []
    with open_isolated_engine(EvaluationConfig(bundle_path=bundle_path)) as engine:
        for sentence in sentences:
            for chunk in re.finditer(f"[一-鿿]{{1,{chunk_length}}}", sentence):
                text = sentence[: chunk.start()] + "".join(lazy_pinyin(chunk[0]))
                suggested_lines = [suggestion.apply(text) for suggestion in engine.suggest(text)]
                expected_line = sentence[: chunk.end()]
                first_hits.append(expected_line in suggested_lines[:1])
                strip_hits.append(expected_line in suggested_lines)
            engine.learn(sentence)
    return 100 * statistics.fmean(first_hits), 100 * statistics.fmean(strip_hits)


def _create_scorers(ngrams: NgramModel, inducer: PhraseInducer) -> dict[str, RuleScorer]:
    def create_model(**weight_overrides: float) -> ChineseLanguageModel:
        weights = get_group_weights("chinese", {}) | weight_overrides
        return ChineseLanguageModel(ngrams, inducer, weights)

    default_model = create_model()

    def score_by_frequency(text: str, rules: list[PhraseRule]) -> list[float]:
        return [rule.phrase_count for rule in rules]

    def score_by_credibility(text: str, rules: list[PhraseRule]) -> list[float]:
        """Return the paper's priority function, with its coefficients."""
        return [
            5 * rule.correct_count
            - 7 * rule.incorrect_count
            + 2 * rule.phrase_count
            + len(rule.phrase)
            for rule in rules
        ]

    def score_with_related_words(text: str, rules: list[PhraseRule]) -> list[float]:
        priorities = score_by_credibility(text, rules)
        counts = inducer.count_cooccurrences(text, rules)
        return [priority + 3 * count for priority, count in zip(priorities, counts, strict=True)]

    def score_with_bundle(text: str, rules: list[PhraseRule]) -> list[float]:
        def compute_sequence_probability(chars: str) -> float:
            return math.prod(
                default_model.get_probability(text + chars[:index], char)
                for index, char in enumerate(chars)
            )

        return [
            max(score, compute_sequence_probability(rule.prediction))
            for rule, score in zip(rules, default_model.score_rules(text, rules), strict=True)
        ]

    return {
        "frequency alone": score_by_frequency,
        "credibility": score_by_credibility,
        "credibility and related words": score_with_related_words,
        "termkb, without either": create_model(credibility=0, related=0).score_rules,
        "termkb, with credibility": create_model(related=0).score_rules,
        "termkb's defaults": default_model.score_rules,
        "termkb's defaults, with a bundle": score_with_bundle,
    }


def _replay_sentences(
    sentences: Sequence[str], inducer: PhraseInducer, scorers: dict[str, RuleScorer]
) -> tuple[dict[str, RankMetrics], list[int]]:
    """Type and learn each sentence, always accepting the longest correct prediction.

    Return that prediction's ranks under each of `scorers`, and the length of each ranked list.
    """
    ranks_by_scorer: dict[str, RankMetrics] = defaultdict(RankMetrics)
    list_lengths = []
    for sentence in sentences:
        position = 1
        while position < len(sentence):
            text, remainder = sentence[:position], sentence[position:]
            rules = inducer.find_rules(text)
            predictions = {rule.prediction for rule in rules}
            expected = max(filter(remainder.startswith, predictions), key=len, default="")
            if expected and len(predictions) >= MIN_LIST_LENGTH:
                list_lengths.append(len(predictions))
                for name, score_rules in scorers.items():
                    ranking = _rank_predictions(rules, score_rules(text, rules))
                    ranks_by_scorer[name].record_word(ranking.index(expected) + 1)
            position += len(expected) or 1
        inducer.add_sentence(sentence)
    return ranks_by_scorer, list_lengths


def _rank_predictions(rules: Sequence[PhraseRule], scores: Sequence[float]) -> list[str]:
    """Return the distinct predictions of `rules`, by descending score."""
    scored_rules = sorted(zip(scores, rules, strict=True), key=lambda pair: -pair[0])
    return list(dict.fromkeys(rule.prediction for _, rule in scored_rules))
