"""Generation of a Chinese bundle's pinyin table, so that input needs no library at run time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from termkb.bundle.pinyin_readings import PinyinReading, write_readings
from termkb.bundle.writer import BundleWriter
from termkb.errors import TermkbError
from termkb.training.vocabulary_selection import EncodedCorpus

#: The CJK Unified Ideographs block. Characters that the corpus lacks get readings too.
_HAN_CODE_POINTS = range(0x4E00, 0xA000)
#: The size of the sample that is transcribed in context to estimate each reading's probability.
_SAMPLE_BLOCK_COUNT = 3
_SAMPLE_TOKEN_COUNT = 100_000
#: The pseudocount of a secondary reading (the primary has 1), and the minimum probability.
_RARE_READING_WEIGHT = 0.01


def add_pinyin_readings(writer: BundleWriter, corpus: EncodedCorpus) -> None:
    """Add the `readings` table if the start of `corpus` is Chinese."""
    blocks = islice(corpus.iterate_id_blocks(), _SAMPLE_BLOCK_COUNT)
    sample_ids = np.concatenate([word_ids for word_ids, _ in blocks])[:_SAMPLE_TOKEN_COUNT]
    tokens = [corpus.lexicon.words[word_id] for word_id in sample_ids.tolist()]
    if _is_chinese(tokens):
        write_readings(writer.connection, _estimate_readings("".join(tokens)))


def _is_chinese(tokens: Sequence[str]) -> bool:
    """Return whether most words are Han characters, with too few kana for Japanese."""
    words = [token for token in tokens if token.isalpha()]
    kana_count = sum("ぁ" <= word <= "ヿ" for word in words)
    han_count = sum(ord(word[0]) in _HAN_CODE_POINTS for word in words)
    return han_count > len(words) / 2 and kana_count <= len(words) / 20


def _estimate_readings(sample_text: str) -> Iterator[PinyinReading]:
    """Yield every Han character's readings, with probabilities estimated from `sample_text`."""
    try:
        from pypinyin import Style, lazy_pinyin, pinyin
    except ImportError as error:
        raise TermkbError("Chinese requires pypinyin, from termkb's `train` extra") from error

    sample_counts: Counter[tuple[str, str]] = Counter()
    han_pattern = f"[{chr(_HAN_CODE_POINTS[0])}-{chr(_HAN_CODE_POINTS[-1])}]+"
    for phrase in re.findall(han_pattern, sample_text):
        sample_counts.update(zip(phrase, lazy_pinyin(phrase), strict=False))
    for character in map(chr, _HAN_CODE_POINTS):
        for syllables in pinyin(character, style=Style.NORMAL, heteronym=True, errors="ignore"):
            counts = {
                syllable: sample_counts[character, syllable] + (_RARE_READING_WEIGHT if rank else 1)
                for rank, syllable in enumerate(syllables)
            }
            total = sum(counts.values())
            for syllable, count in counts.items():
                yield PinyinReading(character, syllable, max(count / total, _RARE_READING_WEIGHT))
