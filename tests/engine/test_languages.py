"""Suggestions in Swedish, Korean and Chinese, including pinyin input."""

import sqlite3
import unicodedata
from contextlib import closing

import pytest
from bundle_builder import CHINESE_SENTENCES, KOREAN_SENTENCES, SWEDISH_SENTENCES, train_from_lines

from termkb import Engine
from termkb.bundle.pinyin_readings import load_readings
from termkb.bundle.reader import Bundle
from termkb.engine.ime.phrase_induction import PhraseInducer
from termkb.errors import TermkbError


@pytest.fixture(scope="module")
def chinese_bundle(tmp_path_factory):
    return train_from_lines(tmp_path_factory.mktemp("chinese"), CHINESE_SENTENCES)


@pytest.fixture
def chinese_session(session, chinese_bundle):
    return session("prose", bundle=chinese_bundle)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("corpus", "typed", "expected"),
    [
        (SWEDISH_SENTENCES, "Vi äter smö", "Vi äter smörgåsar"),
        (KOREAN_SENTENCES, "대한", "대한민국에서는"),
    ],
)
def test_completion_keeps_the_unicode_normalization_form_of_the_prefix(
    session, tmp_path, form, corpus, typed, expected
):
    prose_session = session("prose", bundle=train_from_lines(tmp_path, corpus))
    suggested_lines = prose_session.get_suggested_lines(unicodedata.normalize(form, typed))
    assert any(line.startswith(unicodedata.normalize(form, expected)) for line in suggested_lines)


def test_character_model_completes_an_unseen_korean_word(session, tmp_path):
    prose_session = session("prose", bundle=train_from_lines(tmp_path, KOREAN_SENTENCES))
    assert "바다에서는" in prose_session.get_suggested_lines("바다에")


def test_config_selects_a_bundle_for_each_profile(session, tmp_path, home):
    home.mkdir()
    (home / "config.toml").write_text(
        f'[bundles]\nprose = "{train_from_lines(tmp_path, SWEDISH_SENTENCES)}"'
    )
    assert "på söndag" in session("prose").get_suggested_lines("på s")
    assert "git status" in session("shell").get_suggested_lines("git sta")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("zhongguo", "中国"),
        ("zhongg", "中国"),
        ("zg", "中国"),
        ("我是zhongguoren", "我是中国人"),
        ("他在xi'an", "他在西安"),
        ("yinhang", "银行"),
        ("那个nv", "那个女"),
        ("这件shi", "这件事"),
        ("这件事shi", "这件事是"),
    ],
)
def test_pinyin_is_converted_according_to_context(chinese_session, typed, expected):
    assert chinese_session.get_suggested_lines(typed)[0] == expected
    assert chinese_session.engine.continuation(typed) == ""


def test_pinyin_prefix_filters_phrase_predictions(chinese_session):
    assert any(line.startswith("我们今天") for line in chinese_session.get_suggested_lines("我们j"))


def test_equals_sign_pages_to_characters_outside_the_corpus(chinese_session):
    pages = [
        chinese_session.get_suggested_lines("mao" + "=" * page_index) for page_index in range(20)
    ]
    assert not set(pages[0]) & set(pages[1])
    assert any("猫" in page for page in pages)


def test_pinyin_is_decoded_from_keypad_digits(chinese_session):
    assert chinese_session.engine.keypad("我是", "94664486")[0].text == "中国"


def test_learned_phrase_is_matched_by_its_reading_until_forgotten(chinese_session):
    assert "熊猫" not in chinese_session.get_suggested_lines("xiongmao")
    chinese_session.learn_lines("我喜欢熊猫", "熊猫吃竹子")
    assert chinese_session.get_suggested_lines("xiongmao")[0] == "熊猫"
    chinese_session.engine.forget("熊猫")
    assert "熊猫" not in chinese_session.get_suggested_lines("xiongmao")


def test_phrases_are_learned_without_a_chinese_bundle(session):
    prose_session = session("prose")
    prose_session.learn_lines("明天讨论机器学习的问题", "他觉得机器学习很难")
    assert "我想学机器学习" in prose_session.get_suggested_lines("我想学机")


def test_english_is_never_decoded_as_pinyin(session, tmp_path):
    with Bundle.open(train_from_lines(tmp_path, SWEDISH_SENTENCES)) as bundle:
        assert load_readings(bundle) == []
    assert all(line.isascii() for line in session("prose").get_all_lines("women"))


def test_reading_with_a_control_character_is_rejected(chinese_bundle, tmp_path):
    corrupt_path = tmp_path / "copy.sqlite"
    corrupt_path.write_bytes(chinese_bundle.read_bytes())
    with closing(sqlite3.connect(corrupt_path)) as connection, connection:
        connection.execute("INSERT INTO readings VALUES (char(27), 'wo', 1.0)")
    with Engine.open(bundle=corrupt_path) as engine, pytest.raises(TermkbError, match="corrupt"):
        engine.suggest("wo")


def test_rule_is_induced_from_a_common_substring_and_counts_its_outcomes():
    inducer = PhraseInducer()
    inducer.add_sentence("甲天气很乙")
    assert inducer.find_rules("天") == []
    for sentence in ("丙天气很丁", "天气很好", "天空", "天上"):
        inducer.add_sentence(sentence)
    [rule] = inducer.find_rules("今天")
    assert (rule.prediction, rule.phrase_count) == ("气很", 3)
    assert (rule.correct_count, rule.incorrect_count) == (1, 2)


def test_related_word_raises_the_rank_of_its_phrase(session):
    prose_session = session("prose")
    for first, second in ("甲乙", "丙丁", "戊己"):
        prose_session.learn_lines(
            f"{first}医院{second}的大夫们{first}", f"{second}学校{first}的大学生{second}"
        )
    assert prose_session.get_suggested_lines("医院里有大")[0].endswith("大夫们")
    assert prose_session.get_suggested_lines("学校里有大")[0].endswith("大学生")
