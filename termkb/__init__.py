"""A phone keyboard's predictive text, for the terminal."""

# The imports are lazy so that the wrapper starts its child before numpy or prompt_toolkit loads.
lazy from termkb.engine.engine import Engine
lazy from termkb.errors import TermkbError
lazy from termkb.prompt_ui.completer import TermkbAutoSuggest, TermkbCompleter
lazy from termkb.prompt_ui.plugins import (
    configure_ptpython,
    load_ipython_extension,
    unload_ipython_extension,
)
lazy from termkb.prompt_ui.session import TermkbSession
lazy from termkb.suggestion import Suggestion

__all__ = [
    "Engine",
    "Suggestion",
    "TermkbAutoSuggest",
    "TermkbCompleter",
    "TermkbError",
    "TermkbSession",
    "configure_ptpython",
    "load_ipython_extension",
    "unload_ipython_extension",
]
