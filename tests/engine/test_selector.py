"""The selector and the ranker, against values computed by hand."""

from termkb.engine.ranker import Ranker
from termkb.engine.selector import SelectionParameters, SuggestionSelector
from termkb.suggestion import Suggestion

PARAMETERS = SelectionParameters(reach=1, strip_floor=0.05, ghost_floor=0.2)


def build_selector(text, probabilities):
    candidates = [Suggestion(0, line, probability) for line, probability in probabilities.items()]
    return SuggestionSelector(text, candidates, PARAMETERS)


def select_strip_texts(text, probabilities, limit, ghost=""):
    suggestions = build_selector(text, probabilities).select_strip(limit, ghost)
    return [suggestion.text for suggestion in suggestions]


def test_slots_are_filled_by_marginal_gain():
    # Given "git status" (0.5 * 9), "git " adds 0.1 * 3 and "make" adds 0.2 * 3.
    probabilities = {"git ": 0.6, "git status": 0.5, "make": 0.2}
    assert select_strip_texts("", probabilities, 2) == ["git status", "make"]


def test_strip_excludes_candidates_covered_by_the_ghost():
    probabilities = {"git ": 0.6, "git status": 0.5, "make": 0.2}
    assert select_strip_texts("", probabilities, 3, ghost="git status") == ["make"]


def test_candidates_below_the_threshold_or_without_savings_are_not_selected():
    assert select_strip_texts("l", {"ls": 0.8, "less notes.txt": 0.04}, 3) == []
    assert build_selector("l", {"ls": 0.8, "less notes.txt": 0.15}).select_ghost() == ""


def test_ghost_is_never_a_correction():
    assert build_selector("gti", {"git status": 0.9}).select_ghost() == ""


def test_ranker_interpolates_predictors_and_multiplies_factors():
    ranker = Ranker(
        sources={"one": lambda _: ["a"], "two": lambda _: ["a", "b"]},
        predictors={"one": lambda *_: [0.5, 0.0], "two": lambda *_: [0.25, 0.5]},
        factors={"boost": lambda *_: [1, 4]},
        get_residual_mass=lambda *_: 1.0,
        weights={"one": 1, "two": 2, "boost": 0.5},
    )
    # a: 0.5 + 2 * 0.25 = 1; b: 2 * 0.5 * sqrt(4) = 2; with the residual mass, the total is 4.
    actual = [
        (candidate.word, candidate.probability, candidate.source)
        for candidate in ranker.rank_candidates(None)
    ]
    assert actual == [("b", 0.5, "two"), ("a", 0.25, "one")]


def test_a_delimiter_alone_does_not_earn_a_slot_but_its_absence_may():
    parameters = SelectionParameters(reach=0.4, strip_floor=0.01, ghost_floor=1)

    def select_texts(*pairs):
        candidates = [Suggestion(0, text, probability) for text, probability in pairs]
        return [
            item.text for item in SuggestionSelector("", candidates, parameters).select_strip(3)
        ]

    assert select_texts(("feature", 0.9), ("feature/", 0.3)) == ["feature"]
    assert select_texts(("feature", 0.9), ("feature/", 0.88)) == ["feature", "feature/"]
