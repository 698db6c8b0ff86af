import json
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from termkb.config.settings import Config
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.history.line_splitting import MAX_LINE_LENGTH
from termkb.keystrokes import Key
from termkb.server.protocol import (
    EngineOptions,
    Job,
    LineEntered,
    Notice,
    PromptStarted,
    SessionStarted,
    ShellNames,
    drop_optional_data,
)
from termkb.server.wire_format import (
    MAX_MESSAGE_BYTES,
    MessageError,
    decode_messages,
    encode_message,
)
from termkb.suggestion import Source, Suggestion

CONFIG = Config(bundles={"sql": Path("/b")}, privacy_patterns=(re.compile("a+", re.IGNORECASE),))
MESSAGES = [
    SessionStarted(CONFIG, EngineOptions("shell"), {"NAME": "undecodable \udcff"}),
    PromptStarted("shell", None, "日本\n", "/bin", ShellNames({"list": "ls"}, frozenset("ab"), [])),
    Job(1, LineEntered("ls", "shell", "/", [Key(0, "type", "l")], [("", ["ls"])]), "shell", 2**62),
    SuggestionSet("g", "it", (Suggestion(0, "go", 0.25, Source.HISTORY), None, None)),
]


def test_messages_survive_any_fragmentation():
    buffer, decoded = bytearray(), []
    for byte in b"".join(map(encode_message, MESSAGES)):
        buffer.append(byte)
        decoded += decode_messages(buffer)
    assert decoded == MESSAGES and not buffer
    assert type(decoded[2].request.keys[0]) is Key


def test_a_numpy_scalar_becomes_a_python_one():
    frame = encode_message(Suggestion(np.intp(1), "a", np.float32(0.5), is_destructive=np.True_))
    assert list(decode_messages(bytearray(frame))) == [Suggestion(1, "a", 0.5, is_destructive=True)]


def decode_json(value):
    body = json.dumps(value).encode()
    return list(decode_messages(bytearray(len(body).to_bytes(4) + body)))


@pytest.mark.parametrize(
    "value",
    [
        ["os:system", "true"],
        ["termkb.server.protocol:drop_optional_data", 1],
        ["termkb.config.settings:Path", "/"],
        ["termkb.server.protocol:Notice"],
        ["pattern", "("],
        {"a": 1},
        [],
    ],
)
def test_only_named_tuples_are_constructed(value):
    with pytest.raises(MessageError):
        decode_json(value)


TAGS = st.sampled_from(["list", "set", "dict", "bytes", "path", "termkb.server.protocol:Notice"])


@given(st.recursive(TAGS | st.integers() | st.none(), lambda items: st.lists(items, max_size=3)))
def test_any_json_is_a_message_or_a_message_error(value):
    with suppress(MessageError):
        assert len(decode_json(value)) == 1


def test_an_oversized_message_is_rejected_or_reduced():
    text = "x" * MAX_MESSAGE_BYTES
    with pytest.raises(MessageError):
        encode_message(Notice(text))
    for line, expected_is_storable in (("ls", True), (text, False)):
        job = Job(0, LineEntered(line, "shell", "/", [], [("", [text])]), "shell", 0)
        (reduced,) = decode_messages(bytearray(encode_message(drop_optional_data(job))))
        assert line.startswith(reduced.request.line)
        assert (len(reduced.request.line) <= MAX_LINE_LENGTH) == expected_is_storable
