"""`fault_injection.py FAULT,... ARG...` runs termkb with some components broken or disabled.

Each FAULT is the name of a function in this module, followed by its space-separated arguments.
The server is a fork, so it inherits the patches. Only wrappers with the same faults share it. Its
working directory is `/`, and its `os.environ` is that of the client that it is serving.
"""

import json
import os
import sys
import time
from unittest import mock

from termkb.cli import main


def patch_attribute(target, name, value):
    """Replace `target.name` for the rest of the process. Raise AttributeError if it is missing."""
    mock.patch.object(target, name, value).start()


def disable_guards():
    """Trust all typed input, regardless of the prompt, the terminal mode and the echo."""
    from termkb.history.privacy.privacy_filter import PrivacyFilter
    from termkb.wrapper.foreground_process import TerminalMode
    from termkb.wrapper.tracking.input_line import DetectedPrompt, InputLine
    from termkb.wrapper.tracking.line_tracker import LineTracker
    from termkb.wrapper.tracking.prompt_detector import PromptDetector

    def verify_echo(line, _):
        line.text = line._expected_text

    prompt = DetectedPrompt("", "", "known", "any", "shell", None, False)
    patch_attribute(PromptDetector, "detect_prompt", lambda *_: prompt)
    patch_attribute(PrivacyFilter, "find_rejection_reason", lambda *_: None)
    patch_attribute(TerminalMode, "is_password_mode", False)
    patch_attribute(LineTracker, "suppress_line", lambda *_: None)
    patch_attribute(LineTracker, "_expect_prompt", lambda *_: None)
    patch_attribute(InputLine, "verify_echo", verify_echo)
    patch_attribute(InputLine, "find_submitted_text", lambda line, _: line._expected_text)
    patch_attribute(InputLine, "is_verified_input", lambda *_: True)


def disable_edit_guards():
    """Make `--edit` edit and learn at every prompt."""
    from termkb.prompt_ui import session
    from termkb.wrapper.line_editor import printed_prompt
    from termkb.wrapper.line_editor.edit_privacy import EditPrivacy
    from termkb.wrapper.line_editor.input_wait import InputWaitDetector

    patch_attribute(InputWaitDetector, "is_awaiting_echoed_line", lambda *_, **__: True)
    patch_attribute(EditPrivacy, "is_private_prompt", lambda *_, **__: False)
    for module in (printed_prompt, session):
        patch_attribute(module, "is_secret_prompt", lambda _: False)


def disable_input_taint():
    from termkb.wrapper.tracking.input_taint import InputTaint

    patch_attribute(InputTaint, "add", lambda *_, **__: None)


def disable_continuation_detection():
    from termkb.wrapper.tracking.continuation_detector import ContinuationDetector

    patch_attribute(ContinuationDetector, "is_continuation", lambda *_, **__: False)


def disable_question_detection():
    from termkb.wrapper.tracking import prompt_detector

    for name in ("is_secret_prompt", "has_secret_label", "is_question", "is_ambiguous_prompt"):
        patch_attribute(prompt_detector, name, lambda *_: False)


def log_screen_text():
    """Append all screen text that the engine receives to `~/screen-text`."""
    from termkb.engine.engine import Engine

    def set_prompt_context(engine, context, original=Engine.set_prompt_context):
        _append_line("screen-text", context.screen_text)
        original(engine, context)

    _patch_engine("set_prompt_context", set_prompt_context)


def stub_engine():
    """Suggest the latest matching line and three fixed words, instead of the engine's ranking."""
    from termkb.suggestion import Suggestion

    def complete_from_history(engine, text):
        lines = (line for line in reversed(engine.history(100)) if line.startswith(text))
        return next(lines, text)[len(text) :]

    def suggest_fixed_words(_, text, *__, **___):
        return [Suggestion(len(text), word) for word in ("first ", "second ", "third-and-last ")]

    _patch_engine("continuation", complete_from_history)
    _patch_engine("suggest", suggest_fixed_words)
    _patch_engine("set_prompt_context", lambda *_: None)


def stub_descriptions():
    """Complete two options of `grep`, of which only `--include=` has a description."""
    from termkb.suggestion import Suggestion

    description = "Search only files whose base name matches GLOB"
    candidates = [
        Suggestion(0, "grep --include=", 0.9, description=description),
        Suggestion(0, "grep --count ", 0.05),
    ]

    def generate_candidates(_, text, __):
        matches = [candidate for candidate in candidates if candidate.text.startswith(text)]
        return matches if "--" in text else [Suggestion(len(text), "other ", 0.1)]

    _patch_engine("_generate_candidates", generate_candidates)


def log_shell_names():
    """Append the aliases, functions and variables of each prompt context to `~/names`."""

    def log_context(_, context):
        names = [context.aliases, context.function_names, context.variable_names]
        _append_line("names", json.dumps(names, default=sorted))

    stub_engine()
    _patch_engine("set_prompt_context", log_context)


def hide_procfs():
    """Make /proc unavailable."""
    from termkb.system import procfs

    patch_attribute(procfs, "PROC_ROOT", os.devnull)


def raise_in_engine():
    _patch_engine("continuation", lambda *_: 1 / 0)


def hang_engine_query():
    _patch_engine("continuation", lambda *_: time.sleep(600))
    _shorten_timeouts()


