"""Runs a Python program only until it has parsed its command-line arguments.

Usage: python dry_run.py SCRIPT ARG... | python dry_run.py -m MODULE ARG...
"""

import argparse
import optparse
import os
import runpy
import sys
from contextlib import ExitStack, contextmanager
from unittest.mock import MagicMock, patch

#: Dependencies of the project's scripts that the test environment lacks.
_MOCKED_MODULES = ("matplotlib", "matplotlib.pyplot", "scipy", "scipy.optimize", "wordfreq")
_PARSE_METHODS = [
    (argparse.ArgumentParser, "parse_args"),
    (argparse.ArgumentParser, "parse_intermixed_args"),
    (optparse.OptionParser, "parse_args"),
]


class ArgumentsParsed(BaseException):
    """Unwinds the program once its arguments are accepted."""


@contextmanager
def stop_after_parsing():
    """Abort the body once it has parsed arguments, and fail if it parses none.

    Yields a list, to which the parser is appended.
    """
    parsers = []

    def wrap_parse_method(parse_method):
        def parse_and_stop(parser, *args, **kwargs):
            parsers.append(parser)
            parse_method(parser, *args, **kwargs)
            raise ArgumentsParsed

        return parse_and_stop

    with ExitStack() as stack:
        for parser_class, method_name in _PARSE_METHODS:
            wrapper = wrap_parse_method(getattr(parser_class, method_name))
            stack.enter_context(patch.object(parser_class, method_name, wrapper))
        try:
            yield parsers
        except ArgumentsParsed:
            return
    raise AssertionError("no arguments were parsed")


if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(_MOCKED_MODULES, MagicMock()))
    with stop_after_parsing():
        if sys.argv[1] == "-m":
            del sys.argv[:2]
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            del sys.argv[0]
            sys.path[0] = os.path.dirname(sys.argv[0])
            runpy.run_path(sys.argv[0], run_name="__main__")
