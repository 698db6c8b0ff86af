"""Build the shipped bundle from model/recipe.toml.

Requires the `model` extra (nltk, wordfreq), nltk's English tagger and the SCOWL word lists.
"""

import argparse
import math
import re
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

lazy import wordfreq

from termkb.cli.train import show_progress_bars
from termkb.errors import TermkbError
from termkb.training.pos_tagging import TAGGER_INSTALL_COMMAND, load_nltk_tagger
from termkb.training.recipe import MEGABYTE, CorpusSource, Dictionary, Recipe
from termkb.training.trainer import train_bundle

MODEL_DIRECTORY = Path(__file__).parent.parent / "model"
RECIPE_PATH = MODEL_DIRECTORY / "recipe.toml"
CORPUS_MODEL_NAMES = ("prose", "shell", "python", "sql")
SCOWL_FILENAME_PATTERN = re.compile(r"(?:english|american|british|variant_1)-[a-z-]+\.(\d+)")

#: The predicate for each type of recipe value, by the description that error messages use.
VALUE_PREDICATES: dict[str, Callable[[Any], bool]] = {
    "a table": lambda value: isinstance(value, dict),
    "a non-empty table": lambda value: isinstance(value, dict) and bool(value),
    "a string": lambda value: isinstance(value, str),
    "a non-negative integer": lambda value: type(value) is int and value >= 0,
    "a positive number": lambda value: type(value) in (int, float) and 0 < value < math.inf,
    "an array of strings": lambda value: (
        isinstance(value, list) and all(isinstance(item, str) for item in value)
    ),
}


def load_recipe_file() -> dict[str, Any]:
    """Parse and validate `RECIPE_PATH`. Raise TermkbError, naming the cause, if it is malformed."""
    try:
        document = tomllib.loads(RECIPE_PATH.read_text("utf-8"))
        validate_recipe(document)
    except ValueError as error:  # includes TOMLDecodeError and UnicodeDecodeError
        raise TermkbError(f"{RECIPE_PATH}: {error}") from error
    return document


def validate_recipe(document: dict[str, Any]) -> None:
    """Raise ValueError for the first key of `document` that is missing or has an invalid value."""

    def require_value(expected_type: str, *keys: str) -> Any:
        value: Any = document
        for key in keys:
            if not isinstance(value, dict) or key not in value:
                raise ValueError(f"{'.'.join(keys)} is missing")
            value = value[key]
        if not VALUE_PREDICATES[expected_type](value):
            raise ValueError(f"{'.'.join(keys)}: expected {expected_type}, got {value!r}")
        return value

    require_value("a positive number", "megabytes")
    require_value("a non-negative integer", "tagged_tokens")
    require_value("a non-negative integer", "dictionary", "scowl_size")
    require_value("a non-negative integer", "dictionary", "scowl_rare_size")
    for key in require_value("a table", "about"):
        require_value("a string", "about", key)
    for source_name in require_value("a table", "placeholders"):
        require_value("an array of strings", "placeholders", source_name)
    require_value("an array of strings", "bias", "scripted")
    require_value("an array of strings", "bias", "titles")
    require_value("a table", "weights", "prose")
    for model_name in document["weights"]:
        if model_name not in CORPUS_MODEL_NAMES:
            expected_names = ", ".join(CORPUS_MODEL_NAMES)
            raise ValueError(f"weights: expected one of {expected_names}, got {model_name!r}")
        require_value("an array of strings", "trusted", model_name)
        for source_name in require_value("a non-empty table", "weights", model_name):
            require_value("a positive number", "weights", model_name, source_name)


def read_scowl_words(scowl_directory: Path, max_size: int) -> set[str]:
    """Return the words of the SCOWL lists up to size `max_size`.

    Possessives are excluded, because SCOWL has one for every noun; the corpus supplies them.
    """
    words: set[str] = set()
    for path in scowl_directory.iterdir():
        if (match := SCOWL_FILENAME_PATTERN.fullmatch(path.name)) and int(match[1]) <= max_size:
            has_contractions = "contractions" in path.name
            entries = path.read_text("utf-8").split()
            words.update(word for word in entries if has_contractions or not word.endswith("'s"))
    return words


def read_word_list(filename: str) -> frozenset[str]:
    """Return the words of model/words/`filename`, without its comments."""
    text = (MODEL_DIRECTORY / "words" / filename).read_text("utf-8")
    return frozenset(re.sub("#.*", "", text).split())


def read_dictionary(scowl_directory: Path) -> Dictionary:
    settings = load_recipe_file()["dictionary"]
    misspellings = read_word_list("misspellings.txt")
    words = read_scowl_words(scowl_directory, settings["scowl_size"]) | read_word_list("extra.txt")
    return Dictionary(
        words=frozenset(word for word in words if word.lower() not in misspellings),
        rare_words=frozenset(read_scowl_words(scowl_directory, settings["scowl_rare_size"])),
        misspellings=misspellings,
        offensive=read_word_list("offensive.txt"),
        frequencies=wordfreq.get_frequency_dict("en"),
    )


def read_sources(corpora_directory: Path, model_name: str) -> dict[str, CorpusSource]:
    """Return the recipe's sources of the model `model_name`, by name."""
    document = load_recipe_file()
    if model_name == "prose":
        directory, prefix = corpora_directory / "prose" / "train", ""
    else:
        directory, prefix = corpora_directory / "commands" / "train", f"{model_name}-"
    return {
        name: CorpusSource(
            path=directory / f"{prefix}{name}.txt.xz",
            weight=weight,
            trusted=name in document["trusted"][model_name],
            placeholders=frozenset(document["placeholders"].get(name, ())),
            is_scripted=name in document["bias"]["scripted"],
        )
        for name, weight in document["weights"][model_name].items()
    }


def read_recipe(corpora_directory: Path, scowl_directory: Path) -> Recipe:
    document = load_recipe_file()
    sources_by_model = {
        model_name: list(read_sources(corpora_directory, model_name).values())
        for model_name in document["weights"]
    }
    return Recipe(
        prose=sources_by_model.pop("prose"),
        commands=sources_by_model,
        dictionary=read_dictionary(scowl_directory),
        titles=frozenset(document["bias"]["titles"]),
        max_size_bytes=int(document["megabytes"] * MEGABYTE),
        tagged_tokens=document["tagged_tokens"],
        about=document["about"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="contains prose/train and commands/train")
    parser.add_argument("--scowl", type=Path, default=Path("/usr/share/dict/scowl"))
    parser.add_argument("-o", "--output", type=Path, default=MODEL_DIRECTORY / "termkb.sqlite")
    args = parser.parse_args()
    try:
        recipe = read_recipe(args.corpora, args.scowl)
        if not (tagger := load_nltk_tagger()):
            sys.exit(f"nltk's tagger is not installed. Run: {TAGGER_INSTALL_COMMAND}")
        with show_progress_bars() as start_step:
            train_bundle(recipe, args.output, tagger, start_step)
    except (TermkbError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
