"""N-gram counting in bounded memory, which retains the n-grams of highest utility.

Token occurrences are partitioned on disk by their preceding word. An n-gram, the other successors
of its context and all their suffixes down to the bigram are then in the same partition, so each
partition is counted and scored independently.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray, IntArray
from termkb.bundle.binary_format import CODE_BITS, END_CODE, MAX_CODE, UNKNOWN_CODE
from termkb.training.vocabulary_selection import EncodedCorpus

type RecordArray = np.ndarray[tuple[int, ...], np.dtype[np.void]]

#: Occurrences per partition. One word can precede more; above four times this they are sampled.
PARTITION_SIZE = 2_000_000
_OCCURRENCE_DTYPE = np.dtype([("context", "u8"), ("code", "u2"), ("weight", "f4")])
_NGRAM_DTYPE = np.dtype(
    [
        ("context", "u8"),  # as in the bundle: the nearest word's code in the lowest bits
        ("code", "u2"),
        ("count", "f4"),
        ("mass", "f4"),  # the count, with each occurrence weighted by its source
        ("context_mass", "f4"),
        ("utility", "f4"),
    ]
)
#: Accurate enough to score n-grams before the real discounts are estimated.
_APPROXIMATE_DISCOUNT = 0.85
#: Counts of counts have one bin for each count from 0 to 4, and one for all higher counts.
_HISTOGRAM_BIN_COUNT = 6


class NgramCounts(NamedTuple):
    """The counts from which one model is estimated."""

    #: Source-weighted unigram counts, indexed by word id.
    word_masses: FloatArray
    #: The bigrams, the trigrams and so on. The suffix of each n-gram is present too.
    tables: list[RecordArray]
    #: For each table, the histogram of Kneser-Ney counts before pruning.
    counts_of_counts: IntArray


def truncate_contexts(contexts: IntArray, length: int) -> IntArray:
    """Return the nearest `length` words of each packed context."""
    return np.asarray(contexts & np.uint64(2 ** (CODE_BITS * length) - 1))


def prune_table(table: RecordArray, utility_threshold: float) -> RecordArray:
    """Return the n-grams of `table` whose utility exceeds `utility_threshold`."""
    return table[table["utility"] > utility_threshold]


def count_ngrams(
    corpus: EncodedCorpus,
    source_weights: Sequence[float],
    min_counts: Sequence[int],
    limit: int,
    temporary_directory: Path,
    advance_progress: Callable[[float], None],
) -> NgramCounts:
    """Return about `limit` n-grams of highest utility. `min_counts` has one item per order >= 2."""
    word_counts, word_masses = _count_words(corpus, source_weights)
    tables: list[RecordArray] = [np.empty(0, _NGRAM_DTYPE) for _ in min_counts]
    counts_of_counts = np.zeros((len(tables), _HISTOGRAM_BIN_COUNT), int)
    if not tables:
        return NgramCounts(word_masses, tables, counts_of_counts)

    coded_masses = word_masses[corpus.lexicon.coded_ids]
    unigram_by_code = np.concatenate([[1.0], coded_masses / word_masses.sum()])
    threshold = 0.0
    partitions = _partition_occurrences(corpus, source_weights, word_counts, temporary_directory)
    for occurrences in partitions:
        new_tables, suffix_indices = _count_partition(occurrences, unigram_by_code, min_counts)
        _propagate_utilities(new_tables, suffix_indices)
        counts_of_counts += _compute_counts_of_counts(new_tables, suffix_indices)
        for index in range(len(tables)):
            tables[index] = np.concatenate(
                [tables[index], prune_table(new_tables[index], threshold)]
            )
        del new_tables, suffix_indices  # lowers peak memory while the next partition is counted
        if sum(map(len, tables)) > 1.5 * limit:
            utilities = np.concatenate([table["utility"] for table in tables])
            threshold = float(np.partition(utilities, -limit - 1)[-limit - 1])
            tables = [prune_table(table, threshold) for table in tables]
        advance_progress(len(occurrences) / float(word_counts.sum()))
    return NgramCounts(word_masses, tables, counts_of_counts)


def _count_words(
    corpus: EncodedCorpus, source_weights: Sequence[float]
) -> tuple[FloatArray, FloatArray]:
    """Return the unweighted and the source-weighted count of each word id."""
    vocabulary_size = len(corpus.lexicon.words)
    counts, masses = np.zeros(vocabulary_size), np.zeros(vocabulary_size)
    for word_ids, source_index in corpus.iterate_id_blocks():
        np.add.at(counts, word_ids[1:], 1.0)
        np.add.at(masses, word_ids[1:], float(source_weights[source_index]))
    return counts, masses


def _partition_occurrences(
    corpus: EncodedCorpus, source_weights: Sequence[float], word_counts: FloatArray, directory: Path
) -> Iterator[RecordArray]:
    """Write all occurrences to one file per partition in `directory`, then yield each in turn."""
    coded_ids = corpus.lexicon.coded_ids
    code_by_id = np.zeros(len(word_counts), np.uint16)
    code_by_id[coded_ids] = np.arange(1, len(coded_ids) + 1)
    count_by_code = np.bincount(np.maximum(code_by_id, UNKNOWN_CODE), word_counts, MAX_CODE + 1)
    offset_by_code = count_by_code.cumsum() - count_by_code
    partition_by_code = (offset_by_code // PARTITION_SIZE).astype(np.uint16)
    partition_sizes = np.bincount(partition_by_code, count_by_code)
    sampling_strides = np.ceil(partition_sizes / (4 * PARTITION_SIZE)).astype(int)

    paths: dict[int, Path] = {}
    for word_ids, source_index in corpus.iterate_id_blocks():
        occurrences = _extract_occurrences(code_by_id[word_ids], source_weights[source_index])
        partitions = partition_by_code[truncate_contexts(occurrences["context"], 1)]
        occurrences = occurrences.take(partitions.argsort(kind="stable"))
        chunks = np.split(occurrences, np.bincount(partitions).cumsum()[:-1])
        for partition, chunk in enumerate(chunks):
            if len(chunk):
                stride = sampling_strides[partition]
                chunk["weight"] *= stride
                path = paths.setdefault(partition, directory / f"partition-{partition}")
                with path.open("ab") as file:
                    file.write(chunk[::stride].tobytes())
    for _, path in sorted(paths.items()):
        yield np.fromfile(path, _OCCURRENCE_DTYPE)
        path.unlink()


def _extract_occurrences(codes: IntArray, source_weight: float) -> RecordArray:
    """Return each word of a block with its packed context. Code 0 means a word has no code."""
    occurrences = np.zeros(len(codes) - 1, _OCCURRENCE_DTYPE)
    occurrences["code"] = codes[1:]
    occurrences["weight"] = source_weight
    context_codes = np.maximum(codes[:-1], UNKNOWN_CODE).astype(np.uint64)
    for distance in range(64 // CODE_BITS):
        occurrences["context"] |= context_codes << np.uint64(CODE_BITS * distance)
        # A context extends to the start of its sentence and no further.
        is_complete = (context_codes == END_CODE) | (context_codes == 0)
        context_codes = np.where(is_complete, 0, np.roll(context_codes, 1))
        context_codes[np.flatnonzero(codes[:-1] == END_CODE)] = 0
    return occurrences


def _count_partition(
    occurrences: RecordArray, unigram_by_code: FloatArray, min_counts: Sequence[int]
) -> tuple[list[RecordArray], list[IntArray]]:
    """Return a table per order, and for each n-gram the index of its suffix in the previous table.

    An n-gram's utility is the log-likelihood that the corpus would lose without it (Seymore and
    Rosenfeld's weighted difference), under absolute discounting.
    """
    # Swapping bytes makes the nearest word sort first, so one sort groups every order's contexts.
    sort_order = occurrences["context"].byteswap().argsort()
    contexts = occurrences["context"][sort_order]
    codes = occurrences["code"][sort_order]
    weights = occurrences["weight"][sort_order]
    suffix_by_occurrence = codes.astype(np.intp)
    probabilities = unigram_by_code
    tables: list[RecordArray] = []
    suffix_indices: list[IntArray] = []
    for context_length, min_count in enumerate(min_counts, 1):
        long_enough = np.flatnonzero(contexts >> np.uint64(CODE_BITS * (context_length - 1)))
        contexts, codes, weights, suffix_by_occurrence = (
            column[long_enough] for column in (contexts, codes, weights, suffix_by_occurrence)
        )
        truncated_contexts = truncate_contexts(contexts, context_length)
        context_by_occurrence = np.cumsum(truncated_contexts != np.roll(truncated_contexts, 1))
        _, first_occurrences, ngram_by_occurrence, counts = np.unique(
            context_by_occurrence << CODE_BITS | codes,
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )

        # From here on, the arrays have one item per distinct n-gram.
        suffixes = suffix_by_occurrence[first_occurrences]
        context_indices = context_by_occurrence[first_occurrences]
        masses = np.bincount(ngram_by_occurrence, weights)
        context_masses = np.bincount(context_indices, masses)[context_indices]
        discounts = _APPROXIMATE_DISCOUNT * masses / counts
        backoffs = np.bincount(context_indices, discounts)[context_indices] / context_masses
        backoff_probabilities = backoffs * probabilities[suffixes]
        probabilities = (masses - discounts) / context_masses + backoff_probabilities
        utilities = (masses - discounts) * np.log(probabilities / backoff_probabilities)

        table = np.empty(len(counts), _NGRAM_DTYPE)
        table["context"] = truncated_contexts[first_occurrences]
        table["code"] = codes[first_occurrences]
        table["count"], table["mass"], table["context_mass"] = counts, masses, context_masses
        table["utility"] = np.where((counts >= min_count) & (table["code"] > 0), utilities, 0)
        tables.append(table)
        suffix_indices.append(suffixes)
        suffix_by_occurrence = ngram_by_occurrence
    return tables, suffix_indices


def _propagate_utilities(tables: Sequence[RecordArray], suffix_indices: Sequence[IntArray]) -> None:
    """Raise each suffix's utility to that of its extensions, so that pruning retains it."""
    for index in reversed(range(1, len(tables))):
        utilities = tables[index - 1]["utility"].copy()
        np.maximum.at(utilities, suffix_indices[index], tables[index]["utility"].copy())
        tables[index - 1]["utility"] = utilities


def _compute_counts_of_counts(
    tables: Sequence[RecordArray], suffix_indices: Sequence[IntArray]
) -> IntArray:
    """Return each table's histogram of Kneser-Ney counts: extension counts, else raw counts."""
    histograms = []
    for index, table in enumerate(tables):
        counts = table["count"].astype(int)
        if index + 1 < len(tables):
            extension_counts = np.bincount(suffix_indices[index + 1], minlength=len(counts))
            counts = np.where(extension_counts, extension_counts, counts)
        bins = np.minimum(counts, _HISTOGRAM_BIN_COUNT - 1)
        histograms.append(np.bincount(bins, minlength=_HISTOGRAM_BIN_COUNT))
    return np.array(histograms)
