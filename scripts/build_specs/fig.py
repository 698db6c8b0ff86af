"""Converts Fig's specs. Their type hints are unreliable, so no argument gets a closed type."""

import json
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from termkb.completion.command_spec import (
    UNKNOWN_ARGUMENT,
    ArgumentSpec,
    ArgumentType,
    CommandSpec,
    OptionSpec,
)

OPTION_NAME = re.compile(r"--?[A-Za-z0-9](?:[\w.:+-]*[\w+])?|-[?@#]", re.ASCII)
WORD = re.compile(r"\w[\w.:+@/-]*", re.ASCII)
MAX_CHOICE_COUNT = 40
#: Fig lists their modes, record types or script commands as subcommands.
WITHOUT_SUBCOMMANDS = {"dig", "dpkg", "sed", "tar"}
#: Fig's specs for these describe its own interface, or shell keywords.
EXCLUDED_PROGRAMS = {"-", "aliases", "do", "elif", "else", "for", "if", "then", "until", "while"}


def read_fig_specs(tarball: Path) -> dict[tuple[str, ...], CommandSpec]:
    with tempfile.TemporaryDirectory() as directory, tarfile.open(tarball) as archive:
        archive.extractall(directory, filter="data")
        script = Path(__file__).with_name("export_fig.mjs")
        output = subprocess.check_output(["node", script, Path(directory, "package/build")])
    specs: dict[tuple[str, ...], CommandSpec] = {}
    for name, command in json.loads(output).items():
        if name not in EXCLUDED_PROGRAMS:
            add_command(specs, (name,), command)
    return specs


def add_command(specs: dict, path: tuple[str, ...], command: dict) -> None:
    options, global_options, subcommands = {}, [], []
    for option in command["options"]:
        value = convert_argument(option["values"][0], False) if option["values"] else None
        for name in option["names"]:
            uses_equals = option["usesEquals"] or name.endswith("=")
            if OPTION_NAME.fullmatch(name := name.removesuffix("=")):
                is_required = bool(value and not value.is_optional)
                options[name] = OptionSpec(value, uses_equals and is_required and len(name) > 2)
                global_options += [name] * option["isGlobal"]
    for subcommand in [] if path[0] in WITHOUT_SUBCOMMANDS else command["subcommands"]:
        for name in subcommand["names"]:
            if WORD.fullmatch(name):
                subcommands.append(name)
                add_command(specs, (*path, name), subcommand)
            elif OPTION_NAME.fullmatch(name):
                options.setdefault(name, OptionSpec())
    operands = [convert_argument(operand, True) for operand in command["operands"]]
    if operands:  # Fig often omits that the last operand repeats
        operands[-1] = operands[-1]._replace(is_variadic=True)
    specs[path] = CommandSpec(
        options,
        subcommands,
        tuple(operands) or (() if subcommands else (UNKNOWN_ARGUMENT,)),
        global_options=tuple(global_options) if subcommands else (),
        passes_arguments=any(operand["isCommand"] for operand in command["operands"][:1]),
    )


def convert_argument(argument: dict, is_operand: bool) -> ArgumentSpec:
    name, templates = argument["name"].lower(), argument["templates"]
    choices = [item for item in argument["choices"] if isinstance(item, str)]
    choices = list(dict.fromkeys(filter(WORD.fullmatch, choices)))
    if "filepaths" in templates or re.search(r"(?<!pro)file|path", name):
        types = (ArgumentType.NEW_PATH,)
    elif "folders" in templates or re.search(r"dir(ectory|ectories|s)?\b|folder", name):
        types = (ArgumentType.DIRECTORY, ArgumentType.NEW_PATH)
    elif is_operand and not choices:
        types = (ArgumentType.TEXT, ArgumentType.NEW_PATH)
    else:
        types = (ArgumentType.TEXT,)
    return ArgumentSpec(
        types,
        tuple(choices) if len(choices) <= MAX_CHOICE_COUNT else (),
        is_optional=argument["isOptional"],
        is_variadic=is_operand and argument["isVariadic"],
    )
