"""Finds the rows of several tables that match a typed path."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray, IndexArray, IntArray
from termkb.completion.providers.paths.path_keys import compute_directory_key, compute_extension_key
from termkb.completion.providers.paths.path_table import Column, PathTable
from termkb.completion.providers.typos import generate_corrections

DIRECTORY_EXTENSION_KEY = compute_extension_key("/")
#: Of more matching rows, a query scores a sample of this size and the recently modified ones.
MAX_SAMPLE_SIZE = 250


class MatchKind(IntEnum):
    #: An entry of the typed directory whose name starts with the typed name.
    ENTRY = 0
    #: A path below such an entry.
    DESCENDANT = 1
    #: A path elsewhere whose base name starts with the typed name.
    BASE_NAME = 2


class PathQuery(NamedTuple):
    #: The physical path of the typed directory, with a final slash.
    directory: str
    #: The text after the last slash.
    name: str
    #: Whether the text has no slash, so that a base name may match in any directory.
    is_bare_name: bool
    #: The extensions that a file may have. None allows all files, and an empty tuple none.
    extensions: tuple[str, ...] | None
    #: Whether deleted files, and dot files without a typed dot, match.
    is_git_status: bool
    excluded_keys: Sequence[int]
    #: The table whose paths match an empty text even outside the cwd.
    preferred_table: PathTable | None


class Candidates(NamedTuple):
    """Each array has an element for each distinct path."""

    tables: Sequence[PathTable]
    table_indices: IntArray
    rows: IntArray
    columns: IntArray
    match_kinds: IntArray
    has_case_error: IntArray
    #: How many matching rows a sampled row represents; else 1.
    multiplicities: FloatArray
    has_typo: bool

    def get_path(self, index: int) -> str:
        return self.tables[self.table_indices.item(index)].get_path(self.rows.item(index))


def find_candidates(query: PathQuery, tables: Sequence[PathTable]) -> Candidates | None:
    """Return the matches in `tables`; if there are none, those with one typo.

    The first table that has a path decides whether it exists.
    """
    tables = [table for table in tables if table]
    return _match_tables(query, tables, has_typo=False) or _match_tables(
        query, tables, has_typo=True
    )


def _match_tables(
    query: PathQuery, tables: Sequence[PathTable], *, has_typo: bool
) -> Candidates | None:
    blocks, column_blocks, multiplicity_blocks = [], [], []
    for table_index, table in enumerate(tables):
        for is_descendant, matches in _find_rows(query, table, has_typo=has_typo):
            rows, multiplicities = _sample_rows(table, _filter_extensions(query, table, matches))
            if not len(rows):
                continue
            block = np.zeros((4, len(rows)), np.intp)
            block[0], block[1], block[2] = table_index, rows, is_descendant
            if query.name and not is_descendant and not has_typo:
                block[3] = ~table.match_case(rows, query.name)
            blocks.append(block)
            column_blocks.append(table.columns.take(rows, axis=1))
            multiplicity_blocks.append(multiplicities)
    if not blocks:
        return None
    table_indices, rows, is_descendants, has_case_error = np.concatenate(blocks, axis=1)
    columns = np.concatenate(column_blocks, axis=1)

    is_entry = columns[Column.DIRECTORY_KEY] == compute_directory_key(query.directory)
    kinds = np.where(is_descendants, MatchKind.DESCENDANT, MatchKind.BASE_NAME)
    kinds[is_entry] = MatchKind.ENTRY
    is_valid = np.ones(len(kinds), bool)
    if not query.is_git_status:
        typed_depth = query.directory.count("/") - 1 + query.name.startswith(".")
        hidden_depths = columns[Column.HIDDEN_DEPTH]
        has_visible_name = (hidden_depths != columns[Column.DEPTH]) | bool(query.name)
        is_valid = np.where(
            kinds == MatchKind.BASE_NAME, has_visible_name, hidden_depths <= typed_depth
        )
    for key in query.excluded_keys:
        is_valid &= columns[Column.PATH_KEY] != key
    indices = is_valid.nonzero()[0]
    # The order is restored, or the keys' hash values would decide ties.
    indices = indices[np.sort(np.unique(columns[Column.PATH_KEY, indices], return_index=True)[1])]
    if not query.is_git_status:
        indices = indices[columns[Column.IS_MISSING, indices] == 0]
    if not len(indices):
        return None
    return Candidates(
        tables,
        table_indices[indices],
        rows[indices],
        columns.take(indices, axis=1),
        kinds[indices],
        has_case_error[indices],
        np.concatenate(multiplicity_blocks)[indices],
        has_typo,
    )


def _find_rows(
    query: PathQuery, table: PathTable, *, has_typo: bool
) -> list[tuple[bool, IndexArray]]:
    """Return the rows that match by directory (True) and by name (False)."""
    prefixes = generate_corrections(query.name, table.find_successors) if has_typo else [query.name]
    if not query.name and not (query.is_bare_name and table is query.preferred_table):
        named_rows = table.find_children(query.directory)
    elif query.is_bare_name:
        named_rows = table.find_names(prefixes)
    else:
        named_rows = table.find_names(prefixes, query.directory)
    if has_typo:
        return [(False, named_rows)]
    return [(True, table.find_descendants(query.directory + query.name)), (False, named_rows)]


def _filter_extensions(query: PathQuery, table: PathTable, rows: IndexArray) -> IndexArray:
    """Return the directories in `rows`, and the files whose last extension is allowed."""
    if query.extensions is None:
        return rows
    keys = table.columns[Column.EXTENSION_KEY].take(rows)
    is_allowed = keys == DIRECTORY_EXTENSION_KEY
    for key in set(map(compute_extension_key, query.extensions)):
        is_allowed |= keys == key
    return rows.compress(is_allowed)


def _sample_rows(table: PathTable, rows: IndexArray) -> tuple[IndexArray, FloatArray]:
    if len(rows) <= MAX_SAMPLE_SIZE:
        return rows, np.ones(len(rows))
    recent_rows = rows.compress(table.is_recent.take(rows))
    sampled_rows = rows[:: -(-len(rows) // MAX_SAMPLE_SIZE)]
    multiplicities = np.ones(len(recent_rows) + len(sampled_rows))
    multiplicities[len(recent_rows) :] = len(rows) / len(sampled_rows)
    return np.concatenate([recent_rows, sampled_rows]), multiplicities
