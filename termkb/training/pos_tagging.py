"""Training of the part-of-speech hidden Markov model on a corpus sample that nltk tags."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from termkb.arrays import IntArray
from termkb.bundle.binary_format import END_ID, UNKNOWN_ID
from termkb.bundle.reader import PosTags
from termkb.training.vocabulary_selection import EncodedCorpus

type Tagger = Callable[[list[str]], list[tuple[str, str]]]
#: Maps a word id to pairs of tag id and P(tag | word).
type Emissions = dict[int, list[tuple[int, float]]]

TAGGER_INSTALL_COMMAND = (
    "pip install nltk && python -m nltk.downloader averaged_perceptron_tagger_eng"
)
_MAX_TAGS_PER_WORD = 3
_MAX_TAG_COUNT = 100
#: The weight of the priors in each row of transition counts. It makes every transition possible.
_TRANSITION_PSEUDOCOUNT = 5
_START_TAG = "<s>"
#: Lu's tag for the pronouns that agree with `drinks`. The Penn Treebank's PRP includes `they`.
_THIRD_PERSON_TAG = "PRPZ"
_CLITIC_BOUNDARY_PATTERN = re.compile(r"(?<=\w)(?=n't$|'(?:s|m|d|re|ve|ll)$)")


def load_nltk_tagger() -> Tagger | None:
    """Return nltk's English tagger; None if nltk or its data is not installed."""
    try:
        from nltk.tag import PerceptronTagger  # type: ignore[import-untyped]

        tagger: Tagger = PerceptronTagger().tag
    except ImportError, LookupError:
        return None
    return tagger


def train_pos_model(
    corpus: EncodedCorpus,
    tagger: Tagger,
    sample_size: int,
    advance_progress: Callable[[float], None],
) -> tuple[PosTags, Emissions]:
    """Tag about `sample_size` tokens of `corpus`, and return the estimated model."""
    tokens = corpus.token_corpus.tokens
    transition_counts: Counter[tuple[str, str]] = Counter()
    tag_counts_by_word: dict[int, Counter[str]] = defaultdict(Counter)
    for token_ids, word_ids in _sample_sentences(corpus, sample_size):
        tags = _tag_sentence([tokens[token_id] or "?" for token_id in token_ids.tolist()], tagger)
        transition_counts.update(pairwise([_START_TAG, *tags]))
        for word_id, tag in zip(word_ids.tolist(), tags, strict=True):
            tag_counts_by_word[word_id][tag] += 1
        advance_progress(len(tags) / min(sample_size, len(corpus.token_corpus)))
    pos_tags = _estimate_transitions(transition_counts)
    return pos_tags, _estimate_emissions(tag_counts_by_word, pos_tags.names)


def _estimate_transitions(transition_counts: Counter[tuple[str, str]]) -> PosTags:
    tag_counts = Counter[str]()
    for (_, tag), count in transition_counts.items():
        tag_counts[tag] += count
    names = [_START_TAG, *(tag for tag, _ in tag_counts.most_common(_MAX_TAG_COUNT))]
    priors = np.array([tag_counts[name] + 1.0 for name in names])
    priors /= priors.sum()
    counts = np.array([[transition_counts[tag, next_tag] for next_tag in names] for tag in names])
    smoothed_counts = counts + _TRANSITION_PSEUDOCOUNT * priors
    return PosTags(names, priors, smoothed_counts / smoothed_counts.sum(axis=1, keepdims=True))


def _estimate_emissions(
    tag_counts_by_word: Mapping[int, Counter[str]], tag_names: Sequence[str]
) -> Emissions:
    emissions: Emissions = {}
    for word_id, tag_counts in tag_counts_by_word.items():
        top_tags = [
            (tag_names.index(tag), count / tag_counts.total())
            for tag, count in tag_counts.most_common(_MAX_TAGS_PER_WORD)
            if tag in tag_names
        ]
        if top_tags:
            emissions[word_id] = top_tags
    emissions.setdefault(UNKNOWN_ID, [(1, 1.0)])  # the most frequent tag
    return emissions


def _sample_sentences(
    corpus: EncodedCorpus, sample_size: int
) -> Iterator[tuple[IntArray, IntArray]]:
    """Yield evenly spaced sentences of `corpus`, each as token ids and as word ids."""
    stride = math.ceil(len(corpus.token_corpus) / sample_size)
    blocks = zip(corpus.token_corpus.iterate_blocks(), corpus.iterate_id_blocks(), strict=True)
    for (token_ids, _), (word_ids, _) in blocks:
        boundaries = np.flatnonzero(token_ids == END_ID)
        for start, stop in zip(boundaries[:-1:stride] + 1, boundaries[1::stride], strict=True):
            yield token_ids[start:stop], word_ids[start:stop]


def _tag_sentence(sentence: Sequence[str], tagger: Tagger) -> list[str]:
    """Return one tag per word. `tagger` expects `do n't`, so `don't` gets both tags: VBP+RB."""
    split_words = [_CLITIC_BOUNDARY_PATTERN.split(word) for word in sentence]
    tags = (
        _THIRD_PERSON_TAG if token.lower() in ("he", "she", "it") else tag
        for token, tag in tagger([token for tokens in split_words for token in tokens])
    )
    return ["+".join([next(tags) for _ in tokens]) for tokens in split_words]
