from contextlib import ExitStack

import pytest
from executables import require_executable
from tmux import TerminalPair
from user_home import UserHome
from wrapper_support import DEFAULT_HISTORY, STUB_ENGINE_ARGV, seed_history


@pytest.fixture
def start_pair(tmp_path):
    """A factory that starts a program bare and wrapped. `knows` seeds the wrapper's history."""

    def start_programs(
        program="bash",
        *args,
        prompt="me$ ",
        knows=DEFAULT_HISTORY,
        profile="shell",
        rc=(),
        files=None,
        options=(),
        termkb=STUB_ENGINE_ARGV,
        **keywords,
    ):
        def prepare_home(user, is_wrapped):
            if rc:
                user.configure_shell(program, *rc)
            for name, text in (files or {}).items():
                user.write_file(name, text)
            if is_wrapped:
                seed_history(user, knows, profile)

        argv, wrapper = (require_executable(program), *args), (*termkb, *options)
        pair = TerminalPair(
            tmp_path, argv, prompt, prepare=prepare_home, wrapper=wrapper, **keywords
        )
        stack.enter_context(pair).expect_screen(cursor=prompt)
        return pair

    with ExitStack() as stack:
        yield start_programs


@pytest.fixture
def seeded_user(tmp_path):
    """A user whose most frequent history line is `LINE`."""
    user = UserHome(tmp_path / "seeded_user")
    seed_history(user, DEFAULT_HISTORY)
    return user
