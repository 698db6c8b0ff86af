"""termkb's keys at a line whose responses and frames the test controls, with the real engine."""

import pytest

from termkb import Engine, Suggestion, TermkbCompleter
from termkb.config.settings import KEY_PRESETS, Config
from termkb.frontend.actions import FrontEnd, forget_suggestion
from termkb.frontend.key_bindings import KeyTable
from termkb.frontend.key_dispatcher import KeyDispatcher
from termkb.frontend.key_recorder import KeyRecorder, TextEdit
from termkb.frontend.keypad import Keypad
from termkb.frontend.strip import get_visible_slots, layout_strip
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery, SuggestionState
from termkb.frontend.theme import Theme
from termkb.prompt_ui.completer import answer_query
from termkb.terminal.input_parser import InputParser
from termkb.terminal.width import get_display_width

UP, DOWN, RIGHT, LEFT = (f"\x1b[{final}" for final in "ABCD")
PAGE_UP, PAGE_DOWN = "\x1b[5~", "\x1b[6~"
SEARCH, FORGET, BACKSPACE, ENTER, ESCAPE = "\x1br", "\x1bg", "\x7f", "\r", "\x1b"
DESTRUCTIVE_LINE = "rm -rf /var/tmp/webhooks-cache/2024/old-and-unused-entries"
HISTORY = ["vim src/webhooks.py", "echo webhooks done", "git checkout main", DESTRUCTIVE_LINE]


class Line(FrontEnd):
    """An input line. `program_keys` collects the keys that termkb has not handled."""

    def __init__(self, engine, config, row_count, column_count):
        self.engine, self.text, self.program_keys, self.rows = engine, "", "", []
        self.row_count, self.column_count = row_count, column_count
        #: If set, it replaces the engine's response to an ordinary query.
        self.fixed_response = None
        self.is_engine_blocked = self.is_menu_open = False
        self.keypad = Keypad(is_enabled=False)
        self.recorder = KeyRecorder(is_prose=engine.profile == "prose")
        self._state, self._displayed = SuggestionState(), SuggestionSet()
        self._key_table, self._theme = KeyTable(config), Theme(config, supports_unicode=True)
        self._dispatcher = KeyDispatcher(self, self._state, config)

    def press(self, *keys):
        """Press each of `keys`. Text arrives one character at a time."""
        for key in keys:
            for data in [key] if key.startswith(ESCAPE) else key:
                self.update_frame()
                (key_press,) = InputParser().parse_keys(data.encode())
                action = self._key_table.action_by_sequence.get(key_press.key)
                if not self._dispatcher.dispatch_key(key_press, action):
                    self._forward_key(key_press)
        self.update_frame()
        return self.text

    def _forward_key(self, key_press):
        if key_press.kind == "text":
            self.apply_edit(self.recorder.record_character(key_press.text))
        elif key_press.kind == "erase":
            self.recorder.record_erase(self.text[-1:])
            self.apply_edit(TextEdit(self.text[-1:], ""))
        else:
            self.recorder.record_other_key()
            self.program_keys += key_press.raw.decode()

    def update_frame(self):
        query = self._state.extend_query(SuggestionQuery(self.text, "both"))
        if not self.is_engine_blocked and self._state.start_request(query, 0):
            response = None if query.dialog_request else self.fixed_response
            response = response or answer_query(TermkbCompleter(self.engine), query).suggestions
            self._state.receive_response(response, 0)
        suggestions = self._state.get_suggestions(query)
        options = {"may_split": self.row_count > 1, "max_dialog_row_count": self.row_count}
        rows = layout_strip(suggestions, self.column_count, self._key_table, self._theme, **options)
        self._displayed = suggestions.drop_hidden_slots(get_visible_slots(rows))
        self.rows = ["".join(span.text for span in row.spans) for row in rows]
        assert len(rows) <= self.row_count
        assert all(get_display_width(row) < self.column_count for row in self.rows)

    def get_recorder(self):
        return self.recorder

    def get_acceptable_suggestions(self):
        return self._displayed.advance_to(self.text)

    def apply_edit(self, edit):
        self.text = edit.apply_to(self.text)

    def has_program_menu(self):
        return self.is_menu_open

    def request_forget(self, line):
        forget_suggestion(self.engine, line)
        self._state.reset()

    toggle_pause = toggle_keypad = None


@pytest.fixture
def open_line():
    engines = []

    def create_line(profile="shell", history=(), row_count=6, column_count=40, **settings):
        engines.append(engine := Engine.open(profile, local=False))
        for line in history:
            engine.learn(line)
        return Line(engine, Config(**settings), row_count, column_count)

    yield create_line
    for engine in engines:
        engine.close()


