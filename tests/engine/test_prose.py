"""Prose suggestions from the shipped bundle."""

import pytest

from termkb import Engine
from termkb.cli import main


def suggest_words(engine, text, limit=3):
    return [suggestion.text.strip() for suggestion in engine.suggest(text, limit)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("please let me ", "know"),
        ("she drin", "drinks"),
        ("they drin", "drink"),
        ("do you need somthing", "something"),
        ("I saw teh", "the"),
        ("that is a good idwa", "idea"),
        ("see you tomorow", "tomorrow"),
        ("it is finnally", "finally"),
        ("let me xnow", "know"),
        ("I dont", "don't"),
        ("thanks alot", "a lot"),
        ("it is one ofthe", "of the"),
        ("a rhinocerous", "rhinoceros"),
        ("we met in a caf\u00e9 and ate a souffl", "soufflé"),
        ("we flew to lond", "London"),
        ("It works. Howe", "However"),
        ("THIS IS VERY IMP", "IMPORTANT"),
        ("I don’", "don’t"),
        ("It’s late and I doesn", "doesn’t"),
        ("on my iph", "iPhone"),
    ],
)
def test_first_suggestion_is_the_intended_word(prose_engine, text, expected):
    assert suggest_words(prose_engine, text)[0] == expected


def test_extra_letter_in_a_long_word_is_corrected(prose_engine):
    assert "successful" in suggest_words(prose_engine, "it was successfull")


def test_pronoun_i_is_capitalized(prose_engine):
    assert "I" in suggest_words(prose_engine, "yesterday I said that i")


@pytest.mark.parametrize("text", ["", "It works. ", "Really?", "One line\n"])
def test_first_word_of_a_sentence_is_capitalized(prose_engine, text):
    assert [word[0].isupper() for word in suggest_words(prose_engine, text)] == [True] * 3
    assert not {"Tom", "Mary"} & set(suggest_words(prose_engine, text, 20))


def test_word_after_punctuation_has_a_leading_space(prose_engine):
    assert {suggestion.text[0] for suggestion in prose_engine.suggest("Thanks,")} == {" "}


@pytest.mark.parametrize("text", ["see /usr/lcoal", "use --frce", "at 10:3", "mail bob@gmial"])
def test_paths_flags_and_numbers_are_not_corrected(prose_engine, text):
    assert not [
        suggestion for suggestion in prose_engine.suggest(text) if suggestion.corrects(text)
    ]


@pytest.mark.parametrize("typo", ["recieve", "seperate", "definately", "occured", "deriviated"])
def test_misspellings_are_not_suggested(prose_engine, typo):
    for end in range(4, len(typo) + 1):
        assert not [
            word
            for word in suggest_words(prose_engine, f"we {typo[:end]}")
            if word.startswith(typo)
        ]


@pytest.mark.parametrize("text", ["what the fu", "oh shi", "fuckin", "fcuk", "unfuck", "bullsh"])
def test_offensive_words_are_not_suggested(prose_engine, text):
    suggested_text = " ".join(
        [*suggest_words(prose_engine, text, 20), prose_engine.continuation(text)]
    )
    assert "fuck" not in suggested_text.lower() and "shit" not in suggested_text.lower()


def test_result_is_independent_of_earlier_queries(prose_engine):
    text = "we should cons"
    with Engine.open(learn=False) as cached_engine:
        for end in range(len(text)):
            cached_engine.suggest(text[:end])
        assert cached_engine.suggest(text) == prose_engine.suggest(text)


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        ("set `max_leng", "set `max_length"),
        ("call `disconn", "call `disconnect` "),
        ("a new RequestHandl", "a new RequestHandler"),
        ("call `disconn", "call `disconnect"),
    ],
)
def test_words_in_code_are_completed_without_a_space(prose_engine, text, expected_line):
    assert expected_line in [suggestion.apply(text) for suggestion in prose_engine.suggest(text)]


def test_input_with_no_similar_word_is_not_corrected(prose_engine):
    text = "I met Kowalcz"
    assert not [
        suggestion for suggestion in prose_engine.suggest(text) if suggestion.corrects(text)
    ]


def test_ghost_excludes_improbable_phrases(prose_engine):
    text = "we wi"
    phrases = [
        suggestion for suggestion in prose_engine.suggest(text, 8) if " " in suggestion.text.strip()
    ]
    improbable_lines = [phrase.apply(text) for phrase in phrases if phrase.probability < 0.2]
    assert improbable_lines and text + prose_engine.continuation(text) not in improbable_lines


def test_large_limit_returns_that_many_distinct_words(prose_engine):
    assert len(set(suggest_words(prose_engine, "the con", 10))) == 10


def test_user_words_and_phrases_are_learned_and_deleted(session):
    prose = session("prose")
    prose.learn_lines("Ask Zorblatt about the quarterly frobnication report.", "Oh shit, it broke.")
    assert "I met Zorblatt" in prose.get_suggested_lines("I met zor")
    assert "I met Zorblatt" in prose.get_suggested_lines("I met Zorblsat")
    assert prose.get_suggested_lines("about the quarterly ")[0].startswith(
        "about the quarterly frobnication"
    )
    assert "Oh shit" in prose.get_suggested_lines("Oh shi")
    prose.engine.forget("Zorblatt")
    assert "Zorblatt" not in str(prose.get_all_lines("I met Zor"))


def test_user_typo_is_suggested_only_after_three_occurrences(session):
    prose = session("prose")
    prose.learn_lines("we recieve mail")
    assert "recieve" not in str(prose.get_all_lines("we rec"))
    prose.learn_lines("they recieve it", "you recieve more")
    assert "we recieve" in prose.get_suggested_lines("we reci")


def test_name_from_earlier_in_the_text_is_suggested(prose_engine):
    assert suggest_words(prose_engine, "Okonkwo called. I will ask Oko")[0] == "Okonkwo"


def test_lu_formula_ranks_completions_above_corrections(capsys):
    assert main(["suggest", "--set", "lu.formula=1", "--limit", "8", "I saw teh"]) == 0
    words = capsys.readouterr().out.lower().split()
    prefix_flags = [word.startswith("teh") for word in words]
    assert (
        prefix_flags[0]
        and not prefix_flags[-1]
        and prefix_flags == sorted(prefix_flags, reverse=True)
    )


def test_error_names_the_unknown_weight(capsys):
    assert main(["suggest", "--set", "rank.nothing=1", "a"]) == 1
    assert "rank.nothing" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    ["a" * 100_000, "word " * 50_000, "\0\x1b[2J", "🙂", "İ", "'", "\ud800", "x\u0301", "ǅß"],
)
def test_unusual_input_yields_printable_suggestions(prose_engine, text):
    assert all(suggestion.text.isprintable() for suggestion in prose_engine.suggest(text))
    assert prose_engine.continuation(text).isprintable()


def test_uncertain_corrections_do_not_displace_completions(prose_engine):
    assert "review" in suggest_words(prose_engine, "I'll rev")
    assert "would" not in suggest_words(prose_engine, "I do")
