"""Fit `EditCosts` to a file of `typed<TAB>intended` word pairs, and print the costs.

The fit maximizes the probability of each intended word among the shipped bundle's words that are
similar to the typo. A word's total cost is linear in the edit costs while its optimal alignment is
unchanged, so finite differences give the count of each edit type.
"""

import argparse
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from fit_commands.softmax import Choice, fit_weights

from termkb.bundle.reader import Bundle
from termkb.engine.prose.word_block import BlockQuery, WordBlock
from termkb.text.edit_distance import EditCosts, ErrorModel
from termkb.text.letter_matrix import build_cost_tables

#: Lists of complete English words contain no evidence for these costs.
FIXED_COST_NAMES = ("missing_accent", "apostrophe_deletion")
FINITE_DIFFERENCE_STEP = 0.01
SIMILAR_WORD_COUNT = 40
MAX_CANDIDATE_COST = 20


def read_pairs(path: Path) -> set[tuple[str, ...]]:
    """Return the distinct (typed, intended) pairs in the file at `path`."""
    return {tuple(line.split("\t")[:2]) for line in path.read_text("utf-8").splitlines()}


def build_choices(
    bundle: Bundle, pairs: Iterable[tuple[str, ...]], initial_costs: dict[str, float]
) -> Iterator[Choice]:
    """Yield a training example for each of `pairs` whose intended word has a competitor.

    The features are the negated count of each edit type in `initial_costs`, and log frequency.
    """
    ngrams = bundle.get_model("prose")
    block, keys = WordBlock(ngrams, slice(0, len(ngrams.vocabulary))), ngrams.vocabulary.keys
    error_model = ErrorModel(touch_rate=0)
    perturbed_models = [
        ErrorModel(EditCosts(**{name: cost + FINITE_DIFFERENCE_STEP}), touch_rate=0)
        for name, cost in initial_costs.items()
    ]
    priors = np.sqrt(ngrams.unigrams)
    for typed, intended in pairs:
        if not (intended_id := ngrams.vocabulary.find_key_id(intended)):
            continue
        query = BlockQuery(build_cost_tables(error_model, typed, math.inf), priors, slice(0, 0))
        similar_ids = block.find_candidates(query, 0, SIMILAR_WORD_COUNT)
        ids = np.union1d(similar_ids, [intended_id])
        costs = error_model.compute_costs(typed, [keys[word_id] for word_id in ids])
        is_candidate = costs < MAX_CANDIDATE_COST
        ids, costs = ids[is_candidate], costs[is_candidate]
        if intended_id not in ids or len(ids) < 2:
            continue
        words = [keys[word_id] for word_id in ids]
        perturbed = [model.compute_costs(typed, words) for model in perturbed_models]
        edit_counts = (np.array(perturbed) - costs).T / FINITE_DIFFERENCE_STEP
        features = np.column_stack([-edit_counts, np.log(ngrams.unigrams[ids])]).astype(np.float32)
        offsets = edit_counts @ list(initial_costs.values()) - costs
        yield Choice(features, offsets, ids == intended_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--without", type=Path, nargs="*", default=[], help="pairs to exclude")
    parser.add_argument("--sample", type=int, default=1500, help="number of pairs to use")
    args = parser.parse_args()
    pairs = sorted(read_pairs(args.pairs).difference(*map(read_pairs, args.without)))
    sampled_pairs = pairs[:: max(1, len(pairs) // args.sample)]

    initial_costs = {
        name: cost for name, cost in EditCosts()._asdict().items() if name not in FIXED_COST_NAMES
    }
    with Bundle.open() as bundle:
        choices = list(build_choices(bundle, sampled_pairs, initial_costs))
    # A typo list has each word about once, whatever its frequency, so that gets its own weight.
    prior = initial_costs | {"frequency": 0.5}
    for name, value in fit_weights([choices], prior, regularization=0.001).items():
        print(f"{name} = {value:.1f}")


if __name__ == "__main__":
    main()
