"""Parses the strings of a spec file, such as `-f --file=<path>` and `<text> [path]...`."""

import re
from functools import lru_cache

from termkb.completion.command_spec import ArgumentSpec, ArgumentType, ConditionalRule, OptionSpec

_ARGUMENT = re.compile(r"(?:<([^<>\s]+)>|\[([^\[\]\s]+)\])(\.\.\.)?")
_OPTION = re.compile(r"(-[^\s=<\[]+(?: +-[^\s=<\[]+)*)(?:(=| +)(\S+))?")
_TYPES_BY_NAME = {
    **{argument_type.value: (argument_type,) for argument_type in ArgumentType},
    "git-revision": (
        ArgumentType.GIT_BRANCH,
        ArgumentType.GIT_REMOTE_BRANCH,
        ArgumentType.GIT_TAG,
        ArgumentType.GIT_COMMIT,
    ),
}


@lru_cache(maxsize=512)
def parse_argument(text: str) -> ArgumentSpec:
    """Parse `<a|b>` or `[a|b]`, with an optional `...`. Raises ValueError, as all here do."""
    if not (match := _ARGUMENT.fullmatch(text)):
        raise ValueError(f"expected an argument such as <path> or [text]..., got {text!r}")
    types: list[ArgumentType] = []
    choices: list[str] = []
    extensions: list[str] = []
    for alternative in (match[1] or match[2]).split("|"):
        if alternative.startswith("{") and alternative.endswith("}"):
            choices += filter(None, alternative[1:-1].split(","))
        elif alternative.startswith("*."):
            extensions.append(alternative[1:])
        elif alternative in _TYPES_BY_NAME:
            types += _TYPES_BY_NAME[alternative]
        else:
            raise ValueError(f"unknown argument type {alternative!r}")
    if extensions and ArgumentType.NEW_PATH not in types:
        types.append(ArgumentType.PATH)
    return ArgumentSpec(
        tuple(dict.fromkeys(types)),
        tuple(choices),
        tuple(extensions),
        is_optional=bool(match[2]),
        is_variadic=bool(match[3]),
    )


def parse_operands(text: str) -> tuple[ArgumentSpec, ...]:
    return tuple(map(parse_argument, text.split()))


def parse_option(text: str) -> dict[str, OptionSpec]:
    """Return the spec of each spelling in `text`, such as `-f --file=<path>`."""
    if not (match := _OPTION.fullmatch(text.strip())):
        raise ValueError(f"expected an option such as '-o --output=<path>', got {text!r}")
    names = match[1].split()
    if not match[3]:
        return dict.fromkeys(names, OptionSpec())
    argument = parse_argument(match[3])
    uses_equals = match[2] == "=" and not argument.is_optional
    return {name: OptionSpec(argument, uses_equals and len(name) > 2) for name in names}


def parse_rule(text: str) -> ConditionalRule:
    """Parse `TRIGGERS: OPERANDS` or `TRIGGERS: OPTION`."""
    condition, colon, replacement = text.partition(":")
    triggers = tuple(condition.split())
    if not (colon and triggers and all(trigger.startswith("-") for trigger in triggers)):
        raise ValueError(f"expected a rule such as '-d --delete: <name>...', got {text!r}")
    if replacement.lstrip().startswith("-"):
        return ConditionalRule(triggers, options=parse_option(replacement))
    return ConditionalRule(triggers, parse_operands(replacement))
