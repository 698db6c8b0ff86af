"""Predicts a commit message's names from its changes, and its style from the earlier subjects."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Set
from itertools import pairwise

from termkb.completion.providers.git_changes import CommitChanges, load_commit_changes
from termkb.completion.providers.throttle import iter_throttled
from termkb.engine.prose.name_distribution import NameDistribution, iter_weighted_names
from termkb.history.privacy.screen_rows import filter_rows

#: The contexts of a subject's first word, and of the word after a label such as `docs:`.
_START_CONTEXT, _LABEL_CONTEXT = "", ":"
#: The pseudo-counts of first words, for a repository with few commits.
_VERB_COUNTS = {
    **{"Add": 1.0, "Fix": 1.0, "Update": 0.5, "Remove": 0.4, "Use": 0.2, "Make": 0.15},
    **dict.fromkeys(("Allow", "Bump", "Improve", "Move", "Refactor", "Rename", "Support"), 0.08),
}
#: The weight of a subject halves after this many newer ones.
_SUBJECT_HALF_LIFE = 100
#: For a label that names a changed file or directory.
_CHANGED_LABEL_FACTOR = 8
#: The probability that the next word is a changed path, a name in the diff, or a subject's word.
_PATH_PROBABILITY, _DIFF_PROBABILITY, _SUBJECT_PROBABILITY = 0.04, 0.12, 0.15
#: The pseudo-count of unseen successors, for each distinct successor and for a context.
_UNSEEN_COUNT_PER_SUCCESSOR, _UNSEEN_COUNT = 0.5, 4
_UNSEEN_WORD_COUNT = 100
#: The probability that a subject's first word is predicted here, and not by the prose model.
_START_PROBABILITY = 0.9
_DEFINITION_FACTOR = 3
_DEFINITION_PATTERN = r"\b(?:def|class|fn|func|function|struct|enum|trait|interface|type)\s+(\w+)"
#: A string literal may be a secret that no label reveals.
_STRING_PATTERN = r""""[^"]*"?|(?<!\w)'[^']*'?"""
#: A word, or a label such as `[docs]`, `docs:` or `fix(parser):`.
_SUBJECT_WORD_PATTERN = r"[^\W\d][\w'./+-]*(?<!\.)|\[[\w./-]+\]|\w[\w./,-]*(?:\([\w./,-]+\))?!?:"


class CommitModel:
    """The distributions for one commit. Without `changes`, it has only the usual first words."""

    def __init__(self, changes: CommitChanges | None = None) -> None:
        paths, lines_by_file, subjects = changes or CommitChanges([], [], [])
        path_weights = _weigh_paths(paths)
        self.paths = NameDistribution(path_weights, _PATH_PROBABILITY)
        self.diff_names = NameDistribution(_weigh_diff_names(lines_by_file), _DIFF_PROBABILITY)
        subject_words = [
            [word if _is_subject_word(word) else "" for word in subject.split()]
            for subject in iter_throttled(filter_rows(iter_throttled(subjects)))
        ]
        self._successor_counts = _count_successors(subject_words, path_weights.keys())
        word_counts = Counter(
            word for words in subject_words for word in words[1:] if word.isalpha()
        )
        confidence = word_counts.total() / (word_counts.total() + _UNSEEN_WORD_COUNT)
        self.subject_words = NameDistribution(word_counts, _SUBJECT_PROBABILITY * confidence)
        self._distributions: dict[str, tuple[NameDistribution, float]] = {}

    @classmethod
    def load(cls, cwd: str, _previous: CommitModel | None) -> CommitModel:
        """Return the model for the repository around `cwd`. This runs git, and so blocks."""
        return cls(load_commit_changes(cwd))

    def predict_successors(self, previous_word: str) -> tuple[NameDistribution, float]:
        """Return the words that follow `previous_word` in subjects, and their total probability.

        An empty `previous_word` is the start of the subject.
        """
        context = _to_context(previous_word)
        if not (counts := self._successor_counts.get(context)):
            return NameDistribution({}), 0.0
        if context not in self._distributions:
            total_count = sum(counts.values())
            unseen_count = _UNSEEN_COUNT + _UNSEEN_COUNT_PER_SUCCESSOR * len(counts)
            total = total_count / (total_count + unseen_count) if context else _START_PROBABILITY
            self._distributions[context] = NameDistribution(counts, total), total
        return self._distributions[context]


def _count_successors(
    subjects: list[list[str]], changed_names: Set[str]
) -> dict[str, dict[str, float]]:
    """Return the weighted counts of the words of `subjects` by context. An empty word is a gap."""
    counts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    counts[_START_CONTEXT].update(_VERB_COUNTS)
    for age, words in enumerate(subjects):
        weight = 0.5 ** (age / _SUBJECT_HALF_LIFE)
        if words and words[0]:
            is_changed = not changed_names.isdisjoint(_split_label(words[0]))
            counts[_START_CONTEXT][words[0]] += weight * (
                _CHANGED_LABEL_FACTOR if is_changed else 1
            )
        for previous_word, word in pairwise(words):
            if previous_word and word:
                counts[_to_context(previous_word)][word] += weight
    return counts


def _is_subject_word(word: str) -> bool:
    return word.isprintable() and re.fullmatch(_SUBJECT_WORD_PATTERN, word) is not None


def _is_label(word: str) -> bool:
    return word.endswith((":", "]"))


def _split_label(word: str) -> list[str]:
    """Return the names in `word` if it is a label, such as `fix(parser):`."""
    return re.findall(r"[\w.-]+", word) if _is_label(word) else []


def _to_context(previous_word: str) -> str:
    return _LABEL_CONTEXT if _is_label(previous_word) else previous_word.lower()


def _weigh_paths(paths: list[str]) -> dict[str, float]:
    """Return weights for each of `paths`, its base name, its stem and its directories."""
    weights: dict[str, float] = defaultdict(float)
    for path in paths:
        if re.fullmatch(r"[\w./@+-]+", path):
            *directories, name = path.removesuffix("/").split("/")
            weights[path] += 0.3
            weights[name] += 1
            weights[name.rpartition(".")[0] or name] += 1
            for directory in directories:
                weights[directory] += 0.3
    return weights


def _weigh_diff_names(lines_by_file: list[list[str]]) -> dict[str, float]:
    """Return weights that grow slowly with a name's count, and are higher for a definition."""
    name_weights: dict[str, float] = {}
    counts: Counter[str] = Counter()
    defined_names = set()
    for lines in lines_by_file:
        for line in iter_throttled(filter_rows(iter_throttled(lines))):
            defined_names.update(re.findall(_DEFINITION_PATTERN, line))
            names = dict(iter_weighted_names(re.sub(_STRING_PATTERN, " ", line)))
            name_weights |= names
            counts.update(names.keys())
    return {
        name: math.log1p(count)
        * (_DEFINITION_FACTOR if name in defined_names else name_weights[name])
        for name, count in counts.items()
    }
