"""Serialization of a bundle, which atomically replaces its output file when it is complete."""

import hashlib
import os
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files
from itertools import pairwise
from operator import ne
from pathlib import Path
from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray, IntArray
from termkb.bundle.binary_format import (
    KEY_TERMINATOR,
    RESERVED_ID_COUNT,
    SUCCESSOR_DTYPE,
    extract_qgrams,
    pack_ids,
    quantize_weights,
)
from termkb.bundle.database import READINGS_TABLE_QUERY, REQUIRED_TABLES
from termkb.bundle.reader import Bundle, PosTags
from termkb.errors import TermkbError
from termkb.text.tokenizer import is_word

_TEMPORARY_FILENAME = "bundle.sqlite"


class Lexicon(NamedTuple):
    """A model's words, in the order of `bundle.vocabulary.Vocabulary`."""

    words: Sequence[str]
    #: The ids of the words with code 1, code 2 and so on.
    coded_ids: IntArray
    #: The ids of the words that must not be suggested.
    hidden_ids: IntArray


class NgramWeights(NamedTuple):
    """Parallel arrays of n-grams of order 2 and up. A context's back-off is 1 - sum(weights)."""

    contexts: IntArray
    codes: IntArray
    weights: FloatArray


def compute_content_digest(execute_query: Callable[[str], Iterable[object]]) -> str:
    """Return the SHA-256 of every table except `about`, read through `execute_query`."""
    tables = sorted(set(REQUIRED_TABLES) - {"about"})
    if any(execute_query(READINGS_TABLE_QUERY)):
        tables.append("readings")
    digest = hashlib.sha256()
    for table in tables:
        for row in execute_query(f"SELECT * FROM {table} ORDER BY 1"):
            digest.update(ascii(row).encode())
    return digest.hexdigest()


@contextmanager
def create_bundle(path: Path) -> Iterator[BundleWriter]:
    """Yield a writer whose bundle replaces `path` if the block exits without an exception."""
    if path.is_dir():
        raise TermkbError(f"{path}: is a directory")
    if not path.parent.is_dir():
        raise TermkbError(f"{path}: its parent directory does not exist")
    with tempfile.TemporaryDirectory(prefix=".termkb-", dir=path.parent) as directory:
        temporary_path = Path(directory, _TEMPORARY_FILENAME)
        try:
            with closing(sqlite3.connect(temporary_path)) as connection:
                writer = BundleWriter(connection, Path(directory))
                yield writer
                writer.set_metadata({"sha256": compute_content_digest(connection.execute)})
                writer.compact_database()
        except sqlite3.Error as error:
            raise TermkbError(f"{path}: {error}") from error
        with temporary_path.open("rb") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)


