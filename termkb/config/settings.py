"""Loads and validates config.toml. An error in it never prevents a shell from starting."""

import os
import re
import reprlib
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

from termkb.system.paths import get_config_path
from termkb.terminal.colors import parse_style
from termkb.terminal.key_sequences import normalize_key_name
from termkb.text.keyboard_layouts import ROWS_BY_LAYOUT, LayoutName
lazy from termkb.config.toml_lines import find_line_number, parse_sections

FORMAT_VERSION = 1
_MAX_FILE_BYTES = 64 * 1024
_MAX_RETENTION_DAYS = 36500
#: Matches a line that may be a privacy setting, even a misspelled one.
_PRIVACY_SETTING_PATTERN = r"(?im)^[^#\n]*(priv|pattern|key_days)"

type Action = Literal[
    "ghost",
    "word",
    "first",
    "second",
    "third",
    "undo",
    "pause",
    "forget",
    "search",
    "keypad",
    "save",
    "cancel",
]
#: The keys of the [colors] table. "offer" is the color of a suggestion in the strip.
type ColorRole = Literal["ghost", "key", "offer", "correction", "notice"]
type _KeyPath = tuple[str, ...]

# Over ssh, Esc and a vi command can arrive together, as Alt. Shells' vi modes bind neither z nor g.
# Python's REPL and the database clients use F1 to F3.
DEFAULT_KEYS: Mapping[Action, tuple[str, ...]] = {
    "ghost": ("right", "end", "ctrl-e", "ctrl-f"),
    "word": ("alt-f", "alt-right", "ctrl-right"),
    "first": ("down", "alt-1"),
    "second": ("pgdn", "alt-2"),
    "third": ("pgup", "alt-3"),
    "undo": ("ctrl-_",),
    "pause": ("alt-z", "f4"),
    "forget": ("alt-g", "f8"),
    "search": ("alt-r", "f7"),
    "keypad": ("f9", "alt-9"),
    "save": ("ctrl-s",),
    "cancel": ("ctrl-c",),
}
#: The values of `keys.preset`. "arrows" is for a keyboard that has Tab but no page keys.
KEY_PRESETS: Mapping[str, Mapping[Action, tuple[str, ...]]] = {
    "default": DEFAULT_KEYS,
    "arrows": {
        **DEFAULT_KEYS,
        "second": ("tab", *DEFAULT_KEYS["second"]),
        "third": ("up", *DEFAULT_KEYS["third"]),
    },
}
# Ghost text has a color because mosh and some terminals drop the faint attribute.
DEFAULT_COLORS: Mapping[ColorRole, str] = {
    "ghost": "244",
    "key": "default",
    "offer": "cyan",
    "correction": "yellow",
    "notice": "244",
}


class Config(NamedTuple):
    """The validated settings. `_ConfigParser` maps the keys of the file to these fields."""

    mode: Literal["both", "strip-only", "ghost-only"] = "both"
    tap: bool = False
    keypad: bool = False
    descriptions: bool = True
    #: Whether a space applies a confident correction of the word before it, in prose.
    autocorrect: bool = False
    #: Whether a transformer reranks the suggestions, or the directory or name of that model.
    neural: bool | str = False
    editing_mode: Literal["emacs", "vi"] = "emacs"
    #: The keyboard that typos are made on. None selects the usual one for the bundle's locale.
    keyboard_layout: LayoutName | None = None
    keys: Mapping[Action, tuple[str, ...]] = DEFAULT_KEYS
    colors: Mapping[ColorRole, str] = DEFAULT_COLORS
    #: Maps a prompt suffix to the profile for prompts that end with it.
    prompts: Mapping[str, str] = {}
    #: Maps a profile to the bundle that it uses instead of the shipped one.
    bundles: Mapping[str, Path] = {}
    #: A line that matches any of these is never stored.
    privacy_patterns: tuple[re.Pattern[str], ...] = ()
    #: How long the logs keep the individual keystrokes of a line.
    keystroke_retention_days: int = 90
    #: One line that describes the file's first error, for the front end to show; "" if none.
    error_message: str = ""


