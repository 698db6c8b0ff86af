"""Encodes messages as length-prefixed JSON. Decoding builds only data, and runs no code.

A message is a NamedTuple of any termkb module that both processes have imported, so a new type or
field needs no change here. A JSON array starts with the name of its type, followed by its items.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

from termkb.errors import TermkbError

READ_SIZE_BYTES = 65536
MAX_MESSAGE_BYTES = 4 << 20
_HEADER_BYTES = 4

#: For each type that is not a NamedTuple, a function from its items to its value.
_CONSTRUCTORS: dict[str, Callable[[list[Any]], object]] = {
    "list": list,
    "tuple": tuple,
    "set": frozenset,
    "dict": dict,
    "bytes": lambda items: bytes.fromhex(*items),
    "path": lambda items: Path(*items),
    "pattern": lambda items: re.compile(*items),
}
_SCALAR_TYPES = (str, int, float, type(None))
_encode_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class MessageError(TermkbError):
    """A message is malformed, or exceeds `MAX_MESSAGE_BYTES`."""


def encode_message(message: tuple[object, ...]) -> bytes:
    """Return the frame of `message`. Raises MessageError if it is too large."""
    body = _encode_json(_to_json_value(message)).encode()
    _check_size(len(body))
    return len(body).to_bytes(_HEADER_BYTES) + body


def decode_messages(buffer: bytearray) -> Iterator[object]:
    """Yield the complete messages in `buffer`, and remove them from it. Raises MessageError."""
    while len(buffer) >= _HEADER_BYTES:
        end = _HEADER_BYTES + _check_size(int.from_bytes(buffer[:_HEADER_BYTES]))
        if len(buffer) < end:
            return
        body = buffer[_HEADER_BYTES:end]
        del buffer[:end]
        try:
            message = _from_json_value(json.loads(body.decode()))
        except (ValueError, TypeError, OverflowError, RecursionError, re.PatternError) as error:
            raise MessageError(f"malformed message ({type(error).__name__})") from error
        yield message


def _check_size(byte_count: int) -> int:
    if byte_count > MAX_MESSAGE_BYTES:
        raise MessageError(f"a message of {byte_count} bytes exceeds {MAX_MESSAGE_BYTES}")
    return byte_count


def _to_json_value(value: Any) -> object:
    if isinstance(value, _SCALAR_TYPES):
        return value
    if isinstance(value, tuple):
        value_type = type(value)
        is_named = hasattr(value, "_fields")
        name = f"{value_type.__module__}:{value_type.__name__}" if is_named else "tuple"
        return [name, *map(_to_json_value, value)]
    match value:
        case bytes():
            return ["bytes", value.hex()]
        case Mapping():
            return ["dict", *map(_to_json_value, value.items())]
        case Set():
            return ["set", *map(_to_json_value, value)]
        case Sequence():
            return ["list", *map(_to_json_value, value)]
        case Path():
            return ["path", str(value)]
        case re.Pattern():
            return ["pattern", value.pattern, value.flags]
    if hasattr(value, "dtype"):  # a numpy scalar
        return value.item()
    raise TypeError(f"a message cannot contain a {type(value).__name__}")


def _from_json_value(value: Any) -> object:
    if isinstance(value, _SCALAR_TYPES):
        return value
    if not isinstance(value, list):
        raise TypeError("expected an array")
    type_name, *items = map(_from_json_value, value)
    if constructor := _CONSTRUCTORS.get(str(type_name)):
        return constructor(items)
    return _find_named_tuple(str(type_name))(*items)


def _find_named_tuple(qualified_name: str) -> Callable[..., object]:
    module_name, _, name = qualified_name.partition(":")
    module = sys.modules.get(module_name) if module_name.startswith("termkb.") else None
    value = vars(module).get(name) if module else None
    if not (isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields")):
        raise TypeError("expected the name of a NamedTuple")
    return value
