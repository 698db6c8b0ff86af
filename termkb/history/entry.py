"""The entries of a keystroke log, and their JSON encoding. docs/history.md specifies the format."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

LOG_FORMAT_VERSION = 1
#: Every entry starts with these bytes. JSON escapes quotes, so they occur nowhere else, and a
#: reader can resynchronize on them after a corrupt record.
ENTRY_PREFIX = b'{"id":'
_MAX_TIMESTAMP = 2**35  # centuries from now, and within the range of `datetime`

#: Control characters, line separators, bidirectional overrides and undecodable bytes.
UNPRINTABLE_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

#: `[elapsed_ms, action, added, erased_count, redacted_count, accept_target]`. The last four items
#: are optional.
LoggedKey = Sequence[Any]
#: `[source]`, `[source, end]` or `[source, start, text]`; empty for an empty slot.
LoggedSuggestion = Sequence[Any]
#: The length of the typed text (None if it is not a prefix of the line), and the suggestions.
type LoggedImpression = tuple[int | None, Sequence[LoggedSuggestion]]
type _Validator = Callable[[object], bool]


class LogEntry(NamedTuple):
    """One line that passed the privacy filter. `FIELD_BY_JSON_KEY` has the names on disk."""

    id: str
    time: float
    profile: str
    line: str
    cwd: str | None = None
    exit_code: int | None = None
    imported: bool = False
    #: The words of the line that named existing files.
    files: Sequence[str] = ()
    #: Counters for `termkb stats`. They are kept after the keystroke data expires.
    counts: Mapping[str, int] | None = None
    #: The token at the cursor in each suggestion that matched the line, and in each that did not.
    accepted_tokens: Sequence[str] = ()
    ignored_tokens: Sequence[str] = ()
    #: The `[typed, intended]` pair of each corrected typo.
    typos: Sequence[Sequence[str]] = ()
    keys: Sequence[LoggedKey] = ()
    impressions: Sequence[LoggedImpression] = ()

    @property
    def has_keystroke_data(self) -> bool:
        return bool(self.keys or self.impressions or self.typos or self.ignored_tokens)

    def drop_keystroke_data(self) -> LogEntry:
        """Return a copy without the fields that expire after the retention period."""
        return self._replace(keys=(), impressions=(), typos=(), ignored_tokens=())


#: The JSON keys of log format 1, in the order in which they are written, and their fields.
FIELD_BY_JSON_KEY = {
    "id": "id",
    "time": "time",
    "profile": "profile",
    "line": "line",
    "cwd": "cwd",
    "exit_code": "exit_code",
    "imported": "imported",
    "files": "files",
    "tally": "counts",
    "taken": "accepted_tokens",
    "passed": "ignored_tokens",
    "slips": "typos",
    "keys": "keys",
    "looks": "impressions",
}


def is_plain_text(text: str) -> bool:
    """Return whether `text` has no unprintable characters other than newlines and tabs."""
    return not UNPRINTABLE_PATTERN.search(text.replace("\n", "").replace("\t", ""))


def encode_header(start_time: float) -> bytes:
    """Return the first line of a log, including its newline."""
    header = {
        "format": "termkb-log",
        "version": LOG_FORMAT_VERSION,
        "started": round(start_time, 3),
    }
    return _to_json(header).encode() + b"\n"


def is_header(record: bytes) -> bool:
    match _parse_json(record):
        case {"format": "termkb-log"}:
            return True
    return False


def parse_format_version(first_line: bytes) -> int:
    """Return the format version that the header `first_line` declares.

    A corrupt header counts as the current version, so that the entries after it stay readable.
    """
    match _parse_json(first_line):
        case {"version": int(version)}:
            return version
    return LOG_FORMAT_VERSION


def parse_start_time(first_line: bytes) -> float:
    """Return the time that the header `first_line` declares, or 0 if it is corrupt."""
    match _parse_json(first_line):
        case {"started": int(start_time) | float(start_time)}:
            return start_time
    return 0


def encode_entry(entry: LogEntry) -> bytes:
    """Return `entry` as JSON, without its empty fields and without a newline."""
    json_object = {
        key: value
        for key, field in FIELD_BY_JSON_KEY.items()
        if (value := getattr(entry, field)) or (value == 0 and value is not False)
    }
    return _to_json(json_object).encode(errors="replace")


def decode_entry(record: bytes) -> LogEntry | None:
    """Return the entry in `record`, or None if it is a header, erased or corrupt."""
    json_object = _parse_json(record)
    if not isinstance(json_object, dict) or not json_object.keys() >= _REQUIRED_KEYS:
        return None
    fields = {}
    for key, value in json_object.items():
        if is_valid := _VALIDATOR_BY_JSON_KEY.get(key):
            if not is_valid(value):
                return None
            fields[FIELD_BY_JSON_KEY[key]] = value
    entry = LogEntry(**fields)
    # Only a JSON escape can produce a lone surrogate, which SQLite and terminals reject.
    return _replace_surrogates(entry) if b"\\ud" in record.lower() else entry


def recover_entry(record: bytes) -> LogEntry | None:
    """Return the entry at the start of a corrupt `record`, which may lack only its newline."""
    text = record.decode(errors="surrogateescape")
    try:
        _, end = json.JSONDecoder().raw_decode(text)
    except ValueError, RecursionError:
        return None
    return decode_entry(text[:end].encode(errors="surrogateescape"))


def _replace_surrogates(entry: LogEntry) -> LogEntry:
    """Return `entry` with `?` in place of each lone surrogate."""
    json_object = json.loads(encode_entry(entry))
    return LogEntry(**{FIELD_BY_JSON_KEY[key]: value for key, value in json_object.items()})


def _parse_json(record: bytes) -> object:
    """Return the JSON value in `record`, or None if it is malformed."""
    try:
        return json.loads(record.removeprefix(BOM_UTF8).decode())
    except ValueError, RecursionError:
        return None


def _is_nonempty_string(value: object) -> bool:
    return isinstance(value, str) and value != ""


def _is_int64(value: object) -> bool:
    """Return whether `value` is an integer that SQLite can store. A JSON boolean is not one."""
    return type(value) is int and abs(value) < 2**63


def _is_count(value: Any) -> bool:
    """Return whether `value` is a valid count or offset. Readers clamp an offset to its text."""
    return _is_int64(value) and value >= 0


def _is_timestamp(value: Any) -> bool:
    """Return whether `value` is a number in [0, `_MAX_TIMESTAMP`). NaN fails both comparisons."""
    return type(value) in (int, float) and 0 <= value < _MAX_TIMESTAMP


def _build_list_validator(item_validator: _Validator) -> _Validator:
    """Return a validator for lists whose items all pass `item_validator`."""
    return lambda value: isinstance(value, list) and all(map(item_validator, value))


def _is_logged_key(value: object) -> bool:
    # `Engine.learn` stores the caller's `elapsed_ms` and `exit_code` unchecked, so logs exist in
    # which `elapsed_ms` is negative or `exit_code` is `true`.
    return (
        type(value) is list
        and tuple(map(type, value)) in _LOGGED_KEY_TYPES
        and abs(value[0]) < 2**63
        and (len(value) <= 3 or all(map(_is_count, value[3:5])))
    )


def _is_impression(value: object) -> bool:
    """Most of a log is impressions, so this makes no function call for each suggestion."""
    if type(value) is not list or len(value) != 2:
        return False
    offset, suggestions = value
    if type(suggestions) is not list or not (offset is None or _is_count(offset)):
        return False
    for suggestion in suggestions:
        if type(suggestion) is not list or (length := len(suggestion)) > 3:
            return False
        if (
            (length > 0 and type(suggestion[0]) is not str)
            or (length > 1 and not (type(suggestion[1]) is int and 0 <= suggestion[1] < 2**63))
            or (length > 2 and type(suggestion[2]) is not str)
        ):
            return False
    return True


def _is_typo(value: object) -> bool:
    return type(value) is list and len(value) == 2 and all(map(_is_nonempty_string, value))


_LOGGED_KEY_TYPES = {(int, str, str, int, int, str)[:length] for length in range(2, 7)}
_is_string_list = _build_list_validator(_is_nonempty_string)

_REQUIRED_KEYS = {"id", "time", "profile", "line"}
_VALIDATOR_BY_JSON_KEY: Mapping[str, _Validator] = {
    "id": _is_nonempty_string,
    "time": _is_timestamp,
    "profile": _is_nonempty_string,
    "line": _is_nonempty_string,
    "cwd": lambda value: value is None or isinstance(value, str),
    "exit_code": lambda value: isinstance(value, bool | None) or _is_int64(value),
    "imported": lambda value: isinstance(value, bool),
    "files": _is_string_list,
    "tally": lambda value: isinstance(value, dict) and all(map(_is_count, value.values())),
    "taken": _is_string_list,
    "passed": _is_string_list,
    "slips": _build_list_validator(_is_typo),
    "keys": _build_list_validator(_is_logged_key),
    "looks": _build_list_validator(_is_impression),
}
