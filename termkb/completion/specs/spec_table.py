"""Applies the tables of a spec file, which are also the rows of the database, to specs."""

from collections.abc import Iterator, Mapping
from typing import Any

from termkb.completion.command_spec import UNKNOWN_ARGUMENT, CommandSpec
from termkb.completion.specs.usage_syntax import parse_operands, parse_option, parse_rule

#: The settings of one command, without the tables of its subcommands.
type SpecTable = Mapping[str, Any]

_TYPE_BY_KEY = {
    "operands": str,
    **dict.fromkeys(
        ("options", "subcommands", "when", "also", "global_options", "command_options"), list
    ),
    **dict.fromkeys(
        (
            *("has_all_options", "has_all_subcommands", "uses_man_page"),
            *("passes_arguments", "has_dashless_cluster"),
        ),
        bool,
    ),
}
_TYPE_DESCRIPTIONS = {str: "a string", list: "a list of strings", bool: "true or false"}


def check_setting(key: str, value: object) -> None:
    """Raise ValueError unless a table may set `key` to `value`."""
    if (expected_type := _TYPE_BY_KEY.get(key)) is None:
        raise ValueError(f"unknown key; expected one of {', '.join(_TYPE_BY_KEY)}")
    items = value if isinstance(value, list) else []
    if not isinstance(value, expected_type) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"expected {_TYPE_DESCRIPTIONS[expected_type]}, got {value!r}")
    for text in [" ".join(value.split())] if isinstance(value, str) else items:
        if not text.isprintable():
            raise ValueError(f"expected printable text, got {text!r}")
    apply_table(None, {key: value})


def iter_tables(
    tables: Mapping[str, Any], parent: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], SpecTable]]:
    """Yield each command in the nested `tables` with its settings, expanding `also`.

    Each subcommand is also yielded as an addition to its parent's `subcommands`.
    """
    for name, table in tables.items():
        if not isinstance(table, dict):
            continue
        settings = {key: value for key, value in table.items() if not isinstance(value, dict)}
        names = [name, *settings.pop("also", ())]
        if parent:
            yield parent, {"subcommands": names}
        for command in ((*parent, name) for name in names):
            yield command, settings
            yield from iter_tables(table, command)


def apply_table(spec: CommandSpec | None, table: SpecTable) -> CommandSpec:
    """Return `spec` with the lists of `table` added to it, and its other settings replaced."""
    spec = spec or CommandSpec(operands=(UNKNOWN_ARGUMENT,))
    changes: dict[str, Any] = {}
    for key, value in table.items():
        match key:
            case "operands":
                changes[key] = parse_operands(value)
            case "options":
                changes[key] = dict(spec.options)
                for text in value:
                    changes[key] |= parse_option(text)
            case "subcommands":
                changes[key] = dict.fromkeys([*spec.subcommands, *value]).keys()
                if spec.operands and spec.operands[0] is UNKNOWN_ARGUMENT:
                    changes.setdefault("operands", ())
            case "when":
                changes["rules"] = (*map(parse_rule, value), *spec.rules)
            case "global_options" | "command_options":
                changes[key] = (*getattr(spec, key), *value)
            case _ if key in CommandSpec._fields:
                changes[key] = value
    return spec._replace(**changes)
