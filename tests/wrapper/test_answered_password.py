"""The prompt that follows a password prompt."""

import pytest
from simulated_overlay import SimulatedOverlay
from wrapper_support import PAGE_DOWN


@pytest.mark.parametrize(
    ("prompt", "keys", "output", "has_strip"),
    [
        ("Password: ", "hunter2\r", "\r\n$ ", True),
        ("Password: ", "\r", "\r\n$ ", False),
        ("Password:\r\n$ ", "hunter2\r", "\r\nPassword:\r\n$ ", False),
    ],
)
def test_an_answered_password_prompt_is_not_the_next_prompts_label(prompt, keys, output, has_strip):
    overlay = SimulatedOverlay(["ssh"], known_prompts=["$ "])
    overlay.write_output(prompt)
    overlay.type_keys(keys, echo=output)
    assert overlay.is_key_taken(PAGE_DOWN) == has_strip
