"""Conformance of the bundle to docs/bundle.md, checked with plain sqlite3, and APK loading."""

import re
import shutil
import sqlite3
import struct
import subprocess
import zipfile
from contextlib import closing
from itertools import batched
from pathlib import Path

import pytest
from executables import require_executable

from termkb import Engine
from termkb.bundle.database import get_shipped_bundle_path
from termkb.errors import TermkbError

SPECIFICATION_PATH = Path(__file__).parents[2] / "docs" / "bundle.md"


@pytest.fixture(scope="module")
def database():
    with closing(
        sqlite3.connect(f"{get_shipped_bundle_path().as_uri()}?mode=ro", uri=True)
    ) as connection:
        yield connection


class ReferenceReader:
    """An implementation of docs/bundle.md that uses no termkb code."""

    def __init__(self, database):
        self.database = database
        query = "SELECT max_order, unigrams, coded FROM models WHERE name = 'prose'"
        self.order, self.unigram_blob, coded_blob = database.execute(query).fetchone()
        coded_ids = (
            int.from_bytes(chunk, "little") for chunk in batched(coded_blob, 3, strict=True)
        )
        self.code_by_id = {word_id: code for code, word_id in enumerate(coded_ids, 1)}
        query = "SELECT word, id FROM words WHERE id < ? ORDER BY id"
        self.id_by_word = dict(database.execute(query, [len(self.unigram_blob) // 4]))
        self.id_by_key = {
            word.lower(): word_id for word, word_id in reversed(self.id_by_word.items())
        }

    def encode_context(self, context):
        """Return the word ids of `context`. The case of its first word is ignored."""
        word_ids = [1]
        for index, word in enumerate(context):
            exact_id = self.id_by_word.get(word) if index else None
            word_ids.append(exact_id or self.id_by_key.get(word.lower(), 0))
        return word_ids

    def compute_probability(self, context, word):
        word_id = self.id_by_word[word]
        (probability,) = struct.unpack_from("<f", self.unigram_blob, 4 * word_id)
        packed_context = 0
        for distance, context_id in enumerate(self.encode_context(context)[::-1][: self.order - 1]):
            packed_context += self.code_by_id.get(context_id, 1) << 16 * distance
            query = "SELECT successors FROM prose_ngrams WHERE context = ?"
            parameters = struct.unpack("q", struct.pack("Q", packed_context))
            if not (row := self.database.execute(query, parameters).fetchone()):
                break
            (blob,) = row
            backoff = 2 ** (-blob[0] / 12)
            weights = {
                code: 2 ** (-byte / 12) for code, byte in struct.iter_unpack("<HB", blob[1:])
            }
            weight = weights.get(self.code_by_id.get(word_id), 0)
            probability = (weight + backoff * probability) / (backoff + sum(weights.values()))
        return probability


def test_reference_reader_matches_engine_probabilities(database):
    reader, comparison_count = ReferenceReader(database), 0
    texts = ["", "Let me know if you ", "we flew to New ", "xqzzy of ", "an aardvark eats te"]
    with Engine.open(learn=False) as engine:
        for text in texts:
            for suggestion in engine.suggest(text, 8):
                word = suggestion.text.strip()
                if suggestion.source == "ngrams" and word.isalpha():
                    if not text and word != "I":
                        word = word.lower()
                    expected = reader.compute_probability(text[: suggestion.start].split(), word)
                    assert dict(suggestion.terms)["ngrams"] == pytest.approx(expected, rel=1e-4)
                    comparison_count += 1
    assert comparison_count > 20


def test_documented_qgram_query_returns_prefix_matches(database):
    query = re.search(r"```sql\n(.*?)```", SPECIFICATION_PATH.read_text("utf-8"), re.DOTALL)[1]
    matches = {word.lower() for _, word in database.execute(query)}
    words = database.execute(
        "SELECT lower(word) FROM words"
        " WHERE id < (SELECT length(unigrams) / 4 FROM models WHERE name = 'prose')"
    )
    assert matches == {word for (word,) in words if word.startswith("drin")} >= {"drink", "drinks"}


def test_idx_view_counts_repeated_qgrams(database):
    query = "SELECT NUM FROM IDX WHERE QGRAM = 'ana' AND ENTITY = 'banana'"
    assert database.execute(query).fetchall() == [(2,)]


def test_shipped_bundle_is_android_compatible(database):
    assert get_shipped_bundle_path().stat().st_size <= 40_000_000
    assert database.execute("SELECT locale FROM android_metadata").fetchall() == [("en_US",)]
    schema = " ".join(sql for (sql,) in database.execute("SELECT sql FROM sqlite_master") if sql)
    assert not re.search(r"\b(STRICT|GENERATED|VIRTUAL|OVER|TRUE|FALSE|TRIGGER)\b", schema)
    assert set(re.findall(r"\b([a-z_]+)\(", schema)) <= {"count", "length", "lower", "substr"}
    for table in ("qgrams", "prose_ngrams", "emissions", "transitions"):
        assert database.execute(f"SELECT 1 FROM {table}").fetchone()


def test_bundle_is_loaded_from_apk_built_by_aapt(small_bundle_path, tmp_path):
    assets, apk = tmp_path / "assets", tmp_path / "keyboard.apk"
    assets.mkdir()
    (assets / "about.txt").write_text("not a bundle")
    (assets / "english.db").write_bytes(small_bundle_path.read_bytes())
    manifest = tmp_path / "AndroidManifest.xml"
    manifest.write_text('<manifest package="org.termkb.test"/>')
    subprocess.run(
        [require_executable("aapt"), "package", "-M", manifest, "-A", assets, "-F", apk], check=True
    )
    with (
        Engine.open(bundle=apk) as apk_engine,
        Engine.open(bundle=small_bundle_path) as file_engine,
    ):
        assert apk_engine.suggest("see you ") == file_engine.suggest("see you ")
        assert apk_engine.suggest("see you ")[0].text == "later "


def test_apk_without_bundle_is_rejected(tmp_path):
    with zipfile.ZipFile(tmp_path / "empty.apk", "w") as apk:
        apk.writestr("assets/words.txt", "hello")
    with pytest.raises(TermkbError, match="no termkb bundle among its assets"):
        Engine.open(bundle=tmp_path / "empty.apk")


def test_path_may_contain_uri_metacharacters(tmp_path, monkeypatch):
    (directory := tmp_path / "50% é?mode=memory#x").mkdir()
    shutil.copy(get_shipped_bundle_path(), directory / "b")
    monkeypatch.setenv("TERMKB_HOME", str(directory))
    with Engine.open("shell", bundle=directory / "b") as engine:
        engine.learn("quarry --dig")
        assert engine.history(5) == ["quarry --dig"] and engine.notices() == []
    assert (directory / "index.sqlite").stat().st_size
