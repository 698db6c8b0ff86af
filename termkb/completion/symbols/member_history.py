"""Indexes the members that the user has typed, by the label of their receiver."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from termkb.history.profile_history import HistoryLine

_MAX_LINE_LENGTH = 200
_BRACKETS = r"\((?:[^()]|\([^()]*+\))*+\)|\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]"
_MEMBER_ACCESS = re.compile(rf"(?<![\w$])([\w$]++)(?=({_BRACKETS})*+\??\.((?!\d)[\w$]+))")
_ASSIGNMENT = re.compile(
    rf"\s*(?:(?:const|let|var) )?([\w$]++)\s*=\s*(?:new |await )?"
    rf"(?:\.?(?!\d)([\w$]++)({_BRACKETS})*+)++;?\s*"
)


class MemberHistory:
    """`a.groupby(1).size` counts `groupby` for the label `a`, and `size` for `groupby(`.

    After `b = a.groupby(2)`, the variable `b` shares its members with `groupby(`, its origin.
    """

    def __init__(self, entries: Sequence[HistoryLine] = ()) -> None:
        #: Its owner may append to it.
        self.entries = entries
        self._indexed_count = 0
        self._counts_by_label = defaultdict[str, Counter[str]](Counter)
        self._labels_by_member = defaultdict[str, set[str]](set)
        self._origin_by_variable: dict[str, str] = {}

    def get_counts(self, label: str) -> Mapping[str, int]:
        """Return how often each member follows `label` in a line that did not fail."""
        for entry in self.entries[self._indexed_count :]:
            if not entry.exit_code:
                self._index_line(entry.line[:_MAX_LINE_LENGTH])
        self._indexed_count = len(self.entries)
        counts = self._counts_by_label.get(label, Counter[str]())
        origin_counts = self._counts_by_label.get(self._origin_by_variable.get(label, ""))
        return counts + origin_counts if origin_counts else counts

    def is_member_of_similar(self, label: str, name: str) -> bool:
        """Return whether `name` was typed on a receiver that shares a member with `label`."""
        members = self.get_counts(label).keys()
        other_labels = self._labels_by_member.get(name, ())
        return any(not members.isdisjoint(self._counts_by_label[other]) for other in other_labels)

    def list_similar_members(self, label: str, prefix: str) -> list[str]:
        """Return the names with `prefix` for which `is_member_of_similar` is true."""
        members = self.get_counts(label)
        labels = {other for name in members for other in self._labels_by_member[name]}
        names = {name for other in labels for name in self._counts_by_label[other]}
        return [name for name in names if name.startswith(prefix)]

    def _index_line(self, line: str) -> None:
        for name, brackets, member in _MEMBER_ACCESS.findall(line) if "." in line else ():
            label = name + brackets[:1]
            self._counts_by_label[label][member] += 1
            self._labels_by_member[member].add(label)
            if origin := self._origin_by_variable.get(label):
                self._counts_by_label[origin][member] += 1
        if match := _ASSIGNMENT.fullmatch(line):
            has_brackets = match.start(3) >= match.end(2)
            origin = match[2] + (match[3][0] if has_brackets else "")
            self._origin_by_variable[match[1]] = self._origin_by_variable.get(origin, origin)