class BundleWriter:
    """Fills the tables of a new bundle. `create_bundle` yields one."""

    def __init__(self, connection: sqlite3.Connection, temporary_directory: Path) -> None:
        self.connection = connection
        #: On the output's file system, because /tmp may be backed by memory.
        self.temporary_directory = temporary_directory
        connection.executescript((files("termkb.model") / "schema.sql").read_text("utf-8"))
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")

    def compact_database(self) -> None:
        """Commit, and remove the free pages."""
        self.connection.commit()
        self.connection.execute("VACUUM")

    def measure_size(self) -> int:
        """Compact the database, and return its size in bytes."""
        self.compact_database()
        return (self.temporary_directory / _TEMPORARY_FILENAME).stat().st_size

    def set_metadata(self, metadata: Mapping[str, str]) -> None:
        """Insert or replace rows of the `about` table."""
        self.connection.executemany("REPLACE INTO about VALUES (?, ?)", metadata.items())

    def set_locale(self, locale: str) -> None:
        self._insert_rows("android_metadata", [(locale,)])

    def copy_tables(self, bundle: Bundle, *, excluded_table: str) -> None:
        """Copy the rows of `bundle`, but not its schema, except those of `excluded_table`."""
        for table in REQUIRED_TABLES:
            if table != excluded_table:
                self._insert_rows(table, bundle.iterate_rows(f"SELECT * FROM {table}"))

    def add_model(self, name: str, lexicon: Lexicon, order: int) -> None:
        """Add the model `name` with its vocabulary; `set_ngrams` completes it.

        The prose model must be added first, because q-grams and emissions use its word ids.
        """
        words = lexicon.words
        [(first_word_id,)] = self.connection.execute("SELECT count(*) FROM words")
        stored_words = ["<unk>", "</s>", *words[RESERVED_ID_COUNT:]]
        self._insert_rows("words", enumerate(stored_words, first_word_id))
        keys = [word.lower() for word in words] if name == "prose" else words
        cased_ids = np.flatnonzero(list(map(ne, words, keys, strict=True)))
        unigram_blob = bytes(4 * len(words))
        id_blobs = map(pack_ids, (lexicon.coded_ids, lexicon.hidden_ids, cased_ids))
        keys_blob = "".join(key + KEY_TERMINATOR for key in keys[RESERVED_ID_COUNT:]).encode()
        model_row = (name, order, first_word_id, unigram_blob, *id_blobs, keys_blob)
        self._insert_rows("models", [model_row])
        if name == "prose":
            self._add_qgrams(words)

    def set_ngrams(self, model_name: str, unigrams: FloatArray, ngrams: NgramWeights) -> None:
        """Replace the unigram probabilities and all n-grams of the model `model_name`."""
        self.connection.execute(
            "UPDATE models SET unigrams = ? WHERE name = ?",
            (unigrams.astype("<f4").tobytes(), model_name),
        )
        self.connection.execute(f"DELETE FROM {model_name}_ngrams")
        if len(ngrams.contexts):
            self._insert_rows(f"{model_name}_ngrams", _encode_ngram_rows(ngrams))

    def add_tags(self, tags: PosTags, emissions: Mapping[int, Sequence[tuple[int, float]]]) -> None:
        """Add the tag model. `emissions` maps a word id to pairs of tag id and P(tag | word)."""
        tag_rows = [
            (tag_id, name, tags.priors.item(tag_id)) for tag_id, name in enumerate(tags.names)
        ]
        self._insert_rows("tags", tag_rows)
        self._insert_rows("transitions", enumerate(map(bytes, quantize_weights(tags.transitions))))
        emission_rows = (
            (word_id, _encode_emissions(emissions[word_id])) for word_id in sorted(emissions)
        )
        self._insert_rows("emissions", emission_rows)

    def _add_qgrams(self, words: Sequence[str]) -> None:
        """Add the inverted q-gram index, and the lookup tables that the `IDX` view joins."""
        postings = defaultdict(list)
        previous_key = ""
        for word_id, word in enumerate(words):
            if is_word(word) and (key := word.lower()) != previous_key:
                previous_key = key
                for qgram in extract_qgrams(key):
                    postings[qgram].append(word_id)
        qgram_rows = ((qgram, pack_ids(np.array(postings[qgram]))) for qgram in sorted(postings))
        self._insert_rows("qgrams", qgram_rows)
        max_length = max(*map(len, postings.values()), *map(len, words))
        self._insert_rows("offsets", ((3 * index,) for index in range(max_length)))
        self._insert_rows("bytes", ((bytes([value]), value) for value in range(256)))

    def _insert_rows(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        column_count = len(self.connection.execute(f"SELECT * FROM {table} LIMIT 0").description)
        placeholders = ",".join("?" * column_count)
        self.connection.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)


def _encode_ngram_rows(ngrams: NgramWeights) -> Iterator[tuple[int, bytes]]:
    """Return (context, blob) rows. A blob is the back-off byte, then successors by code."""
    signed_contexts = ngrams.contexts.astype(np.int64)
    sort_order = np.lexsort((ngrams.codes, signed_contexts))
    contexts, row_starts = np.unique(signed_contexts[sort_order], return_index=True)
    weights = ngrams.weights[sort_order]
    successors = np.empty(len(sort_order), SUCCESSOR_DTYPE)
    successors["code"] = ngrams.codes[sort_order]
    successors["weight"] = quantize_weights(weights)
    successor_bytes = successors.tobytes()
    backoff_bytes = quantize_weights(1 - np.add.reduceat(weights, row_starts)).tobytes()
    byte_offsets = [*(row_starts * SUCCESSOR_DTYPE.itemsize).tolist(), len(successor_bytes)]
    blobs = (
        backoff_bytes[row : row + 1] + successor_bytes[start:stop]
        for row, (start, stop) in enumerate(pairwise(byte_offsets))
    )
    return zip(contexts.tolist(), blobs, strict=True)


def _encode_emissions(emissions: Sequence[tuple[int, float]]) -> bytes:
    """Encode each pair as a tag id byte and a quantized probability byte."""
    tag_ids, probabilities = zip(*emissions, strict=True)
    pairs = np.column_stack([tag_ids, quantize_weights(np.array(probabilities))])
    return pairs.astype(np.uint8).tobytes()