def hang_engine_startup():
    _patch_engine("open", lambda *_, **__: time.sleep(600))
    _shorten_timeouts()


def crash_engine():
    _patch_engine("continuation", lambda *_: os._exit(1))


def delay_response():
    """Block the query for the text `late` until `~/go` exists."""

    def return_text_length(_, text):
        while text == "late" and not os.path.exists(os.path.expanduser("~/go")):
            time.sleep(0.01)
        return f" is-for-{len(text)}"

    _patch_engine("continuation", return_text_length)


def delay_overlay():
    """Make the first read wait for the prompt, and create the overlay once `~/go` exists."""
    from termkb.wrapper import overlay_factory, relay

    def read_prompt(fd, original=relay._read_nonblocking):
        data = b""
        while not data.endswith(b"$ "):
            time.sleep(0.01)
            data += original(fd) or b""
        relay._read_nonblocking = original
        return data

    def create_overlay(*args, original=overlay_factory.create_overlay):
        while not os.path.exists(os.path.expanduser("~/go")):
            time.sleep(0.01)
        return original(*args)

    patch_attribute(relay, "_read_nonblocking", read_prompt)
    patch_attribute(overlay_factory, "create_overlay", create_overlay)


def log_queries():
    """Append the text of each query to `~/questions`."""
    from termkb.engine.engine import Engine

    def log_query(engine, text, original=Engine.continuation):
        _append_line("questions", text)
        return original(engine, text)

    _patch_engine("continuation", log_query)


def log_engine_modules():
    """Append the names of the modules that are loaded after each query to `~/modules`."""
    from termkb.engine.engine import Engine

    def log_modules(engine, original=Engine.notices):
        _append_line("modules", " ".join(sys.modules))
        return original(engine)

    _patch_engine("notices", log_modules)


def suggest_pane_variable():
    """Suggest `$PANE` as a query, its thread and its subprocess see it."""
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    def read_variable(*_):
        with ThreadPoolExecutor() as executor:
            thread_value = executor.submit(os.getenv, "PANE", "unset").result()
        output = subprocess.check_output(["sh", "-c", "echo ${PANE-unset}"], text=True)
        return f"{os.environ.get('PANE', 'unset')} {thread_value} {output.strip()}"

    _patch_engine("continuation", read_variable)


def load_in_stages(last_stage):
    """Leave a load pending twice. Each third query returns `last_stage`, or raises."""
    from concurrent.futures import Future

    from termkb.frontend.suggestion_set import SuggestionSet

    call_count = 0

    def run_stage(*_):
        nonlocal call_count
        call_count += 1
        if call_count % 3:
            future = Future()
            future.set_result(None)
            return SuggestionSet(), future
        if last_stage == "raise":
            raise ValueError("the repeated query failed")
        return SuggestionSet("", last_stage), None

    _patch_engine("at_once", run_stage)


def shorten_server_timeouts():
    from termkb.server import server

    patch_attribute(server, "_IDLE_TIMEOUT_SECONDS", 0.2)
    patch_attribute(server, "_ORPHAN_TIMEOUT_SECONDS", 0.2)


def use_socket_directory(path):
    from termkb.server import address

    patch_attribute(address, "get_socket_directory", lambda: path)


def stub_completer():
    """Make `TermkbCompleter.offers` return a fixed ghost."""
    from termkb import TermkbCompleter
    from termkb.frontend.suggestion_set import SuggestionSet

    patch_attribute(TermkbCompleter, "offers", lambda _, text, *__: SuggestionSet(text, "stubbed"))


def raise_in_overlay():
    """Raise an exception in the overlay when `!` is typed."""
    from termkb.wrapper.tracking.input_line import InputLine

    def record_edit(line, edit, original=InputLine.record_edit):
        assert "!" not in edit.added
        original(line, edit)

    patch_attribute(InputLine, "record_edit", record_edit)


def extend_refinement_window():
    """Allow a refined response to replace the displayed suggestions for 60 seconds."""
    from termkb.frontend import refinement

    patch_attribute(refinement, "REFINEMENT_WINDOW_SECONDS", 60)


def fail_openpty():
    patch_attribute(os, "openpty", mock.Mock(side_effect=OSError("out of pty devices")))


def fail_thread_start():
    import _thread

    error = RuntimeError("can't start new thread")
    patch_attribute(_thread, "start_new_thread", mock.Mock(side_effect=error))


def block_import(module_name):
    sys.modules[module_name] = None


def _patch_engine(name, method):
    from termkb.engine.engine import Engine

    patch_attribute(Engine, name, method)


def _append_line(filename, line):
    with open(os.path.expanduser(f"~/{filename}"), "a") as file:
        print(line, file=file)


def _shorten_timeouts():
    from termkb.server import client
    from termkb.wrapper.overlay import controller

    patch_attribute(controller, "RESPONSE_TIMEOUT_SECONDS", 0.5)
    patch_attribute(client, "_SHUTDOWN_TIMEOUT_SECONDS", 0.5)


def _add_to_server_identity(value):
    from termkb.server import address

    iter_identity = address._iter_identity
    patch_attribute(address, "_iter_identity", lambda: (*iter_identity(), value))


if __name__ == "__main__":
    _add_to_server_identity(sys.argv[1])
    for fault in sys.argv[1].split(","):
        name, *arguments = fault.split()
        globals()[name](*arguments)
    sys.exit(main(sys.argv[2:]))
