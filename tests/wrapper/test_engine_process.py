"""The wrapper's engine process uses `TermkbCompleter`, and imports little of prompt_toolkit."""

from user_home import get_text_after_cursor
from wrapper_support import LINE, build_faulty_argv


def test_the_wrapper_displays_the_suggestions_of_the_completer(seeded_user):
    with seeded_user.open_terminal(*build_faulty_argv("stub_completer"), "bash") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == "stubbed")


def test_the_engine_process_imports_only_the_base_classes_of_prompt_toolkit(seeded_user):
    with seeded_user.open_terminal(*build_faulty_argv("log_engine_modules"), "bash") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
    module_names = set((seeded_user.home / "modules").read_text().split())
    assert "prompt_toolkit.completion.base" in module_names
    assert not module_names & {"prompt_toolkit.application", "prompt_toolkit.document"}
