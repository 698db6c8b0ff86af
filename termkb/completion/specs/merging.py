"""Combines a spec with a man page, and with the spec of its parent command."""

from termkb.completion.command_spec import CommandSpec, OptionSpec
from termkb.completion.specs.spec_table import apply_table
lazy from termkb.completion.specs.man_page import ManPage

_MIN_OPTION_COUNT = 3
#: A page that mentions fewer of a spec's long options is partial, or is another program's.
_MIN_MENTIONED_FRACTION = 0.6
_IMPLICIT_OPTIONS = ("--help", "--version")


def merge_man_page(base: CommandSpec | None, page: ManPage) -> CommandSpec:
    """Return `base` with the facts of `page`, which decides what exists if it is complete."""
    spec = base or apply_table(None, {})
    is_complete = _is_complete(spec, page)
    options = {
        name: option
        for name, option in spec.options.items()
        if not is_complete or name in page.mentioned_options or name == "--help"
    }
    options |= {name: _merge_option(name, spec, page) for name in page.options}
    subcommands = dict.fromkeys([*spec.subcommands, *page.subcommands]).keys()
    has_unknown_command = page.takes_command and not (spec.subcommands or spec.passes_arguments)
    return spec._replace(
        options=options,
        subcommands=subcommands,
        has_all_options=is_complete and not (has_unknown_command and _has_open_operands(spec)),
        descriptions={
            name: description
            for name, description in page.descriptions.items()
            if name in options or name in subcommands
        },
    )


def inherit_options(spec: CommandSpec, parent: CommandSpec) -> CommandSpec:
    """Return the subcommand `spec` with the global options of `parent`."""
    inherits_all = "*" in parent.global_options
    names = parent.options if inherits_all else parent.global_options
    inherited = {name: parent.options[name] for name in names if name in parent.options}
    if not inherited:
        return spec
    has_all_options = inherits_all and parent.has_all_options
    own_options = {
        name: option._replace(uses_equals=inherited.get(name, option).uses_equals)
        for name, option in spec.options.items()
        if name in inherited or spec.has_all_options or not has_all_options
    }
    descriptions = {name: text for name, text in parent.descriptions.items() if name in inherited}
    return spec._replace(
        options=inherited | own_options,
        has_all_options=spec.has_all_options or has_all_options,
        descriptions={**descriptions, **spec.descriptions},
        global_options=(*spec.global_options, *parent.global_options),
    )


def _has_open_operands(spec: CommandSpec) -> bool:
    return any(operand.is_variadic for operand in spec.operands)


def _is_complete(spec: CommandSpec, page: ManPage) -> bool:
    long_names = [n for n in spec.options if n.startswith("--") and n not in _IMPLICIT_OPTIONS]
    mentioned_count = sum(name in page.mentioned_options for name in long_names)
    return (
        page.is_authoritative
        and len(page.options) >= _MIN_OPTION_COUNT
        and mentioned_count >= _MIN_MENTIONED_FRACTION * len(long_names)
    )


def _merge_option(name: str, spec: CommandSpec, page: ManPage) -> OptionSpec:
    """Take the syntax of option `name` from `page`, and the type of its value from `spec`."""
    documented = page.options[name]
    known = spec.options.get(name, OptionSpec())
    if not known.argument:
        return documented
    if documented.argument:
        argument = known.argument._replace(
            is_optional=documented.argument.is_optional,
            choices=known.argument.choices or documented.argument.choices,
        )
        return documented._replace(argument=argument)
    # Some pages omit placeholders. But a letter alone may mean something else in each
    # implementation of a program.
    long_options = (spec.options.get(other) for other in page.synonyms[name] if len(other) > 2)
    return known if any(option and option.argument for option in long_options) else documented
