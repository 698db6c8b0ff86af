"""`termkb train` and the training pipeline, from corpus files to suggestions."""

import bz2
import gzip
import lzma
import os
import subprocess
import sys
import unicodedata

import pytest
from bundle_builder import generate_sentences, join_sentences, train_from_text
from nltk.tag import DefaultTagger, UnigramTagger

from termkb import Engine
from termkb.bundle.reader import Bundle
from termkb.bundle.writer import BundleWriter
from termkb.cli import main
from termkb.training.recipe import CorpusSource, Dictionary, Recipe
from termkb.training.trainer import train_bundle

CORPUS_TEXT = "The cat sat on the mat. We like the cat.\nSee you in Paris tomorrow.\n" * 3


def get_suggestion_texts(bundle, text, **options):
    with Engine.open(bundle=bundle, learn=False, **options) as engine:
        return [suggestion.text for suggestion in engine.suggest(text)]


def run_train(*arguments, output):
    return main(["train", *map(str, arguments), "-o", str(output), "--no-tags"])


def test_files_directories_and_compressed_files_are_read(tmp_path, capsys):
    directory = tmp_path / "texts"
    (directory / "inner").mkdir(parents=True)
    (directory / "inner" / "a.gz").write_bytes(gzip.compress(b"one apricot", mtime=0))
    (directory / "b.BZ2").write_bytes(bz2.compress(b"one blueberry"))
    (directory / ".hidden").write_text("one secret")
    (tmp_path / "c.xz").write_bytes(lzma.compress(b"one cherry"))
    assert run_train(directory, tmp_path / "c.xz", output=tmp_path / "out") == 0
    assert "Counting" in capsys.readouterr().err
    with Bundle(tmp_path / "out") as bundle:
        words = list(bundle.get_model("prose").vocabulary.words)[2:]
    assert words == ["apricot", "blueberry", "cherry", "one"]


@pytest.mark.parametrize(
    "equivalent_text",
    [
        CORPUS_TEXT.replace(" ", "\xa0"),
        "\ufeff" + CORPUS_TEXT,
        CORPUS_TEXT.replace("\n", "\r\n"),
        CORPUS_TEXT.replace("\n", " \n\n"),
        CORPUS_TEXT[:-1],
    ],
)
def test_whitespace_and_byte_order_mark_do_not_change_the_bundle(tmp_path, equivalent_text):
    assert (
        train_from_text(tmp_path, equivalent_text).read_bytes()
        == train_from_text(tmp_path, CORPUS_TEXT).read_bytes()
    )


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("empty", b"", "no words"),
        ("numbers", b"1 2 3", "no words"),
        ("latin", "déjà".encode("latin-1"), "not UTF-8"),
        ("wide", "hello".encode("utf-16"), "not UTF-8"),
        ("cut.gz", gzip.compress(CORPUS_TEXT.encode(), mtime=0)[:-9], "cannot be read"),
    ],
)
def test_invalid_corpus_is_reported_and_output_is_unchanged(
    tmp_path, capsys, name, content, expected_message
):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "out").write_text("old")
    assert run_train(tmp_path / name, output=tmp_path / "out") == 1
    assert expected_message in capsys.readouterr().err.splitlines()[-1]
    assert (tmp_path / "out").read_text() == "old"


@pytest.mark.parametrize(
    ("option", "value", "expected_message"),
    [
        ("--locale", os.fsdecode(b"sv_\xff"), r"expected printable UTF-8, got 'sv_\udcff'"),
        ("--size", "big", "expected a number above 0 and at most 1000, got 'big'"),
        ("--min-counts", "1,0", "expected an integer of at least 1, got '0'"),
    ],
    ids=["locale", "size", "min-counts"],
)
def test_invalid_option_gives_one_line_error(tmp_path, capsys, option, value, expected_message):
    (tmp_path / "corpus").write_text(CORPUS_TEXT)
    with pytest.raises(SystemExit, match="2"):
        run_train(tmp_path / "corpus", option, value, output=tmp_path / "out")
    assert capsys.readouterr().err == f"termkb train: argument {option}: {expected_message}\n"
    assert not (tmp_path / "out").exists()


def test_interrupted_build_keeps_output_and_removes_temporary_files(tmp_path, monkeypatch):
    original_bytes = train_from_text(tmp_path, CORPUS_TEXT).read_bytes()

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(BundleWriter, "set_ngrams", raise_interrupt)
    assert run_train(tmp_path / "bundle.txt", output=tmp_path / "bundle.sqlite") == 130
    assert (tmp_path / "bundle.sqlite").read_bytes() == original_bytes
    assert {path.name for path in tmp_path.iterdir()} == {"bundle.txt", "bundle.sqlite"}


