"""Parses the tag of an option's paragraph in a man page, such as `-f, --file=ARCHIVE`."""

import re

from termkb.completion.command_spec import ArgumentSpec, ArgumentType, OptionSpec
from termkb.completion.specs.roff_text import ITALIC_MARKER

_SEPARATOR = re.compile(r"(?:\s*[,|/]\s*|\s+or\s+|\s+)\x01?(?=--?[\w\[?#@])")
_SPELLING = re.compile(
    r"(--?)(\[no-?\]|\(no-?\))?([A-Za-z0-9](?:[\w+-]|\.(?=\w))*|[?#@:.](?!\w))(.*)", re.DOTALL
)
_CHOICES = re.compile(
    r"[ =\[({<]*([a-z][\w-]*(?:\|[a-z][\w-]*)+|(?<=\{)[\w-]+(?:,[\w-]+)+)[\])}>]*"
)
_PROSE = re.compile(r" +(?:\(|[A-Za-z][a-z]* [a-z]+ [a-z]+)")
_TYPES_BY_PLACEHOLDER = (
    (re.compile(r"dir(?:ectory)?\b"), (ArgumentType.DIRECTORY, ArgumentType.NEW_PATH)),
    (re.compile(r"(?<!pro)file(?:name)?\b|path\b|archive"), (ArgumentType.NEW_PATH,)),
    (re.compile(r"\b(?:user(?:name)?|owner)\b"), (ArgumentType.USER, ArgumentType.TEXT)),
)


def parse_option_tag(tag: str) -> dict[str, OptionSpec]:
    """Return the spec of each spelling in `tag`; none if it is not an option's tag."""
    tag = tag.lstrip(ITALIC_MARKER)
    if not tag.startswith("-"):
        return {}
    options: dict[str, OptionSpec] = {}
    for spelling in _SEPARATOR.split(tag):
        if not (match := _SPELLING.match(spelling)):
            continue
        dashes, negation, name, suffix = match.groups()
        if name.endswith("-") or (name.startswith("no-") and name[3:].isupper()):
            continue  # a pattern such as `--no-OPTION`
        suffix = suffix.replace(ITALIC_MARKER, "").rstrip(",.: ")
        add_option(options, dashes + name, _parse_value(suffix, is_short=len(dashes + name) == 2))
        if negation:
            options[dashes + negation[1:-1] + name] = OptionSpec()
        if _PROSE.match(suffix):
            break
    return _share_value(options)


def add_option(options: dict[str, OptionSpec], name: str, option: OptionSpec) -> None:
    """Add `option`. A long option that is documented with and without `=VALUE` has both forms."""
    previous = options.setdefault(name, option)
    with_value = previous if previous.argument else option
    if with_value.argument and with_value.uses_equals and None in (previous[0], option[0]):
        options[name] = OptionSpec(with_value.argument._replace(is_optional=True))


def _parse_value(suffix: str, *, is_short: bool) -> OptionSpec:
    # `--name [VALUE]` does not say whether the next word is consumed, so it counts as a flag.
    if not suffix or _PROSE.match(suffix) or re.fullmatch(r" +\[[^\]=]*\]", suffix):
        return OptionSpec()
    placeholder = suffix.lower()
    types = next(
        (types for pattern, types in _TYPES_BY_PLACEHOLDER if pattern.search(placeholder)),
        (ArgumentType.TEXT,),
    )
    match = _CHOICES.fullmatch(suffix)
    choices = tuple(re.split("[|,]", match[1])) if match and "<" not in suffix else ()
    argument = ArgumentSpec(types, choices, is_optional=suffix.startswith(("[", " [=")))
    return OptionSpec(argument, uses_equals=suffix.startswith("=") and not is_short)


def _share_value(options: dict[str, OptionSpec]) -> dict[str, OptionSpec]:
    """Give a value that only one spelling shows, as in `-f, --file=NAME`, to the others."""
    arguments = [option.argument for option in options.values() if option.argument]
    if len(arguments) != 1 or arguments[0].is_optional:
        return options
    return {
        name: option if option.argument or name.startswith("--no-") else OptionSpec(arguments[0])
        for name, option in options.items()
    }
