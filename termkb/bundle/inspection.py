"""Operations that read a whole bundle: summary, integrity check and bulk n-gram decoding."""

from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray, IntArray
from termkb.bundle.binary_format import (
    MODEL_NAMES,
    RESERVED_ID_COUNT,
    SUCCESSOR_DTYPE,
    WEIGHT_BY_BYTE,
    unpack_ids,
)
from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.pinyin_readings import load_readings
from termkb.bundle.reader import Bundle
from termkb.bundle.writer import NgramWeights, compute_content_digest

_MAX_METADATA_LENGTH = 200


class ModelInfo(NamedTuple):
    """The summary of one n-gram model."""

    name: str
    order: int
    word_count: int
    ngram_count: int


class BundleInfo(NamedTuple):
    """The summary that `termkb bundle info` prints."""

    size_bytes: int
    #: The `about` table and the locale, with control characters removed.
    metadata: dict[str, str]
    models: list[ModelInfo]
    tag_count: int
    qgram_count: int


def describe_bundle(bundle: Bundle) -> BundleInfo:
    """Return the size, metadata and row counts of `bundle`."""
    metadata_rows = bundle.fetch_rows(
        "SELECT key, value FROM about UNION ALL SELECT 'locale', locale FROM android_metadata",
        column_types=(str, str),
    )
    models = []
    for name in MODEL_NAMES:
        if model := bundle.get_model(name):
            word_count = len(model.vocabulary) - RESERVED_ID_COUNT
            query = f"SELECT total(length(successors) / 3) FROM {name}_ngrams"
            models.append(ModelInfo(name, model.order, word_count, _fetch_integer(bundle, query)))
    page_count = _fetch_integer(bundle, "PRAGMA page_count")
    return BundleInfo(
        size_bytes=page_count * _fetch_integer(bundle, "PRAGMA page_size"),
        metadata={_sanitize_text(key): _sanitize_text(value) for key, value in metadata_rows},
        models=models,
        tag_count=_fetch_integer(bundle, "SELECT count(*) FROM tags"),
        qgram_count=_fetch_integer(bundle, "SELECT count(*) FROM qgrams"),
    )


def verify_bundle(bundle: Bundle) -> None:
    """Read every table of `bundle`, and raise TermkbError at the first inconsistency."""
    quick_check_rows = bundle.fetch_rows("PRAGMA quick_check(1)")
    bundle.check_integrity(quick_check_rows == [("ok",)], "SQLite's quick_check failed")
    load_readings(bundle)
    digest_rows = bundle.fetch_rows("SELECT value FROM about WHERE key = 'sha256'")
    actual_digest = compute_content_digest(bundle.iterate_rows)
    bundle.check_integrity(digest_rows == [(actual_digest,)], "its checksum does not match")
    for name in MODEL_NAMES:
        if model := bundle.get_model(name):
            _verify_model(bundle, name, model)
    prose_model = bundle.get_model("prose")
    bundle.check_integrity(prose_model, "it has no prose model")
    if prose_model:
        for (qgram,) in bundle.fetch_rows("SELECT qgram FROM qgrams", column_types=(str,)):
            bundle.find_words_with_qgram(qgram, prose_model.vocabulary)
    if tags := bundle.load_tags():
        for (word_id,) in bundle.fetch_rows("SELECT word FROM emissions", column_types=(int,)):
            bundle.load_emissions(word_id, tags)


def read_all_ngrams(bundle: Bundle, model_name: str) -> tuple[NgramWeights, FloatArray]:
    """Return a model's n-grams, sorted by context and code, and the back-off weight of each."""
    query = f"SELECT context, successors FROM {model_name}_ngrams"
    rows = bundle.fetch_rows(query, column_types=(int, bytes))
    rows.sort(key=lambda row: row[0] % 2**64)
    contexts = np.array([context for context, _ in rows], np.int64).view(np.uint64)
    blobs = [blob for _, blob in rows]

    # Each blob is one back-off byte, followed by the successors.
    blob_lengths = np.array([len(blob) for blob in blobs], int)
    successor_counts, remainders = np.divmod(blob_lengths, SUCCESSOR_DTYPE.itemsize)
    bundle.check_integrity(
        (remainders == 1).all(), f"an n-gram of the {model_name} model is malformed"
    )
    successors = np.frombuffer(b"".join(blob[1:] for blob in blobs), SUCCESSOR_DTYPE)
    codes = successors["code"]
    bundle.check_integrity(
        ((codes > 0) & (codes <= len(read_coded_ids(bundle, model_name)))).all(),
        f"an n-gram of the {model_name} model has an invalid word code",
    )

    row_indices = np.repeat(np.arange(len(rows)), successor_counts)
    weights = WEIGHT_BY_BYTE[successors["weight"]]
    backoffs = WEIGHT_BY_BYTE[[blob[0] for blob in blobs]]
    totals = (backoffs + np.bincount(row_indices, weights, len(rows)))[row_indices]
    ngrams = NgramWeights(contexts[row_indices], codes, weights / totals)
    return ngrams, backoffs[row_indices] / totals


def read_coded_ids(bundle: Bundle, model_name: str) -> IntArray:
    """Return the ids of the words with code 1, code 2 and so on."""
    query = "SELECT coded FROM models WHERE name = ? LIMIT 1"
    [(blob,)] = bundle.fetch_rows(query, model_name, column_types=(bytes,))
    return unpack_ids(blob)


def _verify_model(bundle: Bundle, name: str, model: NgramModel) -> None:
    keys = list(model.vocabulary.keys)[RESERVED_ID_COUNT:]
    bundle.check_integrity(keys == sorted(keys), f"the {name} model's words are not sorted")
    words = list(model.vocabulary.words)[RESERVED_ID_COUNT:]
    bundle.check_integrity(_read_words(bundle, name) == words, "its words and keys differ")
    bundle.check_integrity(abs(model.unigrams.sum() - 1) < 0.01, "its unigrams do not sum to 1")
    read_all_ngrams(bundle, name)


def _read_words(bundle: Bundle, model_name: str) -> list[object]:
    """Return a model's rows of the `words` table, without the reserved tokens."""
    query = """SELECT word FROM models JOIN words
        ON id BETWEEN first_word + 2 AND first_word + length(unigrams) / 4 - 1
        WHERE name = ? ORDER BY id"""
    return [word for (word,) in bundle.iterate_rows(query, model_name)]


def _fetch_integer(bundle: Bundle, query: str) -> int:
    return int(bundle.fetch_rows(query)[0][0])


def _sanitize_text(text: str) -> str:
    return "".join(filter(str.isprintable, text[:_MAX_METADATA_LENGTH]))
