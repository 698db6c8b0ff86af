from contextlib import ExitStack

import pytest
from emulated_terminal import TERMKB
from user_home import UserHome
from wrapper_support import DEFAULT_HISTORY, build_faulty_argv, seed_history


@pytest.fixture
def user(tmp_path):
    """A user whose most frequent history line is `LINE`."""
    user = UserHome(tmp_path / "user")
    seed_history(user, DEFAULT_HISTORY)
    return user


@pytest.fixture
def open_pane(user):
    """A factory that starts bash in a wrapper with `options`, `faults` and `variables`."""

    def start_wrapper(*options, faults=(), **variables):
        wrapper = build_faulty_argv(*faults) if faults else [TERMKB]
        terminal = user.open_terminal(*wrapper, *options, "bash", columns=100, **variables)
        return stack.enter_context(terminal)

    with ExitStack() as stack:
        yield start_wrapper
