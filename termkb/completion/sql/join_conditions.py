"""Derives the conditions that join the last table of a FROM clause to an earlier one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from termkb.completion.sql.lexer import quote_name
from termkb.completion.sql.name_resolver import VisibleTable
from termkb.completion.sql.schema import Schema

#: The weight of a condition that only the names suggest, as `customer_id` does `customers.id`.
_NAMING_WEIGHT = 0.4


class JoinCondition(NamedTuple):
    #: The qualified and quoted columns that are equal; several pairs for a composite key.
    pairs: tuple[tuple[str, str], ...]
    weight: float

    def format_sql(self) -> str:
        return " and ".join(f"{left} = {right}" for left, right in self.pairs)

    def swap_sides(self) -> JoinCondition:
        return self._replace(pairs=tuple((right, left) for left, right in self.pairs))


def find_join_conditions(tables: Sequence[VisibleTable], schema: Schema) -> list[JoinCondition]:
    """Return the conditions for the last of `tables`, each with the referencing column first."""
    pairs = [pair for other in tables[:-1] for pair in ((tables[-1], other), (other, tables[-1]))]
    conditions = [item for pair in pairs for item in _iter_key_conditions(*pair, schema)]
    return conditions or [item for pair in pairs for item in _iter_named_conditions(*pair, schema)]


def qualify_column(item: VisibleTable, column: str, schema: Schema) -> str:
    names = [item.alias.name, column] if item.alias else [column]
    return ".".join(quote_name(name, schema.dialect) for name in names)


def _iter_key_conditions(
    source: VisibleTable, target: VisibleTable, schema: Schema
) -> Iterator[JoinCondition]:
    for key in source.table.foreign_keys:
        target_columns = key.target_columns or target.table.primary_key
        is_match = key.target_table == schema.get_key(target.table)
        if is_match and key.columns and len(key.columns) == len(target_columns):
            pairs = tuple(
                (qualify_column(source, left, schema), qualify_column(target, right, schema))
                for left, right in zip(key.columns, target_columns, strict=True)
            )
            yield JoinCondition(pairs, 1)


def _iter_named_conditions(
    source: VisibleTable, target: VisibleTable, schema: Schema
) -> Iterator[JoinCondition]:
    name = target.table.name.lower()
    stems = {name, name.removesuffix("s"), name.removesuffix("es"), name.removesuffix("ies") + "y"}
    for column in source.table.columns:
        if column.lower().endswith("_id") and column.lower().removesuffix("_id") in stems:
            for target_column in target.table.columns:
                if target_column.lower() in ("id", column.lower()):
                    left = qualify_column(source, column, schema)
                    right = qualify_column(target, target_column, schema)
                    yield JoinCondition(((left, right),), _NAMING_WEIGHT)
