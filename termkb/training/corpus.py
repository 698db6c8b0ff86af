"""A tokenized corpus, stored on disk as token ids so that its text is parsed only once."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from termkb.arrays import IntArray
from termkb.bundle.binary_format import END_ID, UNKNOWN_ID
from termkb.errors import TermkbError
from termkb.text.tokenizer import END_TOKEN, UNKNOWN_TOKEN

#: Bounds memory use. Any further distinct token is mapped to UNKNOWN_ID.
MAX_DISTINCT_TOKEN_COUNT = 3_000_000
MAX_TOKEN_LENGTH = 40


def collect_corpus_files(paths: Iterable[Path]) -> list[Path]:
    """Return `paths`, with each directory replaced by the non-hidden files below it."""
    files = []
    for path in paths:
        if not path.exists():
            raise TermkbError(f"{path}: no such file or directory")
        if not path.is_dir():
            files.append(path)
            continue
        for descendant in sorted(path.rglob("*")):
            is_hidden = any(part.startswith(".") for part in descendant.relative_to(path).parts)
            if descendant.is_file() and not is_hidden:
                files.append(descendant)
    return files


class _TokenInterner(dict[str, int]):
    """Assigns consecutive ids to tokens on first lookup."""

    def __missing__(self, token: str) -> int:
        if len(self) >= MAX_DISTINCT_TOKEN_COUNT:
            return UNKNOWN_ID
        if len(token) > MAX_TOKEN_LENGTH or not token.isprintable():
            return UNKNOWN_ID
        self[token] = token_id = len(self)
        return token_id


class Corpus:
    """Sentences or commands as token ids, in blocks that each start and end with END_ID."""

    def __init__(self, storage_path: Path) -> None:
        self._storage_path = storage_path
        self._id_by_token = _TokenInterner({UNKNOWN_TOKEN: UNKNOWN_ID, END_TOKEN: END_ID})
        #: The length and the source index of each block.
        self._blocks: list[tuple[int, int]] = []
        storage_path.write_bytes(b"")

    def __len__(self) -> int:
        return sum(length for length, _ in self._blocks)

    @property
    def tokens(self) -> list[str]:
        """The distinct tokens, indexed by token id."""
        return list(self._id_by_token)

    def add_block(self, tokens: Sequence[str], source_index: int) -> None:
        """Append `tokens` as one block, dropping empty sentences."""
        get_token_id = self._id_by_token.__getitem__
        token_ids = np.array([END_ID, *map(get_token_id, tokens), END_ID], np.int32)
        is_end = token_ids == END_ID
        token_ids = np.delete(token_ids, np.flatnonzero(is_end[1:] & is_end[:-1]))
        with self._storage_path.open("ab") as file:
            token_ids.tofile(file)
        self._blocks.append((len(token_ids), source_index))

    def iterate_blocks(self) -> Iterator[tuple[IntArray, int]]:
        """Yield the token ids and the source index of each block."""
        with self._storage_path.open("rb") as file:
            for length, source_index in self._blocks:
                yield np.fromfile(file, np.int32, length), source_index
