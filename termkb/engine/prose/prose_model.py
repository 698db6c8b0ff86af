"""The prose profile's model: formats ranked words as suggestions, and extends some to phrases."""

from collections.abc import Mapping, Sequence

from termkb.bundle.reader import Bundle
from termkb.engine.profile_model import ProfileModel
from termkb.engine.prompt_context import PromptContext
from termkb.engine.prose.context_names import ContextNames
from termkb.engine.prose.lu_ranker import rank_by_lu_formula
from termkb.engine.prose.name_mixture import add_context_names
from termkb.engine.prose.phrase_extender import PhraseExtender, append_space
from termkb.engine.prose.previous_word import PreviousWordCorrector
from termkb.engine.prose.score_terms import TYPING_FACTOR, scale_suggestions
from termkb.engine.prose.user_model import UserModel
from termkb.engine.prose.word_cursor import WordCursor
from termkb.engine.prose.word_ranker import WordQuery, WordRanker
from termkb.engine.ranker import Candidate
from termkb.engine.selector import SelectionParameters
from termkb.engine.user_errors import create_error_model
from termkb.engine.weights import Weights
from termkb.errors import TermkbError
from termkb.history.profile_history import HistoryLine, ProfileHistory
from termkb.suggestion import SLOT_COUNT, Source, Suggestion
from termkb.text.edit_distance import ErrorModel

#: The number of words to rank beyond the slot count.
_EXTRA_WORD_COUNT = 2
#: The probability that a word in a backtick code span is its last.
_CODE_SPAN_END_PROBABILITY = 0.4
#: The fraction of identifiers that consist of dictionary words.
_COMPOUND_IDENTIFIER_FRACTION = 0.6


