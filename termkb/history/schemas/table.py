"""What is known about one table or view."""

from collections.abc import Callable, Iterator
from itertools import filterfalse
from typing import NamedTuple


class ForeignKey(NamedTuple):
    columns: tuple[str, ...]
    #: The key of the referenced table in its schema.
    target_table: str
    #: Empty if they are the target's primary key.
    target_columns: tuple[str, ...] = ()


class Table(NamedTuple):
    """The field names are the keys of a schema file's records."""

    name: str
    #: The SQL schema or the attached database, unless it is the default one.
    namespace: str = ""
    columns: tuple[str, ...] = ()
    has_all_columns: bool = False
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    #: The columns that were dropped, or that the server has reported as nonexistent.
    missing_columns: tuple[str, ...] = ()
    #: The same for the table itself.
    is_missing: bool = False
    #: Whether it is known not to be a view, so that psql's `\dt` would list it.
    is_base_table: bool = False
    #: A temporary table ends with its session, so it is not stored.
    is_temporary: bool = False

    def iter_names(self) -> Iterator[str]:
        yield from (self.name, self.namespace, *self.columns, *self.missing_columns)
        yield from self.primary_key
        for key in self.foreign_keys:
            yield from (*key.columns, key.target_table, *key.target_columns)

    def remove_names(self, is_excluded: Callable[[str], bool]) -> Table | None:
        """Return this table without the excluded names, or None if its own name is one."""
        excluded = {name for name in set(self.iter_names()) if name and is_excluded(name)}
        if not excluded:
            return self
        if self.name in excluded or self.namespace in excluded:
            return None
        remainder = self.remove_columns(excluded.__contains__)
        return remainder._replace(
            has_all_columns=self.has_all_columns and remainder.columns == self.columns,
            foreign_keys=tuple(
                key
                for key in remainder.foreign_keys
                if excluded.isdisjoint((key.target_table, *key.target_columns))
            ),
        )

    def remove_columns(self, is_removed: Callable[[str], bool]) -> Table:
        """Return this table with no mention of the removed columns, nor their keys."""
        return self._replace(
            columns=tuple(filterfalse(is_removed, self.columns)),
            primary_key=() if any(map(is_removed, self.primary_key)) else self.primary_key,
            foreign_keys=tuple(
                key for key in self.foreign_keys if not any(map(is_removed, key.columns))
            ),
            missing_columns=tuple(filterfalse(is_removed, self.missing_columns)),
        )
