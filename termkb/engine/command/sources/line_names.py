"""Completes names that occur earlier in the line: `mkdir birds && cd b`, `[row.id for r`."""

import re
from collections import Counter

from termkb.engine.command.token_cursor import TokenCursor, compute_prefix_odds
from termkb.history.privacy.privacy_filter import has_secret

_SIMPLE_NAME = re.compile(r"\w[\w-]+")
_COMPOUND_NAME = re.compile(r"\w[\w./-]+\w")
#: The pseudocount for the names that are not in the line.
_UNSEEN_NAME_COUNT = 3


def find_line_name_candidates(cursor: TokenCursor) -> dict[str, float]:
    """Return the earlier names that match the prefix, from the token's start, with their odds."""
    reversed_match = re.match(r"[\w-]*\w", cursor.text[::-1])
    name_prefix = reversed_match[0][::-1] if reversed_match else ""
    earlier_text = cursor.text[: -len(name_prefix)]
    if len(name_prefix) < len(cursor.prefix) or name_prefix not in earlier_text:
        return {}
    name_counts = Counter(_SIMPLE_NAME.findall(earlier_text) + _COMPOUND_NAME.findall(earlier_text))
    total_count = name_counts.total() + _UNSEEN_NAME_COUNT
    candidates = {}
    for name, count in name_counts.items():
        if name.startswith(name_prefix):
            text = cursor.prefix + name.removeprefix(name_prefix)
            candidates[text] = compute_prefix_odds(count / total_count, name_prefix)
    return {} if candidates and has_secret(cursor.text) else candidates
