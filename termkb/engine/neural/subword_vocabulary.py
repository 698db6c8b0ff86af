"""The transformer's subword tokens, and their mapping to the words of the bundle."""

import re
from bisect import bisect_right
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from tokenizers import Tokenizer  # from the `neural` extra, which may not be installed

from termkb.arrays import IntArray, get_top_indices
from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.vocabulary import Vocabulary
from termkb.engine.neural.inference_client import TokenIds
from termkb.engine.prose.blocklist import Blocklist
from termkb.suggestion import CLOSING_PUNCTUATION

#: Prepended to every text, because some tokenizers treat the start of their input specially.
_SENTINEL = "0"
_MAX_COMPLETION_COUNT = 200  # only the most frequent words with a given prefix are tokenized
_MAX_TOKEN_LENGTH = 24  # characters
_WORD_CONTINUATION_PATTERN = re.compile(r"'?[^\W\d_]")


class WordCompletions(NamedTuple):
    """The bundle's words whose tokenization starts with a given token sequence."""

    word_ids: IntArray
    #: What each word appends to the text of those tokens.
    suffixes: list[str]


class SubwordVocabulary:
    """A tokenizer with prefix search over its tokens."""

    def __init__(self, tokenizer_path: Path, vocabulary_size: int, ngrams: NgramModel) -> None:
        self._tokenizer = tokenizer = Tokenizer.from_file(tokenizer_path).compile()
        self._ngrams = ngrams
        self._sentinel_tokens = tokenizer.encode(_SENTINEL, add_special_tokens=False).ids
        self.token_texts = texts = [
            tokenizer.decode([*self._sentinel_tokens, token]).removeprefix(_SENTINEL)
            for token in range(vocabulary_size)
        ]
        suggestible_tokens = [token for token, text in enumerate(texts) if _is_suggestible(text)]
        suggestible_tokens.sort(key=texts.__getitem__)
        sorted_texts = [texts[token] for token in suggestible_tokens]
        self._sorted_tokens = np.array(suggestible_tokens)
        self._sorted_texts = Vocabulary(sorted_texts, sorted_texts)
        #: By token: 1 if it starts with the space after an accepted word, or replaces that space.
        self.boundary_mask = np.array(
            [text[:1].isspace() or text[:1] in CLOSING_PUNCTUATION for text in texts], np.float32
        )
        #: By token: 1 if it continues the preceding word.
        self.continuation_mask = np.array(
            [bool(_WORD_CONTINUATION_PATTERN.match(text)) for text in texts], np.float32
        )
        self.contains_blocked_word = lru_cache(4096)(Blocklist(ngrams).contains_blocked_word)
        self.encode_text = lru_cache(4096)(self._encode_text)
        self.find_completions = lru_cache(4096)(self._find_completions)

    def find_tokens_with_prefix(self, prefix: str) -> IntArray:
        """Return the tokens whose text starts with `prefix`."""
        return self._sorted_tokens[self._sorted_texts.find_prefix_range(prefix)]

    def find_prefix_tokens(self, text: str) -> list[int]:
        """Return the tokens whose text is a proper prefix of `text`."""
        lengths = range(1, min(len(text), _MAX_TOKEN_LENGTH))
        indices = (self._sorted_texts.find_key_id(text[:length]) for length in lengths)
        return [self._sorted_tokens.item(index) for index in indices if index]

    def find_case_variants(self, word: str) -> slice:
        """Return the id range of the bundle's words that equal `word`, ignoring case."""
        vocabulary, key = self._ngrams.vocabulary, word.lower()
        if not (first_id := vocabulary.find_key_id(key)):
            return slice(0, 0)
        return slice(first_id, bisect_right(vocabulary.keys, key, first_id))

    def _encode_text(self, text: str) -> TokenIds:
        encoding = self._tokenizer.encode(
            _SENTINEL + text, add_special_tokens=False, encode_special_tokens=True
        )
        return tuple(encoding.ids[len(self._sentinel_tokens) :])

    def _find_completions(self, tokens: TokenIds, text: str) -> WordCompletions:
        """Return the frequent words whose tokenization starts with `tokens`, which spell `text`."""
        prefix = text.lstrip()
        vocabulary = self._ngrams.vocabulary
        id_range = vocabulary.find_prefix_range(prefix.lower())
        top_offsets = get_top_indices(self._ngrams.unigrams[id_range], _MAX_COMPLETION_COUNT)
        word_ids = top_offsets + id_range.start
        suffixes = [vocabulary.words[word_id][len(prefix) :] for word_id in word_ids.tolist()]
        if len(prefix) > 1 and prefix.isupper():
            suffixes = [suffix.upper() for suffix in suffixes]
        indices = [
            index
            for index, suffix in enumerate(suffixes)
            if self._encode_text(text + suffix)[: len(tokens)] == tokens
        ]
        return WordCompletions(word_ids[indices], [suffixes[index] for index in indices])


def _is_suggestible(token_text: str) -> bool:
    """Return False for an empty token, a control character or an incomplete UTF-8 sequence."""
    return bool(token_text) and token_text.isprintable() and "\ufffd" not in token_text