def load_config(path: Path | None = None) -> Config:
    """Return the settings in `path`, by default the user's config file.

    Never raises: an invalid setting keeps its default, and `error_message` describes the first.
    """
    path = path or get_config_path()
    try:
        text = _read_config_text(path)
    except FileNotFoundError, NotADirectoryError:
        return Config()
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        return _disable_learning(Config(error_message=f"{path}, line {line_number}: not UTF-8"))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        return _disable_learning(Config(error_message=f"{path}: {reason}"))
    return _ConfigParser(path).parse_text(text)


def load_config_and_warn() -> Config:
    """Return the user's settings, and print their first error, if any, to standard error."""
    config = load_config()
    if config.error_message:
        print(f"termkb: {config.error_message}", file=sys.stderr)
    return config


def _read_config_text(path: Path) -> str:
    """Return the text of `path` without a BOM, and with LF line endings."""
    with path.open("rb") as file:
        data = file.read(_MAX_FILE_BYTES + 1)
    if len(data) > _MAX_FILE_BYTES:
        raise ValueError(f"larger than {_MAX_FILE_BYTES // 1024} KB")
    return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")


def _disable_learning(config: Config) -> Config:
    """Return `config` set to store nothing and prune nothing, as its privacy rules are unknown."""
    return config._replace(
        privacy_patterns=(re.compile(""),),
        keystroke_retention_days=_MAX_RETENTION_DAYS,
        error_message=f"{config.error_message}; nothing is learned until it is fixed",
    )


class _ListItemError(ValueError):
    """An invalid `item` of a list, which may be on a later line than the list's key."""

    def __init__(self, message: str, item: str) -> None:
        super().__init__(message)
        self.item = item


class _ConfigParser:
    """Builds a `Config` from the valid settings of the file at `path`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._config = Config()
        self._preset_keys = DEFAULT_KEYS
        self._user_keys: dict[Action, tuple[str, ...]] = {}
        self._has_privacy_error = False

    def parse_text(self, text: str) -> Config:
        """Return the settings in `text`, which is the content of the file."""
        for section in parse_sections(text):
            if section.syntax_error:
                self._record_syntax_error(section.text, section.syntax_error)
            for key_path, value in _flatten_tables(section.values):
                try:
                    self._apply_setting(key_path, value)
                except ValueError as error:
                    self._record_value_error(section.text, key_path, error)
        return _disable_learning(self._config) if self._has_privacy_error else self._config

    def _record_syntax_error(self, section_text: str, message: str) -> None:
        self._has_privacy_error |= _is_privacy_related(section_text)
        if not self._config.error_message:
            self._set_field("error_message", f"{self._path}, {message}")

    def _record_value_error(self, section_text: str, key_path: _KeyPath, error: ValueError) -> None:
        dotted_key = ".".join(key_path)
        self._has_privacy_error |= _is_privacy_related(dotted_key)
        if not self._config.error_message:  # locating a key is slow, so only the first is located
            list_item = error.item if isinstance(error, _ListItemError) else ""
            location = f"{self._path}, line {find_line_number(section_text, key_path, list_item)}"
            self._set_field("error_message", f"{location}: {dotted_key}: {error}")

    def _apply_setting(self, key_path: _KeyPath, value: object) -> None:
        """Store `value` in the field for `key_path`. Raise ValueError if either is invalid."""
        match key_path:
            case ("version",):
                _parse_choice(value, FORMAT_VERSION)
            case ("mode",):
                self._set_field("mode", _parse_choice(value, "both", "strip-only", "ghost-only"))
            case ("editing",):
                self._set_field("editing_mode", _parse_choice(value, "emacs", "vi"))
            case ("layout",):
                self._set_field("keyboard_layout", _parse_choice(value, *ROWS_BY_LAYOUT))
            case ("neural",) if isinstance(value, str):
                directory = self._resolve_path(value)
                self._set_field("neural", str(directory) if os.path.isdir(directory) else value)
            case ("tap" | "keypad" | "descriptions" | "autocorrect" | "neural" as flag_name,):
                self._set_field(flag_name, _parse_choice(value, True, False))
            case ("keys", "preset"):
                self._preset_keys = KEY_PRESETS[_parse_choice(value, *KEY_PRESETS)]
                self._merge_keys()
            case ("keys", action):
                self._bind_keys(_parse_choice(action, *DEFAULT_KEYS), value)
            case ("colours" | "colors", role):
                self._set_item("colors", _parse_choice(role, *DEFAULT_COLORS), _parse_color(value))
            case ("prompts", prompt_suffix):
                self._set_item("prompts", _parse_string(prompt_suffix), _parse_string(value))
            case ("bundles", profile):
                self._set_item("bundles", profile, self._resolve_path(value))
            case ("privacy", "patterns"):
                patterns = _parse_list(value, _compile_pattern)
                self._set_field("privacy_patterns", self._config.privacy_patterns + patterns)
            case ("privacy", "key_days"):
                self._set_field("keystroke_retention_days", _parse_day_count(value))
            case _:
                raise ValueError("unknown setting")

    def _bind_keys(self, action: Action, value: object) -> None:
        """Bind the keys that `value` names to `action`, instead of to their default actions."""
        new_keys = _parse_list(value, normalize_key_name)
        if conflicting_keys := set(new_keys).intersection(chain(*self._user_keys.values())):
            raise ValueError(f"{min(conflicting_keys)} is already bound to another action")
        self._user_keys[action] = new_keys
        self._merge_keys()

    def _merge_keys(self) -> None:
        """Set `keys` to the user's bindings, and the preset's for the other actions and keys."""
        user_key_names = set(chain(*self._user_keys.values()))
        remaining_bindings = {
            action: tuple(key for key in keys if key not in user_key_names)
            for action, keys in self._preset_keys.items()
        }
        self._set_field("keys", remaining_bindings | self._user_keys)

    def _resolve_path(self, value: object) -> Path:
        """Return `value` as a path. A relative one starts from the config file's directory."""
        return self._path.parent / os.path.expanduser(_parse_string(value))

    def _set_field(self, field_name: str, value: Any) -> None:
        self._config = self._config._replace(**{field_name: value})

    def _set_item(self, field_name: str, key: str, value: object) -> None:
        self._set_field(field_name, {**getattr(self._config, field_name), key: value})


