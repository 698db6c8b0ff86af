"""Read-only access to a bundle. Each row is loaded and validated on first use."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from termkb.arrays import BoolArray, FloatArray, IntArray
from termkb.bundle.binary_format import (
    END_ID,
    KEY_TERMINATOR,
    MAX_CODE,
    MAX_ORDER,
    MODEL_NAMES,
    SUCCESSOR_DTYPE,
    UNKNOWN_ID,
    WEIGHT_BY_BYTE,
    unpack_ids,
)
from termkb.bundle.database import connect_to_bundle, get_shipped_bundle_path, make_corruption_error
from termkb.bundle.ngram_model import NgramModel, Successors
from termkb.bundle.packed_words import PackedKeys, PackedVocabulary
from termkb.bundle.vocabulary import Vocabulary
from termkb.text.tokenizer import END_TOKEN, UNKNOWN_TOKEN


class PosTags(NamedTuple):
    """The part-of-speech tags, indexed by id. Tag 0 is the start of a sentence."""

    names: list[str]
    #: P(tag).
    priors: FloatArray
    #: P(next tag | tag), one row per tag.
    transitions: FloatArray


class _ModelRecord(NamedTuple):
    """A decoded and validated row of the `models` table."""

    order: int
    #: The id, in the `words` table, of the model's word 0.
    first_word_id: int
    keys: PackedKeys
    unigrams: FloatArray
    coded_ids: IntArray
    hidden_mask: BoolArray
    cased_mask: BoolArray


class Bundle:
    """An open bundle. Any method raises TermkbError when it reads corrupt data."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection = connect_to_bundle(path)
        self._models: dict[str, NgramModel | None] = {}

    @classmethod
    def open(cls, path: str | PathLike[str] | None = None) -> Self:
        """Open the bundle or APK at `path`; by default, the shipped bundle."""
        return cls(get_shipped_bundle_path() if path is None else Path(path).expanduser())

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_model(self, name: str) -> NgramModel | None:
        """Return the model `name`, loading it on first use; None if the bundle has none."""
        if name not in self._models:
            self._models[name] = self._load_model(name) if name in MODEL_NAMES else None
        return self._models[name]

    def release_model(self, name: str) -> None:
        """Evict the model `name` from the cache. `get_model` will reload it."""
        self._models.pop(name, None)

    def load_frequent_words(self, limit: int) -> NgramModel | None:
        """Return a unigram model of the `limit` most frequent prose words, in lower case."""
        if not (record := self._load_model_record("prose")):
            return None
        mask = np.zeros(len(record.keys), bool)
        mask[record.coded_ids[:limit]] = True
        mask[[UNKNOWN_ID, END_ID]] = True
        return NgramModel(
            PackedVocabulary(record.keys.select_keys(mask), np.zeros(0, bool), str),
            order=1,
            unigrams=record.unigrams[mask],
            coded_ids=record.coded_ids[:0],
            hidden_mask=record.hidden_mask[mask],
            load_successors=lambda _: None,
        )

    def find_words_with_qgram(self, qgram: str, vocabulary: Vocabulary) -> IntArray:
        """Return the ids, in the prose `vocabulary`, of the words that contain `qgram`."""
        word_ids = unpack_ids(self._fetch_blob("SELECT words FROM qgrams WHERE qgram = ?", qgram))
        self.check_integrity(
            word_ids.max(initial=0) < len(vocabulary), "a q-gram has an invalid word id"
        )
        return word_ids

    def load_locale(self) -> str:
        """Return the locale of the prose model, such as `en_US`; "" if it is missing."""
        rows = self.fetch_rows("SELECT locale FROM android_metadata LIMIT 1")
        return str(rows[0][0] or "") if rows else ""

    def load_tags(self) -> PosTags | None:
        """Return the part-of-speech tags; None if the bundle has none."""
        rows = self.fetch_rows(
            "SELECT name, share, following FROM tags JOIN transitions ON tag = id ORDER BY id",
            column_types=(str, float, bytes),
        )
        if not rows:
            return None
        names, priors, transition_blobs = zip(*rows, strict=True)
        self.check_integrity(
            all(len(blob) == len(rows) for blob in transition_blobs)
            and all(1e-12 < prior <= 1 for prior in priors)
            and "".join(names).isprintable(),
            "its tags are malformed",
        )
        transitions = WEIGHT_BY_BYTE[np.frombuffer(b"".join(transition_blobs), np.uint8)]
        return PosTags(list(names), np.array(priors), transitions.reshape(len(rows), -1))

    def load_emissions(self, word_id: int, tags: PosTags) -> list[tuple[int, float]]:
        """Return (tag id, P(tag | word)) for the most frequent tags of the prose word `word_id`."""
        blob = self._fetch_blob("SELECT tags FROM emissions WHERE word = ?", word_id)
        tag_ids, weight_bytes = blob[::2], blob[1::2]
        self.check_integrity(
            len(blob) % 2 == 0 and max(tag_ids, default=0) < len(tags.names),
            "an emission has an invalid tag id",
        )
        return list(zip(tag_ids, map(WEIGHT_BY_BYTE.item, weight_bytes), strict=True))

    def fetch_rows(
        self, query: str, *parameters: object, column_types: tuple[type, ...] = ()
    ) -> list[Any]:
        """Return the rows of `query`, validated against `column_types`. For this package only."""
        rows = list(self.iterate_rows(query, *parameters))
        for row in rows:
            self.check_integrity(
                all(map(isinstance, row, column_types, strict=False)),
                "a column has the wrong type",
            )
        return rows

    def iterate_rows(self, query: str, *parameters: object) -> Iterator[Any]:
        """Yield the rows of `query` one at a time, without validating their types."""
        try:
            yield from self._connection.execute(query, parameters)
        except (sqlite3.DatabaseError, UnicodeError) as error:
            raise make_corruption_error(self.path, "a table cannot be read") from error

    def check_integrity(self, condition: object, reason: str) -> None:
        """Raise TermkbError, reporting corruption with `reason`, unless `condition` is true."""
        if not condition:
            raise make_corruption_error(self.path, reason)

    def _fetch_blob(self, query: str, key: object) -> bytes:
        """Return the blob that `query` selects for `key`; empty if there is no such row."""
        rows = self.fetch_rows(query, key, column_types=(bytes,))
        return rows[0][0] if rows else b""

    def _load_model(self, name: str) -> NgramModel | None:
        if not (record := self._load_model_record(name)):
            return None
        id_by_code = np.append(0, record.coded_ids).astype(np.int32)
        load_word = partial(self._load_word, record.keys, record.first_word_id)
        return NgramModel(
            PackedVocabulary(record.keys, record.cased_mask, load_word),
            order=record.order,
            unigrams=record.unigrams,
            coded_ids=id_by_code[1:],
            hidden_mask=record.hidden_mask,
            load_successors=partial(self._load_successors, name, id_by_code),
        )

    def _load_model_record(self, name: str) -> _ModelRecord | None:
        rows = self.fetch_rows(
            "SELECT max_order, first_word, unigrams, coded, hidden, cased FROM models"
            " WHERE name = ?",
            name,
            column_types=(int, int, bytes, bytes, bytes, bytes),
        )
        if not rows:
            return None
        order, first_word_id, unigram_blob, *id_blobs = rows[0]
        word_count = len(unigram_blob) // 4
        unigrams = np.frombuffer(unigram_blob, "<f4", word_count)
        coded_ids, hidden_ids, cased_ids = map(unpack_ids, id_blobs)
        keys = self._load_keys(name)
        self.check_integrity(
            1 <= order <= MAX_ORDER
            and 0 <= first_word_id < 2**32
            and 2 <= len(coded_ids) <= MAX_CODE
            and max(ids.max(initial=0) for ids in (coded_ids, hidden_ids, cased_ids)) < word_count
            and len(keys) == word_count
            and ((unigrams >= 0) & (unigrams <= 1)).all(),
            f"the {name} model is malformed",
        )
        hidden_mask, cased_mask = np.zeros((2, word_count), bool)
        hidden_mask[hidden_ids] = True
        cased_mask[cased_ids] = True
        return _ModelRecord(
            order, first_word_id, keys, unigrams, coded_ids, hidden_mask, cased_mask
        )

    def _load_keys(self, model_name: str) -> PackedKeys:
        blob = self._fetch_blob("SELECT keys FROM models WHERE name = ?", model_name)
        self.check_integrity(_is_printable(blob), "a word contains a control character")
        keys = PackedKeys(
            f"{UNKNOWN_TOKEN}{KEY_TERMINATOR}{END_TOKEN}{KEY_TERMINATOR}".encode() + blob
        )
        self.check_integrity(np.diff(keys.offsets)[END_ID:].min() > 1, "a word is empty")
        return keys

    def _load_word(self, keys: PackedKeys, first_word_id: int, word_id: int) -> str:
        query = "SELECT word FROM words WHERE id = ?"
        rows = self.fetch_rows(query, first_word_id + word_id, column_types=(str,))
        self.check_integrity(
            rows and rows[0][0].lower() == keys[word_id], "a word differs from its key"
        )
        return str(rows[0][0])

    def _load_successors(
        self, model_name: str, id_by_code: IntArray, packed_context: int
    ) -> Successors | None:
        """Return the row of `packed_context`, renormalized to cancel the quantization error."""
        signed_context = packed_context - (packed_context >> 63 << 64)
        query = f"SELECT successors FROM {model_name}_ngrams WHERE context = ?"
        if not (blob := self._fetch_blob(query, signed_context)):
            return None
        try:
            successors = np.frombuffer(blob, SUCCESSOR_DTYPE, offset=1)
            word_ids = id_by_code.take(successors["code"])
        except (ValueError, IndexError) as error:
            reason = f"an n-gram of the {model_name} model is malformed"
            raise make_corruption_error(self.path, reason) from error
        weight_bytes = successors["weight"]
        weights, backoff = WEIGHT_BY_BYTE.take(weight_bytes), WEIGHT_BY_BYTE.item(blob[0])
        total = backoff + float(np.add.reduce(weights))
        weights /= total
        return Successors(word_ids, weights, backoff / total, weight_bytes)


def _is_printable(keys_blob: bytes) -> bool:
    """Return whether `keys_blob` is printable UTF-8, apart from its key terminators."""
    data = np.frombuffer(keys_blob.replace(KEY_TERMINATOR.encode(), b" "), np.uint8)
    # For speed, decode only the bytes outside printable ASCII, and the byte after each.
    needs_decoding = data - 0x20 >= 0x5F
    needs_decoding[1:] |= needs_decoding[:-1].copy()
    return data[needs_decoding].tobytes().decode(errors="surrogateescape").isprintable()
