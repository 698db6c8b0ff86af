"""The training pipeline, which turns a recipe into a bundle."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from termkb.arrays import FloatArray
from termkb.bundle.binary_format import MAX_ORDER, SUCCESSOR_DTYPE, UNKNOWN_ID
from termkb.bundle.writer import BundleWriter, create_bundle
from termkb.errors import TermkbError
from termkb.system.text_files import read_text_blocks
from termkb.text.tokenizer import END_TOKEN, UNKNOWN_TOKEN, is_word, tokenize_prose
from termkb.training.command_examples import tokenize_examples
from termkb.training.corpus import Corpus
from termkb.training.corpus_bias import find_overused_words, mask_titled_names
from termkb.training.ngram_counts import count_ngrams
from termkb.training.pinyin_table import add_pinyin_readings
from termkb.training.pos_tagging import Tagger, train_pos_model
from termkb.training.recipe import CorpusSource, Dictionary, Recipe
from termkb.training.size_budget import fit_to_size
from termkb.training.smoothing import estimate_weights
from termkb.training.vocabulary_selection import (
    EncodedCorpus,
    select_exact_vocabulary,
    select_prose_vocabulary,
)

#: Called with the name of each step as it starts. Returns a callback that advances the step's
#: progress by a fraction of the whole step.
type ProgressReporter = Callable[[str], Callable[[float], None]]

#: The maximum fraction of the bundle's size for each model other than prose.
_SIZE_FRACTIONS = {"letters": 0.015, "shell": 0.04, "python": 0.012, "sql": 0.006}
#: Bounds memory use, independently of the requested size.
_MAX_NGRAM_COUNT = 12_000_000
#: The mixture weight of the dictionary's frequencies in the unigram distribution.
_DICTIONARY_WEIGHT = 0.3
_MAX_UNKNOWN_WORD_MASS = 0.3


def _ignore_progress(step_name: str) -> Callable[[float], None]:
    return lambda fraction: None


def train_bundle(
    recipe: Recipe,
    output_path: Path,
    tagger: Tagger | None = None,
    start_step: ProgressReporter = _ignore_progress,
) -> None:
    """Train `recipe` and write `output_path`. Without a `tagger`, the tag model is omitted."""
    with create_bundle(output_path) as writer:
        writer.set_locale(recipe.locale)
        writer.set_metadata({**recipe.about, "smoothing": recipe.smoothing})
        storage_path = writer.temporary_directory / "prose"
        token_corpus = _read_prose_corpus(recipe, storage_path, start_step("Reading"))
        if not any(map(is_word, token_corpus.tokens)):
            raise TermkbError("the corpus contains no words")
        advance_progress = start_step("Selecting words")
        corpus = select_prose_vocabulary(token_corpus, recipe)
        writer.add_model("prose", corpus.lexicon, recipe.order)
        _add_character_model(writer, corpus, recipe)
        add_pinyin_readings(writer, corpus)
        advance_progress(1)
        if tagger and recipe.tagged_tokens:
            advance_progress = start_step("Tagging")
            tags, emissions = train_pos_model(
                corpus, tagger, recipe.tagged_tokens, advance_progress
            )
            writer.add_tags(tags, emissions)
        for model_name, sources in recipe.commands.items():
            _add_command_model(writer, model_name, sources, recipe)
        source_weights = [source.weight for source in recipe.prose]
        _add_ngrams(writer, "prose", corpus, source_weights, recipe, start_step)


def _read_prose_corpus(
    recipe: Recipe, storage_path: Path, advance_progress: Callable[[float], None]
) -> Corpus:
    """Tokenize the prose sources, with unknown words for titled names and overused words."""

    def tokenize_block(block: str) -> list[str]:
        tokens = tokenize_prose(block)
        mask_titled_names(tokens, recipe.titles)
        return tokens

    sources = []
    for source in recipe.prose:
        placeholders = source.placeholders
        if source.is_scripted and recipe.dictionary:
            placeholders |= find_overused_words(source.path, recipe.dictionary.frequencies)
        sources.append(source._replace(placeholders=placeholders))
    return _read_corpus(sources, tokenize_block, storage_path, advance_progress)


def _read_corpus(
    sources: Sequence[CorpusSource],
    tokenize_block: Callable[[str], list[str]],
    storage_path: Path,
    advance_progress: Callable[[float], None],
) -> Corpus:
    """Tokenize `sources` into a corpus that is stored at `storage_path`."""
    corpus = Corpus(storage_path)
    file_sizes = [source.path.stat().st_size + 1 for source in sources]
    total_size = sum(file_sizes)
    for source_index, source in enumerate(sources):
        for block in read_text_blocks(source.path):
            tokens = tokenize_block(block)
            if source.placeholders:
                tokens = [
                    UNKNOWN_TOKEN if token in source.placeholders else token for token in tokens
                ]
            corpus.add_block(tokens, source_index)
        advance_progress(file_sizes[source_index] / total_size)
    return corpus


def _add_character_model(writer: BundleWriter, prose: EncodedCorpus, recipe: Recipe) -> None:
    """Train on each distinct word once, because unseen words resemble rare ones."""
    hidden_ids = set(prose.lexicon.hidden_ids.tolist())
    words = prose.lexicon.words
    keys = {word.lower() for word_id, word in enumerate(words) if word_id not in hidden_ids}
    token_corpus = Corpus(writer.temporary_directory / "letters")
    token_corpus.add_block(END_TOKEN.join(sorted(filter(is_word, keys))), source_index=0)
    corpus = select_exact_vocabulary(token_corpus, min_count=1)
    writer.add_model("letters", corpus.lexicon, recipe.letter_order)
    model_recipe = Recipe((), max_size_bytes=recipe.max_size_bytes, order=recipe.letter_order)
    _add_ngrams(writer, "letters", corpus, [1.0], model_recipe)


def _add_command_model(
    writer: BundleWriter, model_name: str, sources: Sequence[CorpusSource], recipe: Recipe
) -> None:
    def tokenize_block(block: str) -> list[str]:
        return tokenize_examples(block.split("\n"), model_name)

    storage_path = writer.temporary_directory / model_name
    token_corpus = _read_corpus(sources, tokenize_block, storage_path, _ignore_progress(model_name))
    corpus = select_exact_vocabulary(token_corpus, min_count=2, sources=sources)
    writer.add_model(model_name, corpus.lexicon, MAX_ORDER)
    model_recipe = Recipe((), max_size_bytes=recipe.max_size_bytes)
    _add_ngrams(writer, model_name, corpus, [source.weight for source in sources], model_recipe)


def _add_ngrams(
    writer: BundleWriter,
    model_name: str,
    corpus: EncodedCorpus,
    source_weights: Sequence[float],
    recipe: Recipe,
    start_step: ProgressReporter = _ignore_progress,
) -> None:
    """Count, smooth and write as many n-grams as fit the size budget of `model_name`."""
    max_size_bytes = recipe.max_size_bytes
    if model_name in _SIZE_FRACTIONS:
        max_size_bytes = writer.measure_size() + int(_SIZE_FRACTIONS[model_name] * max_size_bytes)
    padded_min_counts = [*recipe.min_counts, *[recipe.min_counts[-1]] * MAX_ORDER]
    budget_bytes = max_size_bytes - writer.measure_size()
    counts = count_ngrams(
        corpus,
        source_weights,
        min_counts=padded_min_counts[: recipe.order - 1],
        limit=min(_MAX_NGRAM_COUNT, max(1, budget_bytes // SUCCESSOR_DTYPE.itemsize)),
        temporary_directory=writer.temporary_directory,
        advance_progress=start_step("Counting"),
    )

    def write_ngrams(utility_threshold: float) -> None:
        lexicon = corpus.lexicon
        unigrams, ngrams = estimate_weights(
            counts, lexicon.coded_ids, utility_threshold, recipe.smoothing
        )
        unigrams = _smooth_unigrams(unigrams, lexicon.words, recipe.dictionary)
        writer.set_ngrams(model_name, unigrams, ngrams)

    advance_progress = start_step("Smoothing")
    tables = [(table["context"], table["utility"]) for table in counts.tables]
    fit_to_size(writer, max_size_bytes, tables, write_ngrams)
    advance_progress(1)


def _smooth_unigrams(
    unigrams: FloatArray, words: Sequence[str], dictionary: Dictionary | None
) -> FloatArray:
    """Return `unigrams` with probability mass added for dictionary words and unknown words."""
    min_probability = float(unigrams[unigrams > 0].min())
    if dictionary:
        keys = [word.lower() for word in words]
        frequencies = [dictionary.frequencies.get(key, 0) for key in keys]
        # A key's frequency is divided among its spellings in proportion to their probabilities.
        _, key_indices = np.unique(keys, return_inverse=True)
        masses = unigrams + 1e-12
        spelling_fractions = masses / np.bincount(key_indices, masses)[key_indices]
        scale = _DICTIONARY_WEIGHT / (1 - _DICTIONARY_WEIGHT)
        unigrams = unigrams + scale * spelling_fractions * frequencies
    # Good-Turing: the mass of the singletons estimates the probability of an unseen word.
    is_singleton = (unigrams <= 1.01 * min_probability) & (unigrams >= min_probability)
    unseen_mass = min(float(unigrams[is_singleton].sum()), _MAX_UNKNOWN_WORD_MASS)
    unigrams = np.maximum(unigrams, min(min_probability, 1e-7) / 20)
    unigrams[UNKNOWN_ID] = max(unigrams.item(UNKNOWN_ID), unseen_mass)
    return np.asarray(unigrams / unigrams.sum())
