"""The neural model's suggestions replace the displayed ones only before the user can read them."""

import os
import signal
import threading

import pytest
from emulated_terminal import TERMKB
from toy_model import find_model_process_ids
from user_home import (
    UserHome,
    get_text_after_cursor,
    get_text_before_cursor,
    type_keys,
    wait_for_empty_prompt,
)
from wrapper_support import build_faulty_argv, seed_history

from termkb import Engine
from termkb.config.settings import Config
from termkb.frontend import refinement
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.prompt_ui import thread_transport
from termkb.prompt_ui.engine_thread import EngineThread

SSH_ENVIRONMENT = {"SSH_CONNECTION": "127.0.0.1 50000 127.0.0.1 22"}


@pytest.fixture(autouse=True)
def local_environment(monkeypatch):
    for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("window_seconds", "environment", "is_replaced"),
    [(60, {}, True), (0.001, {}, False), (60, SSH_ENVIRONMENT, False)],
)
def test_an_editor_shows_a_refinement_immediately_or_at_the_next_key(
    toy_model_directory, monkeypatch, window_seconds, environment, is_replaced
):
    monkeypatch.setattr(refinement, "REFINEMENT_WINDOW_SECONDS", window_seconds)
    monkeypatch.setattr(thread_transport, "_SAME_FRAME_TIMEOUT_SECONDS", 30)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with Engine.open(neural=toy_model_directory) as engine:
        engine.suggest("Load")
        [model_pid] = find_model_process_ids(os.getpid())
        redraw_event = threading.Event()
        engine_thread = EngineThread(engine, Config())
        transport = thread_transport.ThreadTransport(engine_thread, redraw_event.set)
        query = SuggestionQuery("Meet my ", "both")
        os.kill(model_pid, signal.SIGSTOP)
        first = transport.poll_suggestions(query)
        assert all(first.slots) and "zorblax" not in str(first)
        os.kill(model_pid, signal.SIGCONT)
        engine.suggest(query.text)  # returns once the neural model has responded
        assert not is_replaced or redraw_event.wait(30)
        transport.poll_suggestions(query)
        engine_thread.submit_job(lambda _: None).result()
        second = transport.poll_suggestions(query)
        assert second.ghost.startswith("zorblax") if is_replaced else second == first
        next_query = query._replace(text="Meet my z")
        assert transport.poll_suggestions(next_query).ghost.startswith("orblax")
        engine_thread.close()


@pytest.fixture
def prose_user(tmp_path, toy_model_directory):
    user = UserHome(tmp_path / "prose_user")
    user.env["XDG_CACHE_HOME"] = os.environ["XDG_CACHE_HOME"]
    seed_history(user, [], "prose")
    return user


@pytest.mark.parametrize("command", [["--profile", "prose", "bash"], ["write"]])
def test_refined_suggestions_appear_without_a_further_key(prose_user, toy_model_directory, command):
    name = command[:1] if command == ["write"] else []
    argv = [*name, "--neural-model", toy_model_directory, *command[len(name) :]]
    with prose_user.open_terminal(
        *build_faulty_argv("extend_refinement_window"), *argv
    ) as terminal:
        terminal.wait_for("↓")
        terminal.send("Meet my ")
        terminal.wait_for(lambda: get_text_before_cursor(terminal).endswith("my "))
        terminal.wait_for(lambda: get_text_after_cursor(terminal).startswith("zorblax sings"))


def test_a_missing_model_leaves_a_working_shell_and_one_notice(prose_user):
    with prose_user.open_terminal(
        TERMKB, "--neural-model", "./gone", "--profile", "prose", "bash"
    ) as shell:
        wait_for_empty_prompt(shell)
        type_keys(shell, "Thank y")
        shell.wait_for(lambda: get_text_after_cursor(shell).startswith("ou"))
        assert shell.output.count(b"neural model off") == 1


def test_a_model_that_only_the_config_enables_is_downloaded_in_the_background(
    prose_user, unresponsive_hub
):
    prose_user.write_file("termkb/config.toml", "neural = true")
    hub_variables = {name: os.environ[name] for name in ("HF_ENDPOINT", "HF_HOME")}
    with prose_user.open_terminal(TERMKB, "--profile", "prose", "bash", **hub_variables) as shell:
        wait_for_empty_prompt(shell)
        type_keys(shell, "Thank y")
        shell.wait_for(lambda: get_text_after_cursor(shell).startswith("ou"))
        assert b"neural" not in shell.output
        unresponsive_hub.accept()[0].close()