def build_response(ghost, *lines, text=""):
    return SuggestionSet(text, ghost, tuple(line and Suggestion(0, line) for line in lines))


@pytest.mark.parametrize(
    ("response", "expected_text"),
    [
        (build_response("ghost", "one", "two", "three"), "one"),
        (build_response("ghost", None, None, "three"), "three"),
        (build_response("ghost", None, None, None), "ghost"),
        (build_response("", None, None, None), ""),
    ],
)
def test_down_accepts_the_first_displayed_suggestion(open_line, response, expected_text):
    line = open_line()
    line.fixed_response = response
    assert line.press(DOWN) == expected_text
    assert line.program_keys == ("" if expected_text else DOWN)


def test_down_goes_to_the_programs_menu_and_f1_to_f3_to_the_program(open_line):
    line = open_line()
    line.fixed_response, line.is_menu_open = build_response("ghost", None, None, None), True
    line.press(DOWN)
    line.fixed_response = build_response("", "xone", "xtwo", "xthree", text="x")
    assert line.press("x", "\x1bOP", "\x1bOQ", "\x1bOR") == "x"
    assert line.program_keys == DOWN + "\x1bOP\x1bOQ\x1bOR"


def test_the_arrows_preset_leaves_up_to_the_history_at_an_empty_line(open_line):
    line = open_line(keys=KEY_PRESETS["arrows"])
    line.fixed_response = build_response("", "xone", "ytwo", "zthree")
    assert (line.press(UP), line.program_keys) == ("", UP)
    assert line.rows[0].split() == ["↓", "xone", "⇥", "ytwo"]
    line.fixed_response = build_response("", "aone", "atwo", "athree", text="a")
    assert [line.press("a", UP), line.press("\x1f", "\t")] == ["athree", "atwo"]


def test_backspace_reverts_a_correction_once_and_no_completion(open_line):
    line = open_line("prose")
    assert line.press("I need somthing", DOWN) == "I need something "
    assert [line.press(BACKSPACE), line.press(BACKSPACE)] == ["I need somthing", "I need somthin"]
    line = open_line("prose")
    completed_text = line.press("I need somethi", DOWN)
    assert line.press(BACKSPACE) == completed_text[:-1]


def test_one_key_corrects_the_previous_word_and_backspace_restores_it(open_line):
    line = open_line("prose")
    assert line.press("it is becuase ") == "it is becuase "
    label = next(row for row in line.rows if "*because" in row).partition("*because")[0][-1]
    assert line.press({"↓": DOWN, "⇟": PAGE_DOWN, "⇞": PAGE_UP}[label]) == "it is because "
    assert line.press(BACKSPACE) == "it is becuase "


@pytest.mark.parametrize(
    ("profile", "typed_text", "expected_text"),
    [
        ("prose", "it is becuase ", "it is because "),
        ("prose", "Becuase .", "Because."),
        *[("prose", text, text) for text in ("I met Becuase ", "see a_becuase ", "the ther ")],
        ("shell", "echo becuase ", "echo becuase "),
    ],
)
def test_autocorrect_changes_only_a_confident_typo(open_line, profile, typed_text, expected_text):
    assert open_line(profile, autocorrect=True).press(typed_text) == expected_text


def test_a_reverted_autocorrection_is_not_applied_again(open_line):
    line = open_line("prose", autocorrect=True)
    assert line.press("it is becuase ", BACKSPACE) == "it is becuase"
    assert line.press(" or becuase ") == "it is becuase or becuase "


@pytest.mark.parametrize("search_text", ["checko", "gco", "main git", "chekcout"])
@pytest.mark.parametrize("row_count", [1, 2, 6])
def test_enter_accepts_the_match_and_runs_nothing(open_line, search_text, row_count):
    line = open_line(history=HISTORY, row_count=row_count)
    line.press(SEARCH, search_text)
    assert "search" in line.rows[0] and "git checkout main" in line.rows[row_count > 1]
    assert (line.press(ENTER), line.program_keys) == ("git checkout main", "")
    assert (line.press(BACKSPACE, ENTER), line.program_keys) == ("git checkout mai", ENTER)


