"""Extracts options, subcommands and descriptions from the source of a man page."""

import re
from typing import NamedTuple

from termkb.completion.command_spec import OptionSpec
from termkb.completion.specs.option_tags import add_option, parse_option_tag
from termkb.completion.specs.roff_items import RoffDocument
from termkb.completion.specs.roff_text import ITALIC_MARKER, expand_strings

#: Sections whose tagged paragraphs are examples, or the options of other programs.
_IGNORED_SECTION = re.compile(
    r"EXAMPLE|SEE ALSO|ENVIRONMENT|^FILES|BUGS|HISTORY|EXIT|STANDARDS|INTERNAL|BUILTIN|^NOTES"
)
_FONT_OR_SPACING = re.compile(r"\\(?:f(?:\(..|\[\w*\]|.)|[&^|%:,/])")
_MENTION = re.compile(r"-(?<![\w-]-)-?(?:\[no-\])?[\w?#@][\w+-]*")
_MDOC_MENTION = re.compile(r"\bFl (Fl |-)?([\w?#@][\w-]*)")
_LONG_OPTION = re.compile(r"--(?!(?:long-)?options?$)[a-z][a-z0-9-]*[a-z0-9]")
_SUBCOMMAND = r"[a-z][a-z0-9-]*[a-z0-9]"
_COMMAND_PLACEHOLDER = re.compile(r"(?:\b|(?<=\\f[IB]))(?:sub)?(?:command|cmd|object)\b", re.I)


class ManPage(NamedTuple):
    options: dict[str, OptionSpec]
    #: The other spellings in each option's tag.
    synonyms: dict[str, tuple[str, ...]]
    #: Every option name in the text, including those of other programs.
    mentioned_options: frozenset[str]
    #: The names that the page lists as subcommands.
    subcommands: tuple[str, ...]
    #: Of options, and of each word that may be a subcommand.
    descriptions: dict[str, str]
    #: Whether the synopsis has a command, whose options the page may not list.
    takes_command: bool
    #: False if the page is known to omit options, or may be for another version of the program.
    is_authoritative: bool = True


def parse_man_page(source: str, command: tuple[str, ...]) -> ManPage:
    source = expand_strings(source)
    document = RoffDocument(source, command[0])
    # A subcommand's tag is a reference such as `git-add(1)`, or a usage such as `start UNIT...`.
    page_reference = re.compile(rf"{re.escape('-'.join(command))}-({_SUBCOMMAND}) ?\(\d\)$")
    usage = re.compile(rf"(?:{re.escape(' '.join(command))} )?({_SUBCOMMAND})(?:$|[ ,])")
    synopsis = re.search(r'(?ms)^\.S[Hh] +"?SYNOPSIS(.*?)^\.S[Hh]', source)
    takes_command = bool(synopsis and _COMMAND_PLACEHOLDER.search(synopsis[1]))
    options: dict[str, OptionSpec] = {}
    synonyms: dict[str, tuple[str, ...]] = {}
    subcommands: dict[str, None] = {}
    descriptions: dict[str, str] = {}
    for item in document.iter_items():
        if not item.tag or _IGNORED_SECTION.search(item.section):
            continue
        tag_options = parse_option_tag(item.tag)
        names = tuple(tag_options)
        for name, option in tag_options.items():
            add_option(options, name, option)
            synonyms.setdefault(name, names)
        tag = item.tag.replace(ITALIC_MARKER, "")
        if not (names or item.is_nested) and (
            match := page_reference.match(tag) or usage.match(tag)
        ):
            is_command_list = item.section in ("COMMANDS", "SUBCOMMANDS")
            is_reference = match.re is page_reference and "COMMANDS" in item.section
            if takes_command and (is_reference or is_command_list):
                subcommands[match[1]] = None
            if match[1] in subcommands or re.search("COMMAND|DESCRIPTION", item.section):
                names = (match[1],)
        names = tuple(name for name in names if name not in descriptions)
        if names and (description := document.read_description(item)):
            descriptions |= dict.fromkeys(names, description)
    # Some options have no paragraph. A synopsis with a command may show that command's options.
    if synopsis and options and not takes_command:
        for name in sorted(_find_mentions(synopsis[1])):
            if _LONG_OPTION.fullmatch(name) and name not in options:
                options[name], synonyms[name] = OptionSpec(), (name,)
    mentions = frozenset((*options, *_find_mentions(source)))
    return ManPage(options, synonyms, mentions, tuple(subcommands), descriptions, takes_command)


def parse_summary(source: str, program: str) -> str:
    """Return the description in the NAME section of `source`, or an empty string."""
    document = RoffDocument(source.replace("\n.Nd ", "\n- "), program)
    for item in document.iter_items():
        if item.section == "NAME":
            summary = document.read_paragraph(item.body_index).partition(" - ")[2]
            return summary and document.read_description(item._replace(inline_body=summary))
    return ""


def _find_mentions(source: str) -> set[str]:
    text = _FONT_OR_SPACING.sub("", source.replace("\\-", "-"))
    mentions = set(_MENTION.findall(text))
    for name in [name for name in mentions if "[no-]" in name]:
        mentions |= {name.replace("[no-]", ""), name.replace("[no-]", "no-")}
    if "\n.Sh " in text:
        mentions |= {"-" * (1 + bool(dash)) + name for dash, name in _MDOC_MENTION.findall(text)}
    return mentions
