"""The IPython and ptpython plug-ins. The host keeps its completions, its menus and Tab."""

from functools import cache
from typing import Any

from prompt_toolkit.application import Application

from termkb.config.settings import load_config_and_warn
from termkb.prompt_ui.engine_thread import EngineThread
from termkb.prompt_ui.prompt_controller import PromptController


def load_ipython_extension(shell: Any) -> None:
    """Enable suggestions in `shell`. IPython calls this for `%load_ext termkb`."""
    session = getattr(shell, "pt_app", None)
    if session is None:
        print("termkb: this IPython has no terminal prompt")
        return
    _get_controller(session.app).is_enabled = True
    session.auto_suggest = None  # IPython's ghost text would appear next to termkb's


def unload_ipython_extension(shell: Any) -> None:
    """Disable suggestions in `shell`. IPython calls this for `%unload_ext termkb`."""
    session = getattr(shell, "pt_app", None)
    if session is not None:
        _get_controller(session.app).is_enabled = False
        session.auto_suggest = shell.auto_suggest


def configure_ptpython(repl: Any) -> None:
    """Enable suggestions in `repl`.

    Call this from `configure(repl)` in ptpython's config.py, or pass it to `embed`.
    """
    controller = _get_controller(repl.app)
    controller.is_strip_row_occupied = lambda: bool(repl.show_signature and repl.signatures)
    repl.enable_auto_suggest = False


@cache
def _get_controller(app: Application[Any]) -> PromptController:
    """Return the controller of `app`, which the first call creates."""
    config = load_config_and_warn()
    return PromptController(app, EngineThread("python", config), config, bind_tab=False)
