"""A REPL with suggestions, history and learning. Ctrl-D exits."""

from contextlib import suppress

from termkb import TermkbSession

session = TermkbSession("say> ", engine="prose")
with suppress(EOFError, KeyboardInterrupt):
    while True:
        print(session.prompt().upper())
