"""The inputs and hyperparameters from which a bundle is trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from termkb.bundle.binary_format import MAX_ORDER

MEGABYTE = 1_000_000
type Smoothing = Literal["kneser-ney", "none"]


class CorpusSource(NamedTuple):
    """One text file of a corpus."""

    path: Path
    #: The multiplier of its counts.
    weight: float = 1.0
    #: Whether it can validate a word that is in no dictionary, or in no other command source.
    trusted: bool = True
    #: Generic names that are counted as unknown words, such as a textbook's Tom and Mary.
    placeholders: frozenset[str] = frozenset()
    #: Whether it is fiction or scripted dialogue, whose overused words are counted as unknown too.
    is_scripted: bool = False


class Dictionary(NamedTuple):
    """Word lists of a language that are independent of the corpus."""

    #: Correct spellings, which are added to the vocabulary even if the corpus lacks them.
    words: frozenset[str]
    #: Rare correct spellings, which are added only if they occur in the corpus.
    rare_words: frozenset[str] = frozenset()
    #: Lower-case words that are never added.
    misspellings: frozenset[str] = frozenset()
    #: Lower-case words that are in the vocabulary but are not suggested.
    offensive: frozenset[str] = frozenset()
    #: The relative frequencies of lower-case words in general text.
    frequencies: Mapping[str, float] = {}


@dataclass(frozen=True)
class Recipe:
    """The complete specification of a training run."""

    prose: Sequence[CorpusSource]
    #: The sources of the "shell", "python" and "sql" models.
    commands: Mapping[str, Sequence[CorpusSource]] = field(default_factory=dict)
    dictionary: Dictionary | None = None
    #: Words such as `Mr`. The name after one is counted as an unknown word.
    titles: frozenset[str] = frozenset()
    max_size_bytes: int = 40 * MEGABYTE
    #: The n-gram order of the prose model.
    order: int = MAX_ORDER
    #: The n-gram order of the character model.
    letter_order: int = 4
    #: The maximum number of words selected from the corpus, and the minimum count of each.
    vocabulary_size: int = 200_000
    min_word_count: int = 1
    #: The minimum count of a bigram, a trigram and so on. The last applies to all higher orders.
    min_counts: Sequence[int] = (1,)
    #: "none" stores unsmoothed relative frequencies.
    smoothing: Smoothing = "kneser-ney"
    #: The number of tokens tagged for the part-of-speech model; 0 disables that model.
    tagged_tokens: int = 1_000_000
    locale: str = "en_US"
    #: Metadata that `termkb bundle info` prints.
    about: Mapping[str, str] = field(default_factory=dict)
