"""A vocabulary backed by one UTF-8 buffer, which avoids allocating a string per word."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from termkb.arrays import BoolArray, IntArray
from termkb.bundle.binary_format import KEY_TERMINATOR
from termkb.bundle.vocabulary import Vocabulary

type ByteArray = NDArray[np.uint8]


def encode_character_bytes(utf8: bytes) -> ByteArray:
    """Return the last byte of each character in `utf8`, as a hash that rarely collides."""
    data = np.frombuffer(utf8 + b"\0", np.uint8)
    is_last_byte = data[1:] & 0xC0 != 0x80
    return np.asarray(data[:-1][is_last_byte])


def find_key_offsets(data: ByteArray) -> IntArray:
    """Return the start offset of each key in `data`, followed by the end offset of the last."""
    return np.append(0, np.flatnonzero(data == ord(KEY_TERMINATOR)) + 1).astype(np.int32)


class PackedKeys(Sequence[str]):
    """Keys in one UTF-8 buffer, each followed by `KEY_TERMINATOR`. Slicing is not supported."""

    def __init__(self, utf8: bytes) -> None:
        self.utf8 = utf8
        self.offsets = find_key_offsets(np.frombuffer(utf8, np.uint8))
        self._offsets_view = self.offsets.data  # several times faster for a single item

    def __len__(self) -> int:
        return len(self._offsets_view) - 1

    def __getitem__(self, index: int) -> str:  # type: ignore[override]
        offsets = self._offsets_view
        return self.utf8[offsets[index] : offsets[index + 1] - 1].decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.utf8.decode().split(KEY_TERMINATOR)[:-1])

    def select_keys(self, mask: BoolArray) -> PackedKeys:
        """Return the keys for which `mask` is true."""
        data = np.frombuffer(self.utf8, np.uint8)
        return PackedKeys(data[mask.repeat(np.diff(self.offsets))].tobytes())


class _LazyWords(Sequence[str]):
    """Words by id. Only those that differ from their keys are loaded from the database."""

    def __init__(
        self, keys: PackedKeys, cased_mask: BoolArray, load_word: Callable[[int], str]
    ) -> None:
        self._keys = keys
        self._is_cased = cased_mask.item
        self._load_word = lru_cache(512)(load_word)

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int) -> str:  # type: ignore[override]
        return self._load_word(int(index)) if self._is_cased(index) else self._keys[index]


class PackedVocabulary(Vocabulary):
    """`cased_mask` marks the words that differ from their keys; `load_word` returns one by id."""

    keys: PackedKeys

    def __init__(
        self, keys: PackedKeys, cased_mask: BoolArray, load_word: Callable[[int], str]
    ) -> None:
        words = _LazyWords(keys, cased_mask, load_word) if cased_mask.any() else keys
        super().__init__(words, keys)
        self.cased_mask = cased_mask
