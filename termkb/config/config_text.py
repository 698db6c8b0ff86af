"""Formats settings as TOML: the effective ones, or a commented file with the defaults."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from termkb.config.settings import FORMAT_VERSION, Action, Config
from termkb.text.keyboard_layouts import ROWS_BY_LAYOUT

#: Completes the sentence "This key ...".
ACTION_DESCRIPTIONS: dict[Action, str] = {
    "ghost": "accepts the ghost text",
    "word": "accepts one ghost word",
    "first": "accepts suggestion 1",
    "second": "accepts suggestion 2",
    "third": "accepts suggestion 3",
    "undo": "undoes an accept",
    "pause": "pauses and resumes",
    "forget": "forgets a suggestion",
    "search": "searches the history",
    "keypad": "switches keypad mode",
    "save": "saves, in termkb write",
    "cancel": "cancels termkb write",
}
_TEMPLATE_HEADER = """\
## termkb's settings, with the defaults.
## Remove the # before one to change it.
## Changes apply to new terminals.
"""


class _Setting(NamedTuple):
    key: str
    #: None if the setting is unset.
    value: object
    description: str = ""
    #: The value in the commented file, if the setting is unset by default.
    example: object = None


def format_settings(config: Config) -> str:
    """Return a TOML document that loads as `config`."""
    sections = [
        [f"[{table}]"] * bool(table)
        + [_format_setting(key, value) for key, value, *_ in settings if value is not None]
        for table, settings in _list_tables(config)
    ]
    return "\n\n".join("\n".join(rows) for rows in sections if len(rows) > 1) + "\n"


def format_template() -> str:
    """Return a config file in which every setting is described and commented out."""
    rows = [_TEMPLATE_HEADER]
    for table, settings in _list_tables(Config()):
        rows += [f"\n[{table}]"] * bool(table)
        for key, value, description, example in settings:
            rows += [f"## {row}" for row in description.splitlines()]
            rows.append("# " + _format_setting(key, example if value is None else value))
    return "\n".join(rows) + "\n"


def _list_tables(config: Config) -> Iterator[tuple[str, list[_Setting]]]:
    """Yield each table's name and settings. The top level's name is ""."""
    layouts = ", ".join(ROWS_BY_LAYOUT)
    top_level = [
        _Setting("version", FORMAT_VERSION),
        _Setting("mode", config.mode, "both, strip-only or ghost-only"),
        _Setting("descriptions", config.descriptions, "show a line from the man page"),
        _Setting("tap", config.tap, "accept a suggestion by tapping it"),
        _Setting("autocorrect", config.autocorrect, "in prose, a space corrects a typo"),
        _Setting(
            "layout", config.keyboard_layout, f"the keyboard, for typos:\n{layouts}", "qwerty"
        ),
        _Setting("neural", config.neural, "add a transformer model"),
        _Setting("keypad", config.keypad, "start in keypad mode"),
        _Setting("editing", config.editing_mode, "emacs or vi, in termkb's editors"),
    ]
    yield "", top_level
    preset = _Setting("preset", None, 'without PgUp and PgDn, use "arrows"', "default")
    keys = [_Setting(name, keys, ACTION_DESCRIPTIONS[name]) for name, keys in config.keys.items()]
    yield "keys", [preset, *keys]
    yield "colors", [_Setting(role, style) for role, style in config.colors.items()]
    example = _Setting("You: ", None, "the end of a prompt, and its profile", "prose")
    yield "prompts", [example, *(_Setting(*item) for item in config.prompts.items())]
    example = _Setting("prose", None, "a profile, and its model", "~/swedish.sqlite")
    yield "bundles", [example, *(_Setting(*item) for item in config.bundles.items())]
    patterns = [pattern.pattern for pattern in config.privacy_patterns]
    privacy = [
        _Setting("patterns", patterns, "regular expressions: a matching line\nis never stored"),
        _Setting("key_days", config.keystroke_retention_days, "how long keystroke data is kept"),
    ]
    yield "privacy", privacy


def _format_setting(key: str, value: object) -> str:
    is_bare_key = key.isascii() and key.isidentifier()
    return f"{key if is_bare_key else _format_value(key)} = {_format_value(value)}"


def _format_value(value: object) -> str:
    """Return `value` in TOML, which accepts JSON's booleans, numbers, strings and arrays."""
    text = json.dumps(str(value) if isinstance(value, Path) else value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)