def _is_privacy_related(text: str) -> bool:
    return bool(re.search(_PRIVACY_SETTING_PATTERN, text))


def _flatten_tables(document: dict[str, Any]) -> Iterator[tuple[_KeyPath, object]]:
    """Yield ((key,), value) for a top-level value, and ((table, key), value) for one in a table."""
    for name, value in document.items():
        if isinstance(value, dict):
            yield from (((name, key), item) for key, item in value.items())
        else:
            yield (name,), value


def _parse_choice[T](value: object, *choices: T) -> T:
    """Return the choice that equals `value` and has its type. Case is ignored."""
    normalized_value = value.lower() if isinstance(value, str) else value
    for choice in choices:
        if type(normalized_value) is type(choice) and normalized_value == choice:
            return choice
    choice_list = ", ".join(map(str, choices)).lower()
    raise ValueError(f"{reprlib.repr(value)} is not one of {choice_list}")


def _parse_string(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected a non-empty string, got {reprlib.repr(value)}")
    return value


def _parse_color(value: object) -> str:
    """Return `value`, a palette index or a style string, as a valid style string."""
    style = str(value) if type(value) is int else _parse_string(value)
    parse_style(style)
    return style


def _parse_day_count(value: object) -> int:
    if type(value) is not int or not 0 <= value <= _MAX_RETENTION_DAYS:
        raise ValueError(f"expected 0 to {_MAX_RETENTION_DAYS} days, got {reprlib.repr(value)}")
    return value


def _parse_list[T](value: object, parse_item: Callable[[str], T]) -> tuple[T, ...]:
    """Apply `parse_item` to each string of the list `value`, or to `value` if it is no list."""
    parsed_items = []
    for item in map(_parse_string, value if isinstance(value, list) else [value]):
        try:
            parsed_items.append(parse_item(item))
        except ValueError as error:
            raise _ListItemError(str(error), item) from None
    return tuple(parsed_items)


def _compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.PatternError, OverflowError, RecursionError) as error:
        raise ValueError(f"invalid regular expression: {error}") from None
