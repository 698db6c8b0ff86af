"""Learns a scripted session through `Engine.learn`, with keys and shown suggestions.

Usage: record_session.py DIRECTORY, the `cwd` of the shell lines, in which `notes.txt` is created.
The session depends on no ranking, except that `git status` is suggested once it is learned.
"""

import sys
import typing
from pathlib import Path

from termkb import Engine


def get_key_class():
    """Return the type of the items of `keys`, which `termkb` does not export."""
    annotations = typing.get_type_hints(Engine.learn)
    return typing.get_args(annotations["keys"])[0]


def build_keys(*steps):
    """Return keys 100 ms apart. A string is typed; a tuple is (action, added, erased, slot)."""
    key_class = get_key_class()
    events = []
    for step in steps:
        events += [("type", character) for character in step] if isinstance(step, str) else [step]
    return [key_class(100 * index, *event) for index, event in enumerate(events)]


def build_backspaces(text):
    return [("erase", "", character) for character in reversed(text)]


def record_shell_lines(engine, directory):
    engine.learn("git status", cwd=directory, exit_code=0, keys=build_keys("git status"))
    # The queries tell the engine the source of each suggestion.
    assert engine.continuation("git st").startswith("atus")
    engine.learn(
        "git status",
        cwd=directory,
        exit_code=0,
        keys=build_keys("go", *build_backspaces("o"), "it st", ("take", "atus", "", "ghost")),
        shown=[("go", ["gofmt "]), ("git st", ["", "", "", "git status"])],
    )
    assert engine.continuation("git st").startswith("atus")
    engine.learn(
        "git stash",
        exit_code=1,
        keys=build_keys("git st", ("take", "atus", "", "1"), ("undo", "", "atus"), "ash"),
        shown=[("git st", ["git status", "git stash ", "git stzzz "])],
    )
    engine.learn(
        "cat notes.txt",
        cwd=directory,
        exit_code=0,
        keys=build_keys("mistake", *build_backspaces("mistake"), "cat no", ("other",)),
    )
    engine.learn('echo "smörgås\\n" 日本', exit_code=130)
    engine.learn("for name in a b; do\n\techo $name\ndone", exit_code=0)
    assert not engine.learn("export API_TOKEN=walnut42", exit_code=0)


def main(directory):
    Path(directory, "notes.txt").touch()
    with Engine.open("shell") as engine, Engine.open("prose") as prose_engine:
        record_shell_lines(engine, directory)
        prose_engine.learn(
            "the pears are ripe",
            keys=build_keys(
                "teh",
                ("take", "the ", "teh", "2"),
                "p",
                ("take", "ears ", "", "word"),
                "are r",
                ("take", "ipe", "", "3"),
            ),
            shown=[
                ("teh", ["", "the "]),
                ("the p", ["", "", "", "the pears are"]),
                ("the pears are r", ["", "", "the pears are ripe "]),
            ],
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
