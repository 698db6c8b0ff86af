"""Fit the source weights of one model in model/recipe.toml, and print them.

The fit maximizes the likelihood of equally weighted held-out texts under an approximation of the
trainer's model: weighted counts, absolute discounting, and no pruning.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from build_model import read_sources
from scipy.optimize import minimize

from termkb.arrays import FloatArray, IntArray
from termkb.system.text_files import read_text_blocks
from termkb.text.tokenizer import is_word, tokenize_prose
from termkb.training.command_examples import tokenize_examples
from termkb.training.corpus import Corpus

NGRAM_ORDER = 4
DISCOUNT = 0.85
UNSEEN_PROBABILITY = 1e-6
EPSILON = 1e-9
#: By model, the L2 penalty on log weights, so that a few held-out texts cannot eliminate a source.
REGULARIZATION = {"prose": 0.0005, "shell": 0.001, "python": 0.005, "sql": 0.003}
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def encode_texts(paths: Sequence[Path], model_name: str) -> tuple[list[IntArray], list[str]]:
    """Return the token ids of each file in `paths`, and the token of each id."""
    blocks_by_file: defaultdict[int, list[IntArray]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary_directory:
        corpus = Corpus(Path(temporary_directory, "corpus"))
        for file_index, path in enumerate(paths):
            for block in read_text_blocks(path):
                if model_name == "prose":
                    tokens = tokenize_prose(block.lower())
                else:
                    tokens = tokenize_examples(block.split("\n"), model_name)
                corpus.add_block(tokens, file_index)
        for token_ids, file_index in corpus.iterate_blocks():
            blocks_by_file[file_index].append(token_ids[1:])
    return [np.concatenate(blocks) for blocks in blocks_by_file.values()], list(corpus.tokens)


def hash_ngrams(token_ids: IntArray) -> Iterator[tuple[IntArray, IntArray]]:
    """Yield, for each order, the context hash and the n-gram hash at every position."""
    context_hashes = np.zeros(len(token_ids), np.uint64)
    for _ in range(NGRAM_ORDER):
        ngram_hashes = (context_hashes + token_ids.astype(np.uint64) + 1) * HASH_MULTIPLIER
        yield context_hashes, ngram_hashes
        context_hashes = np.roll(ngram_hashes, 1)


def count_occurrences(queries: IntArray, values: IntArray) -> IntArray:
    """Return the number of times that each of `queries` occurs in `values`."""
    sorted_values = np.sort(values)
    return sorted_values.searchsorted(queries, "right") - sorted_values.searchsorted(queries)


def compute_statistics(source_ids: IntArray, held_out_ids: IntArray) -> FloatArray:
    """Return the counts in `source_ids` that predict each of `held_out_ids`.

    Each order has three rows: the discounted n-gram count, the context's total discount, and the
    context's count.
    """
    statistics = []
    orders = zip(hash_ngrams(source_ids), hash_ngrams(held_out_ids), strict=True)
    for (source_contexts, source_ngrams), (contexts, ngrams) in orders:
        _, distinct_indices = np.unique(source_ngrams, return_index=True)
        discounted_counts = (count_occurrences(ngrams, source_ngrams) - DISCOUNT).clip(0)
        successor_counts = count_occurrences(contexts, source_contexts[distinct_indices])
        context_counts = count_occurrences(contexts, source_contexts)
        statistics.append([discounted_counts, DISCOUNT * successor_counts, context_counts])
    return np.array(statistics, np.float32)


def fit_source_weights(
    statistics: FloatArray, position_weights: FloatArray, regularization: float
) -> FloatArray:
    """Return a weight per source of `statistics`, and print the perplexity before and after."""

    def compute_loss(log_weights: FloatArray) -> float:
        mixed_statistics = np.tensordot(np.exp(log_weights, dtype=np.float32), statistics, 1)
        probabilities = np.full(len(position_weights), UNSEEN_PROBABILITY)
        for counts, discounts, totals in mixed_statistics:
            probabilities = (counts + (discounts + EPSILON) * probabilities) / (totals + EPSILON)
        penalty = regularization * log_weights @ log_weights
        return float(penalty - position_weights @ np.log(probabilities))

    initial = np.zeros(len(statistics))
    result = minimize(compute_loss, initial, method="L-BFGS-B", tol=1e-5, options={"eps": 0.01})
    before, after = np.exp(compute_loss(initial)), np.exp(result.fun)
    print(f"# perplexity {before:.1f} with equal weights, {after:.1f} with fitted weights")
    return np.exp(result.x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=REGULARIZATION)
    parser.add_argument("corpora", type=Path, help="directory with prose/train and commands/train")
    parser.add_argument("held_out", type=Path, nargs="+")
    args = parser.parse_args()
    sources = read_sources(args.corpora, args.model)
    paths = [*args.held_out, *(source.path for source in sources.values())]
    texts, tokens = encode_texts(paths, args.model)
    held_out_texts, source_texts = texts[: len(args.held_out)], texts[len(args.held_out) :]

    token_weights = np.ones(len(tokens))
    if args.model == "prose":  # weight each word by the keystrokes that it could save
        token_weights = np.sqrt([len(token) * is_word(token) for token in tokens])
    text_weights = [token_weights[text] / token_weights[text].sum() for text in held_out_texts]
    position_weights = np.concatenate(text_weights) / len(held_out_texts)
    held_out_ids = np.concatenate(held_out_texts)
    statistics = np.array([compute_statistics(text, held_out_ids) for text in source_texts])
    weights = fit_source_weights(statistics, position_weights, REGULARIZATION[args.model])
    for name, weight in zip(sources, weights, strict=True):
        print(f"{name} = {weight:.2g}")


if __name__ == "__main__":
    main()
