"""Small bundles for tests, built by the same pipeline as `termkb train`."""

import random
import sqlite3
from contextlib import closing

from termkb.training.recipe import CorpusSource, Recipe
from termkb.training.trainer import train_bundle

SWEDISH_SENTENCES = [
    "Vi går hem nu.",
    "Det är vår bil.",
    "Han är här på söndag.",
    "Vi äter smörgåsar.",
] * 5
KOREAN_SENTENCES = [
    f"{stem}{suffix} 좋습니다."
    for stem in ("학교", "도서관", "대한민국", "컴퓨터")
    for suffix in ("에서는", "에서도")
] + ["바다가 보인다."]
CHINESE_SENTENCES = [
    "我们今天去北京。",
    "我是中国人。",
    "中国的银行很多。",
    "他在西安工作。",
    "现在是十点。",
    "这件事是他的事。",
    "那个女人很好。",
] * 3


def train_from_lines(directory, lines, name="bundle", tagger=None, **recipe_fields):
    """Write `lines` to `name`.txt in `directory`, train on it, and return the bundle's path."""
    corpus_path, bundle_path = directory / f"{name}.txt", directory / f"{name}.sqlite"
    corpus_path.write_text("\n".join(lines), "utf-8")
    train_bundle(Recipe([CorpusSource(corpus_path)], **recipe_fields), bundle_path, tagger)
    return bundle_path


def train_from_text(directory, text, tagger=None, **recipe_fields):
    return train_from_lines(directory, [text], tagger=tagger, **recipe_fields)


def generate_sentences(sentence_count, words=150, seed=1):
    """Return sentences from a first-order Markov chain over about `words` random words."""
    rng = random.Random(seed)
    vocabulary = sorted(
        {"".join(rng.choices("abdeiklnorst", k=rng.randint(2, 9))) for _ in range(words)}
    )
    sentences = []
    for _ in range(sentence_count):
        index, sentence = 0, []
        for _ in range(rng.randint(2, 9)):
            index = (7 * index + int(rng.paretovariate(0.6))) % len(vocabulary)
            sentence.append(vocabulary[index])
        sentences.append(sentence)
    return sentences


def join_sentences(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def execute_sql_script(database_path, script):
    with closing(sqlite3.connect(database_path)) as connection:
        connection.executescript(script)
