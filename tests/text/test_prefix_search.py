"""Prefix operations, against brute force."""

from hypothesis import given
from hypothesis import strategies as st

from termkb.text.prefix_search import get_common_prefix_length


@given(st.text("ab"), st.text("ab"))
def test_common_prefix_length_matches_brute_force(first, second):
    expected = max(length for length in range(len(first) + 1) if second.startswith(first[:length]))
    assert (
        get_common_prefix_length(first, second)
        == get_common_prefix_length(list(first), list(second))
        == expected
    )