def test_the_search_starts_from_the_typed_text_and_reaches_every_match(open_line):
    lines = [f"echo webhook-{letter}" for letter in "abcde"]
    line = open_line(history=lines, row_count=1)
    line.press("webhook", SEARCH)
    top_rows = [(line.press(key), line.rows[0])[1] for key in (UP, SEARCH, UP, UP, UP)]
    positions, matches = zip(*(row.split(" ↓ ") for row in top_rows), strict=True)
    assert positions == ("[2/5]", "[3/5]", "[4/5]", "[5/5]", "[1/5]") and sorted(matches) == lines
    assert line.press(PAGE_DOWN) == "webhook"  # slot 2 is not displayed


@pytest.mark.parametrize(
    ("keys", "column_count", "expected_row"),
    [
        ((SEARCH, "webhook"), 40, "search 1/2  ↑: next  Esc: close"),
        ((SEARCH, "webhook"), 19, "search 1/2"),
        ((SEARCH, "checkout"), 40, "search 1/1  Esc: close"),
        (("git check", FORGET), 19, "forget? y/n"),
    ],
)
def test_a_dialog_shows_only_whole_hints_that_apply(open_line, keys, column_count, expected_row):
    line = open_line(history=HISTORY[:3], column_count=column_count)
    line.press(*keys)
    assert expected_row in line.rows


def test_enter_is_ignored_while_the_search_has_no_match(open_line):
    line = open_line(history=HISTORY)
    line.is_engine_blocked = True
    line.press(SEARCH, "qqq", ENTER)
    line.is_engine_blocked = False
    assert (line.press(ENTER), line.program_keys) == ("qqq", "")
    assert "no match" in line.rows[0]
    assert (line.press(ESCAPE, ENTER), line.program_keys) == ("qqq", ENTER)


def test_a_match_keeps_its_slot_as_the_search_text_grows(open_line):
    line = open_line(history=["echo webhooks", "echo webs", "echo weather"])
    line.press(SEARCH, "we")
    (row,) = (row for row in line.rows if "echo webs" in row)
    line.press("b")
    assert row in line.rows and not row.startswith("↓")


def test_a_destructive_match_needs_a_search_text_and_is_shown_whole_or_not_at_all(open_line):
    line = open_line(history=HISTORY)
    line.press(SEARCH)
    assert "rm" not in "".join(line.rows)
    line.press("unused")
    assert "".join(row[2:] for row in line.rows[1:]) == DESTRUCTIVE_LINE
    line.row_count = 1
    assert line.press(ENTER) == "unused"
    assert "too long" in line.rows[0]


def test_a_cursor_key_ends_the_search(open_line):
    line = open_line(history=HISTORY)
    assert (line.press(SEARCH, "webh", LEFT, ENTER), line.program_keys) == ("webh", LEFT + ENTER)


@pytest.mark.parametrize("row_count", [1, 2, 6])
@pytest.mark.parametrize(
    ("keys", "erased_line"),
    [
        (["y"], "git checkout main"),
        ([DOWN, "y"], "vim src/webhooks.py"),
        ([PAGE_UP, "y"], "echo webhooks done"),
        ([FORGET, RIGHT, FORGET, "y"], "vim src/webhooks.py"),
        ([PAGE_DOWN, "y"], None),
        (["n"], None),
        ([ENTER], None),
        ([ESCAPE], None),
    ],
)
def test_forget_erases_only_the_confirmed_line(open_line, keys, erased_line, row_count):
    line = open_line(history=HISTORY, row_count=row_count)
    line.fixed_response = build_response("git checkout", "vim", "unknown", "echo")
    line.press(FORGET, *keys[:-1])
    assert line.engine.history(10) == HISTORY
    assert not erased_line or erased_line in line.rows[-1]
    assert (line.press(keys[-1]), line.program_keys) == ("", "")
    assert line.engine.history(10) == [text for text in HISTORY if text != erased_line]
    assert line.press("y") == "y"


def test_forget_cannot_be_confirmed_before_it_shows_the_line(open_line):
    line = open_line(history=HISTORY)
    line.fixed_response = build_response("git checkout", None, None, None)
    line.press()
    line.is_engine_blocked = True
    line.press(FORGET, "y")
    line.is_engine_blocked = False
    assert line.press("x", "y") == "xy"
    assert line.engine.history(10) == HISTORY


@pytest.mark.parametrize("column_count", [4, 12, 21])
def test_the_dialogs_fit_any_width(open_line, column_count):
    for row_count in (1, 3):
        line = open_line("prose", ["日本語のテキスト " * 9], row_count, column_count)
        line.fixed_response = build_response("日本語のテキスト", None, None, None)
        line.press(FORGET, ESCAPE, SEARCH, "日本")
