"""The extraction of single typos from a corrected word."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termkb.text.typo_pairs import extract_typos


@pytest.mark.parametrize(
    ("erased", "following", "expected"),
    [
        ("nething", "mething else", [("n", "m")]),
        ("nethibg", "mething ", [("n", "m"), ("b", "n")]),
        ("ieve", "eive ", [("ie", "ei")]),
        ("ething", "mething ", [("et", "me")]),
        ("nmething", "mething ", [("nm", "me")]),
        ("hunter2", "ls -l /tmp", []),
        ("that", "this one", []),
        ("password", "pass", []),
    ],
)
def test_edits_are_extracted_only_from_similar_text(erased, following, expected):
    assert extract_typos(erased, following) == expected


@given(st.text("abXY", max_size=12), st.text("ab", max_size=12))
def test_at_most_three_erased_characters_are_revealed(erased, following):
    typos = extract_typos(erased, following)
    assert len(typos) <= 3
    assert all(sum(map(str.isupper, typed)) <= 1 and intended for typed, intended in typos)
