"""The completer and `TermkbSession`, with pipe input and a fake engine."""

import asyncio
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from polling import wait_until
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import (
    CompleteEvent,
    ThreadedCompleter,
    WordCompleter,
    merge_completers,
)
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput
from rapidfuzz.distance import OSA

from termkb import Engine, Suggestion, TermkbAutoSuggest, TermkbCompleter, TermkbSession
from termkb.prompt_ui.history_search import compute_substring_distance, find_matching_lines


class FakeEngine:
    profile = "prose"

    def __init__(self):
        self.queries, self.learned = [], []
        self.unblocked = threading.Event()
        self.unblocked.set()

    def suggest(self, text, limit=3, *, beside=None):
        self.queries.append(text)
        self.unblocked.wait()
        start = text.rfind(" ") + 1
        return [Suggestion(start, word) for word in ("hello ", "help ", "held ")]

    def continuation(self, text):
        return "hello there".removeprefix(text) if "hello there".startswith(text) else ""

    def get_ghost_description(self, text, ghost):
        return ""

    def at_once(self, run_query):
        return run_query(), None

    def learn(self, line, **options):
        self.learned.append((line, options))

    def history(self, limit):
        return ["docker compose up", "git status"]

    def set_prompt_context(self, context):
        pass

    def notices(self):
        return []


@pytest.fixture
def engine():
    engine = FakeEngine()
    yield engine
    engine.unblocked.set()


class SessionDriver:
    """Runs one prompt on a thread, and waits for the screen after each group of keys."""

    def __init__(self, session, pipe):
        self.session, self.pipe = session, pipe

    def enter_line(self, *steps, **options):
        """Return the prompt's result. Each of `steps` is keys to send or a predicate to await."""
        result = []
        thread = threading.Thread(
            target=lambda: result.append(self.session.prompt(**options)), daemon=True
        )
        thread.start()
        for step in steps:
            wait_until(step) if callable(step) else self.pipe.send_text(step)
        wait_until(lambda: result)
        return result[0]

    def expect_suggestions(self, text):
        controller = self.session.controller
        return lambda: controller.suggestions.text == text and all(controller.suggestions.slots)

    def expect_text(self, text):
        return lambda: self.session.default_buffer.text == text


@pytest.fixture
def driver(engine):
    with create_pipe_input() as pipe:
        session = TermkbSession("> ", engine=engine, input=pipe, output=DummyOutput())
        yield SessionDriver(session, pipe)
        engine.unblocked.set()
        session.close()


async def collect_completions(completer, text):
    completions = completer.get_completions_async(Document(text), CompleteEvent())
    return [completion async for completion in completions]


def test_a_correction_replaces_the_misspelled_word_when_threaded_and_merged():
    with Engine.open("prose") as engine:
        word_completer = WordCompleter(["somthing_own"])
        completer = ThreadedCompleter(merge_completers([TermkbCompleter(engine), word_completer]))
        text = "do you need somthing"
        completions = asyncio.run(collect_completions(completer, text))
    lines = [
        text[: len(text) + completion.start_position] + completion.text
        for completion in completions
    ]
    assert "do you need something " in lines and "do you need somthing_own" in lines


def test_stale_queries_are_dropped_without_blocking_the_event_loop(engine):
    async def run_overlapping_queries():
        completer = TermkbCompleter(engine)
        engine.unblocked.clear()
        tasks = [asyncio.create_task(collect_completions(completer, "h"))]
        while not engine.queries:
            await asyncio.sleep(0.001)
        tasks += [
            asyncio.create_task(collect_completions(completer, text)) for text in ("he", "hel")
        ]
        await asyncio.sleep(0)
        engine.unblocked.set()
        return await asyncio.gather(*tasks)

    assert [len(completions) for completions in asyncio.run(run_overlapping_queries())] == [0, 0, 3]
    assert engine.queries == ["h", "hel"]


@pytest.mark.parametrize("is_masked", [False, True])
def test_a_plain_prompt_session_queries_the_engine_unless_it_is_masked(engine, is_masked):
    with create_pipe_input() as pipe:
        session = PromptSession(
            completer=TermkbCompleter(engine),
            auto_suggest=TermkbAutoSuggest(engine),
            is_password=is_masked,
            input=pipe,
            output=DummyOutput(),
        )

        async def query_engine():
            completions = await collect_completions(session.completer, "he")
            ghost = await session.auto_suggest.get_suggestion_async(None, Document("he"))
            session.app.exit(result=(len(completions), ghost and ghost.text))

        result = session.prompt(pre_run=lambda: session.app.create_background_task(query_engine()))
    assert result == ((0, None) if is_masked else (3, "llo there"))


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ("\t", "hello "),
        ("\x1b[B", "hello "),
        ("\x1b[6~", "help "),
        ("\x1b3", "held "),
        ("\x1b[C", "hello there"),
        ("\x1bf", "hello "),
        ("\x1b[6~!", "help!"),
        ("\x1b[C\x1f", "he"),
    ],
)
def test_each_key_accepts_its_suggestion(driver, keys, line):
    assert driver.enter_line("he", driver.expect_suggestions("he"), keys + "\r") == line


