"""Searches the distinct lines of a profile by fragments, by initials, or with typos.

The signatures select candidates, `line_matching` verifies a bounded number of them, and the matches
are ranked by match quality, frequency and recency.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial, reduce
from itertools import islice
from operator import and_, or_
from typing import NamedTuple

lazy import numpy as np

from termkb.history.line_matching import (
    MIN_TYPO_FRAGMENT_LENGTH,
    LineMatch,
    MatchKind,
    Span,
    fold_case,
    is_abbreviation,
    match_fragments,
    match_initials,
    match_with_typos,
)
from termkb.history.storage.line_signatures import (
    LineBitmap,
    compute_ngram_bits,
    compute_text_bits,
    encode_initials,
    encode_profile,
)
from termkb.history.storage.sqlite_index import HistoryIndex, IndexedLine

#: One pass verifies at most this many candidates, and stops at this many matches, or at `limit`.
_MAX_CANDIDATE_COUNT = 400
_SUFFICIENT_MATCH_COUNT = 50
_FETCH_BATCH_SIZE = 50
#: The candidates among this many most recently used lines are verified first.
_RECENT_LINE_COUNT = 1000
#: Only the longest fragments, and only a part of each, select candidates: each n-gram costs a read.
_MAX_SELECTING_LENGTH = 20
_MAX_SELECTING_FRAGMENT_COUNT = 4
_MAX_TYPO_SELECTING_LENGTH = 8
#: A variant of a fragment with fewer signature bits selects mostly false positives.
_MIN_SELECTIVE_BIT_COUNT = 4
#: Verifying this many lines is faster than reading more slices. They are counted at an interval.
_FEW_LINE_COUNT = 8
_COUNT_INTERVAL = 4
_BITMAP_CHUNK_BYTES = 512

#: A query whose words occur less often than this may be a typo that the history has too.
_MIN_CORRECT_USE_COUNT = 4
_FREQUENCY_WEIGHT = 0.8
_FAILURE_PENALTY = 2.0

type _Matcher = Callable[[str], LineMatch | None]


class SearchMatch(NamedTuple):
    """A distinct line that matches a query. It is printable, and has no newline."""

    line: str
    kind: MatchKind
    #: The sorted, disjoint `(start, end)` ranges of the matched characters.
    spans: tuple[Span, ...]
    use_count: int
    last_time: float
    #: Whether every use had a non-zero exit status.
    has_only_failed: bool


def search_index(
    index: HistoryIndex, profile: str, query: str, limit: int, *, allow_typos: bool = True
) -> list[SearchMatch]:
    """Return the best `limit` lines of `profile` for `query`; the latest if `query` is blank.

    The work is bounded: if very many lines match, only the most recent of them are ranked. With
    `allow_typos`, a query that matches few words may have one typo in each fragment.
    """
    fragments = list(dict.fromkeys(fold_case(query).split()))
    limit = max(limit, 0)
    with index.begin_read():
        if not fragments:
            lines = index.get_lines(profile, index.get_recent_line_ids(profile, limit))
            return [_to_search_match(line, LineMatch("word", 0, ())) for line in lines]
        sufficient_count = max(limit, _SUFFICIENT_MATCH_COUNT)
        search = _Search(index, profile, sufficient_count)
        search.collect_fragment_matches(fragments)
        word_matches = [line for line, match in search.matches.items() if match.kind == "word"]
        if is_abbreviation(fragments) and len(word_matches) < sufficient_count:
            search.collect_initials_matches(fragments[0])
        if allow_typos and sum(line.use_count for line in word_matches) < _MIN_CORRECT_USE_COUNT:
            search.collect_typo_matches(fragments)
    return [
        _to_search_match(line, search.matches[line]) for line in _rank_lines(search.matches)[:limit]
    ]


class _Search:
    """The state of one query: the lines without signatures, and the matches so far."""

    def __init__(self, index: HistoryIndex, profile: str, sufficient_count: int) -> None:
        self.matches: dict[IndexedLine, LineMatch] = {}
        self._index = index
        self._profile = profile
        self._sufficient_count = sufficient_count
        self._last_signed_id = index.signatures.get_last_line_id()
        self._unsigned_lines = index.get_lines_after(profile, self._last_signed_id)
        (self._profile_bit,) = compute_text_bits(encode_profile(profile))

    def collect_fragment_matches(self, fragments: Sequence[str]) -> None:
        bits: set[int] = set()
        for fragment in _select_longest(fragments, _MAX_SELECTING_FRAGMENT_COUNT):
            # Paths and URLs that share a long prefix differ at their ends.
            half_length = _MAX_SELECTING_LENGTH // 2
            bits |= compute_text_bits(fragment[:half_length])
            bits |= compute_text_bits(fragment[-half_length:])
        self._collect_matches(partial(match_fragments, fragments), [[[bits]]])

    def collect_initials_matches(self, abbreviation: str) -> None:
        first_letter = abbreviation[0]
        only_initials = [compute_text_bits(encode_initials(abbreviation))]
        # Otherwise, any later letter may be the initial of the second word.
        first_two_initials = [
            compute_text_bits(encode_initials(first_letter + letter)) for letter in abbreviation[1:]
        ]
        filters = [[only_initials]] + [[first_two_initials]] * (len(abbreviation) > 2)
        self._collect_matches(partial(match_initials, abbreviation), filters)

    def collect_typo_matches(self, fragments: Sequence[str]) -> None:
        if max(map(len, fragments)) < MIN_TYPO_FRAGMENT_LENGTH:
            return
        complete_filter = [
            _list_variant_bits(fragment[:_MAX_TYPO_SELECTING_LENGTH])
            for fragment in _select_longest(fragments, _MAX_SELECTING_FRAGMENT_COUNT)
        ]
        selective_filter = [
            [bits for bits in variants if len(bits) >= _MIN_SELECTIVE_BIT_COUNT] or variants
            for variants in complete_filter
        ]
        matcher = partial(match_with_typos, fragments)
        self._collect_matches(matcher, [selective_filter])
        has_word = any(match.kind in ("word", "typo") for match in self.matches.values())
        if not has_word and complete_filter != selective_filter:
            self._collect_matches(matcher, [complete_filter])

    def _collect_matches(self, matcher: _Matcher, filters: list[list[list[set[int]]]]) -> None:
        """Run `matcher` on the lines without signatures, and on the candidates of each filter.

        A filter is a list of clauses, all of which a candidate satisfies. A clause is a list of
        alternative sets of signature bits.
        """
        self._verify_lines(matcher, self._unsigned_lines)
        if not self._last_signed_id:
            return
        for clauses in filters:
            bitmaps = map(self._evaluate_clause, clauses)
            line_ids = islice(self._iter_candidate_ids(reduce(and_, bitmaps)), _MAX_CANDIDATE_COUNT)
            match_count = 0
            while match_count < self._sufficient_count and (
                batch := list(islice(line_ids, _FETCH_BATCH_SIZE))
            ):
                lines = self._index.get_lines(self._profile, batch)
                match_count += self._verify_lines(matcher, lines)

    def _verify_lines(self, matcher: _Matcher, lines: Iterable[IndexedLine]) -> int:
        """Record the `lines` that `matcher` accepts, and return their count."""
        match_count = 0
        for line in lines:
            if match := matcher(fold_case(line.text)):
                match_count += 1
                if line not in self.matches or match.quality > self.matches[line].quality:
                    self.matches[line] = match
        return match_count

    def _evaluate_clause(self, alternatives: list[set[int]]) -> LineBitmap:
        """Return the lines that have any of `alternatives`. A superset of another adds none."""
        minimal_sets = {
            frozenset(bits) for bits in alternatives if not any(map(bits.__gt__, alternatives))
        }
        return reduce(or_, map(self._intersect_slices, minimal_sets))

    def _intersect_slices(self, bits: Iterable[int]) -> LineBitmap:
        """Return a superset of the lines whose signatures have `bits` and the profile's bits."""
        bitmap = self._read_slice(self._profile_bit).copy()
        for read_count, bit in enumerate(sorted(bits), 1):
            bitmap &= self._read_slice(bit)
            if read_count % _COUNT_INTERVAL == 0 and np.count_nonzero(bitmap) <= _FEW_LINE_COUNT:
                break
        return bitmap

    def _read_slice(self, bit: int) -> LineBitmap:
        return self._index.signatures.read_slice(bit, self._last_signed_id)

    def _iter_candidate_ids(self, bitmap: LineBitmap) -> Iterator[int]:
        """Yield the IDs in `bitmap`: those of recently used lines, then the rest, highest first."""
        recent_ids = {}
        if np.count_nonzero(bitmap) > _FEW_LINE_COUNT:
            data = bitmap.tobytes()
            recent_ids = {id_: None for id_ in self._recent_ids if data[id_ >> 3] >> (id_ & 7) & 1}
        yield from recent_ids
        byte_offsets = (bitmap != 0).nonzero()[0][::-1]
        for start in range(0, len(byte_offsets), _BITMAP_CHUNK_BYTES):
            offsets = byte_offsets[start : start + _BITMAP_CHUNK_BYTES]
            positions = np.unpackbits(bitmap[offsets]).nonzero()[0]  # most significant bit first
            line_ids = 8 * offsets[positions // 8] + 7 - positions % 8
            yield from (id_ for id_ in line_ids.tolist() if id_ not in recent_ids)

    @cached_property
    def _recent_ids(self) -> list[int]:
        line_ids = self._index.get_recent_line_ids(self._profile, _RECENT_LINE_COUNT)
        return [line_id for line_id in line_ids if line_id <= self._last_signed_id]


def _select_longest(fragments: Sequence[str], count: int) -> list[str]:
    return sorted(fragments, key=len, reverse=True)[:count]


def _list_variant_bits(fragment: str) -> list[set[int]]:
    """Return the signature bits of `fragment`, and of each text that is one edit away from it."""
    variants = [compute_text_bits(fragment)]
    if len(fragment) < MIN_TYPO_FRAGMENT_LENGTH:
        return variants
    for index in range(len(fragment)):
        head, tail = fragment[:index], fragment[index + 1 :]
        unchanged_bits = compute_text_bits(head) | compute_text_bits(tail)
        transposed = head + tail[:1] + fragment[index] + tail[1:]
        transposed_bits = compute_text_bits(head) | compute_text_bits(tail[1:])
        # The new trigrams of a deletion or transposition would double the slices to read.
        variants += [
            unchanged_bits,  # a substitution, which also covers an omission beside `index`
            compute_text_bits(head) | compute_text_bits(fragment[index:]),
            unchanged_bits | compute_ngram_bits(head + tail, 2),
            transposed_bits | compute_ngram_bits(transposed, 2),
        ]
    return variants


def _rank_lines(matches: dict[IndexedLine, LineMatch]) -> list[IndexedLine]:
    """Sort `matches` by score. Recency is a rank, because imported lines may share one time."""
    lines = sorted(matches, key=lambda line: (line.last_time, line.last_serial), reverse=True)
    scores = {
        line: matches[line].quality
        + _FREQUENCY_WEIGHT * math.log(line.use_count)
        - math.log(recency_rank)
        - _FAILURE_PENALTY * line.has_only_failed
        for recency_rank, line in enumerate(lines, 1)
    }
    lines.sort(key=scores.__getitem__, reverse=True)
    if any(match.kind == "word" for match in matches.values()):
        lines.sort(key=lambda line: matches[line].kind == "typo")
    return lines


def _to_search_match(line: IndexedLine, match: LineMatch) -> SearchMatch:
    spans: list[Span] = []
    for start, end in sorted(match.spans):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return SearchMatch(
        line.text, match.kind, tuple(spans), line.use_count, line.last_time, line.has_only_failed
    )
