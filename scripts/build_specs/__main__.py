"""Builds model/specs.sqlite from Fig's specs, Debian's man pages and model/specs.toml."""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path

from debian import iter_debian_pages
from fig import read_fig_specs

from termkb.completion.command_spec import ArgumentSpec, CommandSpec, ConditionalRule, OptionSpec
from termkb.completion.specs.database import encode_table, get_database_path
from termkb.completion.specs.merging import merge_man_page
from termkb.completion.specs.spec_file import read_spec_file
from termkb.completion.specs.spec_table import apply_table

#: The settings that say how far to trust an installed man page. Only specs.toml sets them.
MAN_PAGE_KEYS = ("uses_man_page", "has_all_options", "has_all_subcommands")


def format_argument(argument: ArgumentSpec) -> str:
    alternatives = [*argument.types, *(f"*{extension}" for extension in argument.extensions)]
    if argument.choices:
        alternatives.append("{" + ",".join(argument.choices) + "}")
    template = "[{}]" if argument.is_optional else "<{}>"
    return template.format("|".join(alternatives)) + "..." * argument.is_variadic


def format_options(options: dict[str, OptionSpec]) -> list[str]:
    """Return one string for all the names that have the same spec."""
    names_by_suffix: dict[str, list[str]] = {}
    for name, (argument, uses_equals) in options.items():
        suffix = ("=" if uses_equals else " ") + format_argument(argument) if argument else ""
        names_by_suffix.setdefault(suffix, []).append(name)
    return [" ".join(sorted(names)) + suffix for suffix, names in names_by_suffix.items()]


def format_rule(rule: ConditionalRule) -> str:
    if rule.operands is not None:
        replacement = " ".join(map(format_argument, rule.operands))
    else:  # the spellings of one option, of which only the long ones can use `=`
        option = max(rule.options.values(), key=lambda option: option.uses_equals)
        [replacement] = format_options(dict.fromkeys(rule.options, option))
    return f"{' '.join(rule.triggers)}: {replacement}"


def format_table(spec: CommandSpec) -> dict:
    """Return the table from which `apply_table` restores `spec`."""
    table = {
        "options": format_options(spec.options),
        "subcommands": sorted(set(spec.subcommands)),
        "when": list(map(format_rule, spec.rules)),
        "global_options": spec.global_options,
        "command_options": spec.command_options,
        "passes_arguments": spec.passes_arguments,
        "has_dashless_cluster": spec.has_dashless_cluster,
    }
    table = {key: value for key, value in table.items() if value}
    if apply_table(None, table).operands != spec.operands:
        table["operands"] = " ".join(map(format_argument, spec.operands))
    return table


def build_tables(fig_tarball: Path) -> dict[tuple[str, ...], dict]:
    tables_by_command, error_message = read_spec_file(get_database_path().with_suffix(".toml"))
    if error_message:
        raise SystemExit(error_message)
    man_page_settings = {
        command: {key: table[key] for table in tables for key in MAN_PAGE_KEYS if key in table}
        for command, tables in tables_by_command.items()
    }
    specs = read_fig_specs(fig_tarball)
    for command, page in iter_debian_pages():
        if page.options and man_page_settings.get(command, {}).get("uses_man_page", True):
            spec = specs.get(command)
            if spec:  # Fig gives many flags an argument that is really an operand
                flags = {name: item for name, item in page.options.items() if not item.argument}
                spec = spec._replace(options=spec.options | flags)
            specs[command] = merge_man_page(spec, page)
    for command, tables in tables_by_command.items():
        for table in tables:
            specs[command] = apply_table(specs.get(command), table)
    return {
        command: format_table(spec) | man_page_settings.get(command, {})
        for command, spec in specs.items()
    }


def write_database(path: Path, tables: dict[tuple[str, ...], dict]) -> None:
    # The parent's list of subcommands already implies a subcommand with an empty table.
    rows = sorted(
        (" ".join(command), encode_table(table))
        for command, table in tables.items()
        if table or len(command) == 1
    )
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute("CREATE TABLE specs (command TEXT PRIMARY KEY, spec BLOB) WITHOUT ROWID")
        connection.execute("BEGIN")
        connection.executemany("INSERT INTO specs VALUES (?, ?)", rows)
        connection.execute("COMMIT")
        connection.execute("VACUUM")


def main() -> None:
    parser = argparse.ArgumentParser(prog="build_specs", description=__doc__)
    parser.add_argument("fig_tarball", type=Path, help="from `npm pack @withfig/autocomplete`")
    parser.add_argument("--output", type=Path, default=get_database_path())
    arguments = parser.parse_args()
    if not arguments.fig_tarball.is_file():
        parser.error(f"{arguments.fig_tarball}: no such file")
    tables = build_tables(arguments.fig_tarball)
    write_database(arguments.output, tables)
    program_count = sum(len(command) == 1 for command in tables)
    print(
        f"{arguments.output}: {program_count} programs, {len(tables) - program_count} subcommands,"
        f" {arguments.output.stat().st_size} bytes"
    )


if __name__ == "__main__":
    main()