class ProseModel(ProfileModel):
    """Generates prose candidates from `bundle`, and from the user's `history` if there is one."""

    def __init__(
        self,
        bundle: Bundle,
        history: ProfileHistory | None,
        weight_overrides: Mapping[str, float],
        error_model: ErrorModel | None = None,
    ) -> None:
        """Without `history`, a caller may pass an `error_model` that it keeps up to date."""
        ngrams = bundle.get_model("prose")
        if ngrams is None:
            raise TermkbError(f"{bundle.path}: the bundle has no prose model")
        self._ngrams = ngrams
        self._weights = weights = Weights.from_profile("prose", weight_overrides)
        self.selection_parameters = SelectionParameters(**weights["taste"])
        error_model = error_model or create_error_model(bundle, history)
        self._user_model = UserModel(history, ngrams.vocabulary, error_model)
        self._word_ranker = WordRanker(bundle, ngrams, self._user_model, error_model, weights)
        self._phrase_extender = PhraseExtender(
            ngrams, self._user_model, self._word_ranker, weights["phrases"]
        )
        self._context_names = ContextNames(self._word_ranker.is_excluded)
        self._previous_word_corrector = PreviousWordCorrector(
            ngrams, self._word_ranker, self._context_names.get_probability, weights["slips"]
        )

    def generate_candidates(self, text: str, limit: int = SLOT_COUNT) -> list[Suggestion]:
        """Return candidates for the last word of `text`, and corrections of the word before it."""
        cursor = WordCursor.from_text(text)
        suggestions, typed_mass = self._suggest_words(cursor, text, limit)
        if self._context_names.has_sources and self._weights["rank"]["context"]:
            suggestions, typed_mass = add_context_names(
                self._context_names, text, cursor, suggestions, typed_mass
            )
        if not self._weights["rank"][TYPING_FACTOR] or self._weights["lu"]["formula"]:
            return suggestions
        corrections = self._previous_word_corrector.find_corrections(text, cursor, typed_mass)
        if not corrections:
            return suggestions
        literal_probability = 1 - sum(correction.probability for correction in corrections)
        return corrections + scale_suggestions(suggestions, literal_probability)

    def set_prompt_context(self, context: PromptContext) -> None:
        self._context_names.set_prompt_context(context)

    def learn_lines(self, lines: Sequence[HistoryLine]) -> None:
        self._user_model.add_lines(lines)
        self._word_ranker.clear_caches()

    def reload_history(self) -> None:
        self._user_model.reload_history()
        self._word_ranker.clear_caches()

    def _suggest_words(
        self, cursor: WordCursor, text: str, limit: int
    ) -> tuple[list[Suggestion], float]:
        """Return suggestions for the open word and for an identifier's last part, and P(word)."""
        suggestions, typed_mass = self._build_suggestions(cursor, text, limit)
        if not (part_cursor := cursor.get_identifier_part()):
            return suggestions, typed_mass
        completions = [
            suggestion
            for suggestion in suggestions
            if suggestion.source != Source.CHARACTER_MODEL and not suggestion.corrects(text)
        ]
        max_probability = max((completion.probability for completion in completions), default=0)
        part_weight = _COMPOUND_IDENTIFIER_FRACTION * (1 - max_probability)
        part_suggestions, _ = self._build_suggestions(part_cursor, text, limit)
        return completions + scale_suggestions(part_suggestions, part_weight), typed_mass

    def _build_suggestions(
        self, cursor: WordCursor, text: str, limit: int
    ) -> tuple[list[Suggestion], float]:
        """Return the ranked words at `cursor` with their phrase extensions, and P(typed word)."""
        if (separator := cursor.separator) is None:
            return [], 1.0
        start, is_in_code = len(text) - len(cursor.typed), cursor.is_in_code
        query, candidates = self._rank_words(cursor, text, limit)
        is_input_plausible = self._is_input_plausible(candidates)
        suggestions: dict[str, Suggestion] = {}
        for candidate in candidates:
            word, probability, source, terms = candidate
            # A correction of plausible input has a higher threshold, and uses at most one slot.
            is_uncertain = is_input_plausible and source == Source.CORRECTION
            if is_uncertain and probability < self._weights["slips"]["floor"]:
                continue
            word_text = cursor.format_word(word)
            if not is_in_code:
                word_text = separator + append_space(word_text)
            suggestion = Suggestion(start, word_text, probability, source, terms)
            if duplicate := suggestions.get(word_text):  # `bill` and `Bill` at a sentence start
                suggestion = duplicate._replace(probability=duplicate.probability + probability)
            elif query and not is_in_code and not is_uncertain:
                phrases = self._phrase_extender.extend_word(query, word, suggestion)
                # Other corrections need the slots that a correction's further phrases would take.
                for phrase in phrases[:1] if source == Source.CORRECTION else phrases:
                    suggestions[phrase.text] = phrase
            suggestions[word_text] = suggestion
            is_top_completion = candidate is candidates[0] and source != Source.CORRECTION
            if is_in_code and cursor.before.count("`") % 2 and is_top_completion:
                closed_span = _close_code_span(suggestion)
                suggestions[closed_span.text] = closed_span
        return list(suggestions.values()), query.typed_mass if query else 1.0

    def _rank_words(
        self, cursor: WordCursor, text: str, limit: int
    ) -> tuple[WordQuery | None, list[Candidate]]:
        """Return the query, or None under Lu's formula, and the ranked words at `cursor`."""
        lu_weights = self._weights["lu"]
        if lu_weights["formula"]:
            return None, rank_by_lu_formula(cursor, self._ngrams, self._word_ranker, lu_weights)
        query = self._word_ranker.build_query(cursor, text, limit + _EXTRA_WORD_COUNT)
        return query, self._word_ranker.rank_words(query)

    def _is_input_plausible(self, candidates: Sequence[Candidate]) -> bool:
        """Return whether one of `candidates` is probable enough without correcting the input."""
        probabilities = (
            candidate.probability
            for candidate in candidates
            if candidate.source != Source.CORRECTION
        )
        return max(probabilities, default=0) >= self._weights["slips"]["rival"]


def _close_code_span(suggestion: Suggestion) -> Suggestion:
    """Return `suggestion` followed by a closing backtick and a space."""
    probability = _CODE_SPAN_END_PROBABILITY * suggestion.probability
    text = f"{suggestion.text}` "
    return suggestion._replace(text=text, probability=probability, landing=probability)