def test_a_line_is_learned_with_its_keys_and_impressions(driver, engine):
    driver.enter_line("hx\x7fe", driver.expect_suggestions("he"), "\x1b[6~\r")
    [(line, options)] = engine.learned
    assert line == "help "
    assert [(key.action, key.added, key.erased, key.accept_target) for key in options["keys"]] == [
        ("type", "h", "", None),
        ("type", "x", "", None),
        ("erase", "", "x", None),
        ("type", "e", "", None),
        ("take", "lp ", "", "2"),
    ]
    assert ("he", ["hello ", "help ", "held ", "hello there"]) in options["shown"]


def test_down_navigates_the_history_after_up(driver):
    is_loaded = lambda: len(driver.session.default_buffer._working_lines) == 3  # noqa: E731
    steps = is_loaded, "\x1b[A\x1b[A", driver.expect_suggestions("docker compose up"), "\x1b[B\r"
    assert driver.enter_line(*steps) == "git status"


def test_ctrl_r_tolerates_a_typo(driver):
    is_loaded = lambda: len(driver.session.history.get_strings()) == 2  # noqa: E731
    assert driver.enter_line(is_loaded, "\x12cmopose\r") == "docker compose up"


def test_exact_matches_come_before_near_ones():
    lines = ["git stauts", "ls", "git status", "stat us x"]
    assert list(find_matching_lines("Status", lines)) == ["git status", "git stauts", "stat us x"]


@given(st.text("abc", min_size=1, max_size=6), st.text("abc", max_size=8))
def test_the_substring_distance_matches_rapidfuzz(query, text):
    parts = (text[i:j] for i in range(len(text) + 1) for j in range(i, len(text) + 1))
    assert compute_substring_distance(query, text) == min(
        OSA.distance(query, part) for part in parts
    )


@pytest.mark.parametrize("options", [{"is_password": True}, {"message": "API token: "}])
def test_a_password_prompt_is_neither_queried_nor_learned(driver, engine, options):
    assert driver.enter_line("he", driver.expect_text("he"), "\t\x1b[C\r", **options) == "he"
    assert not engine.queries and not engine.learned
    assert "he" not in driver.session.history.get_strings()


def test_a_hung_engine_delays_no_key(driver, engine):
    engine.unblocked.clear()
    steps = "a", lambda: engine.queries, "b", driver.expect_text("ab"), "c\r"
    assert driver.enter_line(*steps) == "abc"


def test_an_engine_error_is_reported_and_typing_continues(driver, engine):
    engine.suggest = lambda *_, **__: 1 / 0
    has_message = lambda: "division" in driver.session.controller.message  # noqa: E731
    assert driver.enter_line(has_message, "ok\r") == "ok"


@pytest.mark.parametrize("brackets", [("\x1b[200~", "\x1b[201~"), ("", "")])
def test_a_paste_is_intact_and_queried_once(driver, engine, brackets):
    text = "pasted\twords " * 385
    steps = (
        driver.expect_suggestions(""),
        text.join(brackets),
        driver.expect_suggestions(text),
        "\r",
    )
    assert driver.enter_line(*steps) == text
    assert engine.queries == ["", text]
    assert not (brackets[0] and engine.learned)


def test_the_forget_key_erases_the_source_line_of_the_ghost(driver, engine):
    forgotten = []
    engine.history = lambda _, containing: ["hello there", "hello there again"]
    engine.forget = lambda text, exact: forgotten.append((text, exact)) or 1
    controller = driver.session.controller
    assert (
        driver.enter_line(
            *("he", driver.expect_suggestions("he"), "\x1bg"),
            lambda: getattr(controller.suggestions.dialog, "line", None) == "hello there",
            *("y", lambda: controller.message == "forgot: hello there", "\r"),
        )
        == "he"
    )
    assert forgotten == [("hello there", True)]


def test_nothing_is_suggested_or_learned_while_paused(driver, engine):
    steps = driver.expect_suggestions(""), "\x1bzhe", driver.expect_text("he"), "\x1b[C\x1bz\r"
    assert driver.enter_line(*steps) == "he"
    assert engine.queries == [""] and not engine.learned
