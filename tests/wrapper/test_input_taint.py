"""Redaction of tainted input, for every way in which a terminal can split its echo."""

import pytest

from termkb.wrapper.tracking.input_taint import InputTaint


@pytest.mark.parametrize("password", ["Ahead7Passw0rd", "a1!b2@c3#d4$e5", "пароль-слово"])
def test_every_partial_echo_is_redacted(password):
    taint = InputTaint()
    taint.add(password)
    for index in range(5, len(password) + 1):
        prefix, suffix = password[:index], password[-index:]
        text = f"{prefix}me$ 45%{prefix}Key: '{suffix}': build/main.o"
        assert taint.redact_text(text).split() == ["build/main.o"]


def test_password_is_not_evicted_by_large_pastes_or_many_lines():
    taint = InputTaint()
    taint.add("Ahead7Passw0rd")
    taint.add(" ".join(f"word{number}" for number in range(30_000)))
    for _ in range(200):
        taint.release_line("ls")
    assert taint.redact_text("Ahead7Passw0rd ssw0rd Ahead7 overhead").split() == ["overhead"]


def test_released_words_are_not_redacted():
    taint = InputTaint()
    taint.add("make deploy")
    taint.add("/configure", is_bulk=True)
    assert taint.redact_text("deploy configure reconfigured").split() == ["reconfigured"]
    taint.release_line("make deploy")
    assert taint.redact_text("deploy deployment") == "deploy deployment"
