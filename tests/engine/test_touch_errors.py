"""Prose and commands typed with thumbs: neighboring keys, spaces, layouts and the user's rate."""

import pytest
from bundle_builder import train_from_lines

from termkb.config.settings import Config
from termkb.keystrokes import Key

#: The probability from which the `autocorrect` setting applies a correction.
CONFIDENT_PROBABILITY = 0.9
SENTENCE = "we should meet near the station this evening"


def get_corrections(engine, text):
    """Return the probability of each line that a correction of `text` gives."""
    return {
        suggestion.apply(text): suggestion.probability
        for suggestion in engine.suggest(text)
        if suggestion.corrects(text)
    }


def type_text(text):
    return [Key(0, "type", character) for character in text]


def learn_with_corrections(engine, typed_line):
    """Learn `SENTENCE`, typed as `typed_line` with a correction accepted for each wrong word."""
    keys = []
    for typed, word in zip(typed_line.split(), SENTENCE.split(), strict=True):
        keys += type_text(typed)
        keys += type_text(" ") if typed == word else [Key(0, "take", f"{word} ", typed, "1")]
    assert engine.learn(f"{SENTENCE} ", keys=keys)


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        ("see you tpmprrpw", "see you tomorrow "),
        ("it is very inportsnt", "it is very important "),
        ("thanks for the infprmsti", "thanks for the information "),
        ("it is a dufferenr", "it is a different "),
        ("we saw a rhinpcwros", "we saw a rhinoceros "),
        ("that is unfortnatrly", "that is unfortunately "),
        ("import `tokoo", "import `tokio"),
        ("a follow-uo", "a follow-up "),
        ("I got an email form", "I got an email from "),
        ("andvit", "and it "),
        ("it works andvit", "it works and it "),
        ("we ha e", "we have "),
        ("the phone num er", "the phone number "),
        ("it is very im portant", "it is very important "),
    ],
)
def test_first_correction_is_the_intended_line(prose_engine, text, expected_line):
    assert next(iter(get_corrections(prose_engine, text))) == expected_line


@pytest.mark.parametrize("text", ["use rm -rf", "see /usr/lond", "pass --iph", "use rm -rf "])
def test_options_and_paths_keep_their_letters_and_case(prose_engine, text):
    assert not get_corrections(prose_engine, text)


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        ("I saw teh ", "I saw the "),
        ("Teh ", "The "),
        ("see you tomorow, ", "see you tomorrow, "),
        ("I do not knpw. ", "I do not know. "),
        ("it is one ofthe ", "it is one of the "),
    ],
)
def test_a_typo_is_corrected_confidently_after_its_space(prose_engine, text, expected_line):
    assert get_corrections(prose_engine, text)[expected_line] > CONFIDENT_PROBABILITY


@pytest.mark.parametrize(
    "text",
    [
        "fill in the form ",
        "use rm ",
        "I met Kowalczyk ",
        "run `teh` ",
        "run `git stauts ",
        "a TEH ",
    ],
)
def test_words_names_and_code_are_not_corrected_confidently(prose_engine, text):
    assert max(get_corrections(prose_engine, text).values(), default=0) < CONFIDENT_PROBABILITY


def test_a_word_that_the_user_keeps_is_no_longer_corrected(session):
    prose = session("prose")
    assert get_corrections(prose.engine, "we use servr ")["we use server "] > CONFIDENT_PROBABILITY
    prose.learn_lines("ask servr first", "then servr answers", "so servr works")
    assert not get_corrections(prose.engine, "we use servr ")


@pytest.mark.parametrize(
    ("locale", "layout", "expected"),
    [("en_US", None, "bwt"), ("fr_FR", None, "bzt"), ("fr_FR", "qwerty", "bwt")],
)
def test_layout_comes_from_the_config_or_the_locale(session, tmp_path, locale, layout, expected):
    # `e` is beside `w` on QWERTY, and beside `z` on AZERTY.
    bundle = train_from_lines(tmp_path, ["the bwt", "the bzt"] * 5, locale=locale)
    engine = session("prose", bundle=bundle, config=Config(keyboard_layout=layout)).engine
    assert get_corrections(engine, "the bet")[f"the {expected} "] > 0.8


def test_corrections_follow_the_learned_error_rate(session):
    def measure_correction(engine):
        candidates = engine.list_candidates("I drive my cat", 10)
        return sum(candidate.probability for candidate in candidates if candidate.text == "car ")

    engine = session("prose").engine
    default_probability = measure_correction(engine)
    for _ in range(30):
        engine.learn(SENTENCE)  # without keys, as in an import
    assert measure_correction(engine) == pytest.approx(default_probability, rel=0.2)
    for _ in range(30):
        learn_with_corrections(engine, SENTENCE)
    accurate_probability = measure_correction(engine)
    for _ in range(30):
        learn_with_corrections(engine, "wr shpuld meer nrar tge ststipn thid evenibg")
    thumb_probability = measure_correction(engine)
    assert 2 * accurate_probability < default_probability < thumb_probability

    assert measure_correction(session("prose").engine) == pytest.approx(thumb_probability, rel=0.05)
    engine.forget("station")
    assert measure_correction(engine) == pytest.approx(default_probability)


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [("dpckwr ps", "docker ps"), ("git chexkour", "git checkout"), ("git cjeckp", "git checkout")],
)
def test_a_command_token_may_have_several_neighboring_keys(remote_shell, text, expected_line):
    remote_shell.learn_lines("docker ps", "git checkout main")
    assert expected_line in remote_shell.get_suggested_lines(text)


def test_no_name_of_a_novel_follows_a_title(prose_engine):
    assert not {"Pickwick ", "Darcy "} & {
        item.text for item in prose_engine.suggest("Dear Mr. ", 9)
    }
    assert prose_engine.suggest("Dear Mr. Johns")[0].text == "Johnson "
