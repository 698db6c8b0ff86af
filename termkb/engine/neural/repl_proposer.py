"""Add the transformer's completions to the candidates at a REPL, given the session transcript."""

from collections.abc import Mapping, Sequence

from termkb.engine.neural.input_text import truncate_input
from termkb.engine.neural.prose_mixture import RerankRequest
from termkb.engine.neural.subword_vocabulary import SubwordVocabulary
from termkb.engine.neural.word_search import TokenPredictor, WordSearch
from termkb.history.profile_history import HistoryLine
from termkb.suggestion import Source, Suggestion
from termkb.text.tokenizer import find_open_word

#: The supported profiles. Not the shell: the model cannot know which files and programs exist.
REPL_PROMPTS = {"python": ">>> ", "sql": "db=# "}
TRANSCRIPT_LINE_COUNT = 100
_MAX_TRANSCRIPT_LINE_LENGTH = 80


def format_transcript(profile: str, history_lines: Sequence[HistoryLine]) -> str:
    """Return the successful `history_lines` as a terminal shows them, ending in a new prompt."""
    lines = [
        entry.line[:_MAX_TRANSCRIPT_LINE_LENGTH] for entry in history_lines if not entry.exit_code
    ]
    return f"\n{REPL_PROMPTS[profile]}".join(["", *lines, ""])


class ReplProposer:
    """Adds candidates and raises probabilities. It never lowers that of a base candidate."""

    def __init__(self, subwords: SubwordVocabulary, weights: Mapping[str, float]) -> None:
        self._subwords = subwords
        self._weights = weights

    def merge_candidates(
        self, request: RerankRequest, predict: TokenPredictor
    ) -> Sequence[Suggestion]:
        """Return the candidates of `request` together with the transformer's completions."""
        text = request.text
        open_word = find_open_word(text)
        context = f"Session{truncate_input(request.transcript + text.removesuffix(open_word))}"
        search = WordSearch.from_text(
            context, open_word, self._subwords, predict, request.ngram_distribution, self._weights
        )
        if search is None:
            return request.candidates
        # In code, any punctuation may follow a word.
        search.boundary_mask = 1 - self._subwords.continuation_mask
        search.expand_leaves(predict, competing_mass=0)

        start = len(text) - len(open_word)
        candidates_by_line = {candidate.apply(text): candidate for candidate in request.candidates}
        for proposal, neural_probability in search.get_top_proposals():
            suffix = proposal[len(search.prefix) :].rstrip()
            if suffix and search.prefix_mass > 0:
                new_candidate = Suggestion(start, open_word + suffix, 0, Source.TRANSFORMER)
                candidate = candidates_by_line.get(text + suffix, new_candidate)
                probability = self._weights["code_share"] * neural_probability / search.prefix_mass
                candidates_by_line[text + suffix] = candidate._replace(
                    probability=max(candidate.probability, probability),
                    terms=(*candidate.terms, ("transformer", neural_probability)),
                )
        return list(candidates_by_line.values())