def test_build_is_reproducible_across_hash_seeds(tmp_path):
    (tmp_path / "corpus").write_text(CORPUS_TEXT + join_sentences(generate_sentences(200)))
    for seed in "12":
        command = [sys.executable, "-m", "termkb", "train", "corpus", "--no-tags", "-o", seed]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_missing_tagger_prints_install_command_and_build_succeeds(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    (tmp_path / "corpus").write_text(CORPUS_TEXT)
    assert main(["train", str(tmp_path / "corpus"), "-o", str(tmp_path / "out")]) == 0
    assert "nltk.downloader averaged_perceptron_tagger_eng" in capsys.readouterr().err
    assert get_suggestion_texts(tmp_path / "out", "see you in p")[0] == "Paris "


def test_pos_model_predicts_agreement_for_unseen_ngrams(tmp_path):
    tags = {"they": "PRP", "runs": "VBZ", "drinks": "VBZ", "run": "VBP", "drink": "VBP"}
    tagger = UnigramTagger(model=tags, backoff=DefaultTagger("NN")).tag
    bundle = train_from_text(tmp_path, "she runs\nthey run\nBo drinks\ncats drink\n" * 30, tagger)
    assert get_suggestion_texts(bundle, "she drin")[0] == "drinks "
    assert get_suggestion_texts(bundle, "they drin")[0] == "drink "


def test_dictionary_excludes_typos_and_hides_offensive_words(tmp_path):
    dictionary_words = frozenset({"we", "receive", "mail", "quokka"})
    text = "we receive mail\n" * 300 + "we recieve darn kubectl my_var\n" * 8
    path = train_from_text(
        tmp_path, text, dictionary=Dictionary(dictionary_words, offensive=frozenset({"darn"}))
    )
    with Bundle(path) as bundle:
        assert set(list(bundle.get_model("prose").vocabulary.words)[2:]) == dictionary_words | {
            "darn",
            "kubectl",
        }
    assert "darn " not in get_suggestion_texts(path, "we dar")


def test_titled_names_and_overused_words_are_counted_as_unknown(tmp_path):
    (tmp_path / "novel").write_text("We met Mr. Snodgrass and Zork today.\n" * 20)
    (tmp_path / "letters").write_text("We met Mr. Winkle and Anna today.\n" * 20)
    frequencies = dict.fromkeys(["we", "met", "mr", "and", "today"], 0.01)
    recipe = Recipe(
        [CorpusSource(tmp_path / "novel", is_scripted=True), CorpusSource(tmp_path / "letters")],
        dictionary=Dictionary(
            frozenset([*frequencies, "Anna", "Winkle", "Zork"]), frequencies=frequencies
        ),
        titles=frozenset(["Mr"]),
    )
    train_bundle(recipe, tmp_path / "out")
    with Bundle(tmp_path / "out") as bundle:
        get_probabilities = bundle.get_model("prose").get_probabilities
        anna, zork = get_probabilities(["and"], ["anna", "zork"])
        [winkle] = get_probabilities(["mr", "."], ["winkle"])
    assert anna > 0.2 and max(zork, winkle) < 0.01


def test_command_model_excludes_placeholders_and_single_source_tokens(tmp_path):
    texts = {
        "prose": CORPUS_TEXT,
        "manual": "cat {{path/to/file}}\ncat <name> [FILE]\ncat {{[-n|--number]}}\n",
        "one": "cat guacamole\ncat notes\n",
        "two": "cat notes\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text * 3)
    shell = [CorpusSource(tmp_path / name, trusted=name == "manual") for name in list(texts)[1:]]
    train_bundle(Recipe([CorpusSource(tmp_path / "prose")], {"shell": shell}), tmp_path / "out")
    with Bundle(tmp_path / "out") as bundle:
        words = list(bundle.get_model("shell").vocabulary.words)[2:]
    assert words == [" ", "--number", "-n", "cat", "notes"]


@pytest.mark.parametrize(
    ("corpus", "typed_text", "expected"),
    [
        ("Jag äter en smörgås i dag.", "jag äter en smö", "smörgås "),
        ("Jag äter en smörgås i dag.", "jag äter en smorg", "smörgås "),
        ("Jag äter en smörgås i dag.", "en smo\u0308", unicodedata.normalize("NFD", "smörgås ")),
        ("나는 학교에서 공부합니다.", "나는 학", "학교에서 "),
        ("मुझे हिन्दी पसंद है", "मुझे हि", "हिन्दी "),
    ],
)
def test_non_english_words_are_suggested(tmp_path, corpus, typed_text, expected):
    assert (
        get_suggestion_texts(train_from_text(tmp_path, f"{corpus}\n" * 3), typed_text)[0]
        == expected
    )


def test_chinese_is_predicted_without_spaces(tmp_path):
    assert "去北京" in get_suggestion_texts(
        train_from_text(tmp_path, "我们明天去北京。\n" * 9), "我们明天"
    )


def test_character_model_completes_out_of_vocabulary_word(tmp_path):
    stems = ["공부", "운동", "사랑", "생각", "시작", "감사", "노래", "요리"]
    bundle = train_from_text(tmp_path, "".join(f"{stem}합니다\n" for stem in stems) + "여행\n")
    assert "여행합니다 " in get_suggestion_texts(bundle, "여행합")
