"""Everything that the manual refers to exists: pages, files, options, settings and names."""

import argparse
import re
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

import dry_run
from doc_pages import (
    DOC_PAGES,
    REPOSITORY_ROOT,
    extract_anchors,
    extract_code_spans,
    extract_link_targets,
    parametrize_pages,
)

from termkb.cli import COMMANDS, main
from termkb.config.settings import load_config

OPTION = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
TABLES = ("", "[keys]", "[colours]", "[privacy]")
#: Code that only looks like a setting or a name of termkb's.
FOREIGN = ('token = "x"', 'x = "hunter2"', "merge_completers", "max_leng")


@cache
def collect_options(command):
    with suppress(SystemExit), dry_run.stop_after_parsing() as parsers:
        main([command, "--help"])
    for parser in parsers:
        nested = (item for item in parser._actions if isinstance(item, argparse._SubParsersAction))
        parsers += [sub for action in nested for sub in action.choices.values()]
    return {option for parser in parsers for option in parser._option_string_actions}


@cache
def read_source_text():
    directories = (REPOSITORY_ROOT / name for name in ("termkb", "scripts", "model"))
    files = (path for directory in directories for path in directory.rglob("*") if path.is_file())
    skipped = (".pyc", ".sqlite", ".md")
    return "\n".join(path.read_text("utf-8") for path in files if path.suffix not in skipped)


@parametrize_pages
def test_links_and_anchors_resolve(page):
    for link in map(urlsplit, extract_link_targets(page)):
        if not link.scheme:
            target = page.parent / link.path if link.path else page
            assert target.exists(), link.path
            assert not link.fragment or link.fragment in extract_anchors(target), link.geturl()


def test_the_readme_leads_to_every_page():
    assert {
        REPOSITORY_ROOT / urlsplit(link).path for link in extract_link_targets(DOC_PAGES[0])
    } >= set(DOC_PAGES[1:])


@parametrize_pages
def test_options_exist(page):
    anywhere = set().union(*map(collect_options, COMMANDS))
    for span in extract_code_spans(page):
        first, second, *_ = [*span.split(), "", ""]
        named = set(OPTION.findall(span))
        if first == "termkb":
            command = second if second in COMMANDS else "run"
            assert named <= collect_options(command) | {"--version"}, span
        elif first.startswith("scripts/") and named:
            script = REPOSITORY_ROOT / first
            code = (script / "__main__.py" if script.is_dir() else script).read_text()
            assert all(f'"{option}"' in code for option in named), span
        elif first.startswith("--"):
            # It may be a script's, or one that termkb gives a shell or looks for in a line.
            assert all(re.search(rf"{item}\b", read_source_text()) for item in named - anywhere), (
                span
            )


@parametrize_pages
def test_settings_exist(page, tmp_path):
    def is_accepted(text):
        (tmp_path / "config.toml").write_text(text)
        return not load_config(tmp_path / "config.toml").error_message

    for span in extract_code_spans(page):
        if re.fullmatch(r'[a-z_]+ = (\w+|".*"|\[.*\])', span) and span not in FOREIGN:
            assert any(is_accepted(f"{table}\n{span}") for table in TABLES), span
        elif re.fullmatch(r"\[[a-z]+s\]|\[privacy\]", span):
            assert span in (REPOSITORY_ROOT / "docs" / "configuration.md").read_text().split(), span


@parametrize_pages
def test_files_and_names_exist(page):
    for span in extract_code_spans(page):
        name = span.partition(" ")[0]
        if re.fullmatch(r"(termkb|scripts|tests|model|\.ci)/[\w./*-]*|[\w/]+\.(py|json)", name):
            pattern = name.rstrip("/")
            directories = (REPOSITORY_ROOT / item for item in ("termkb", "scripts", "model"))
            matches = [
                *REPOSITORY_ROOT.glob(pattern),
                *(item for directory in directories for item in directory.rglob(pattern)),
            ]
            assert matches or f'"{name}"' in read_source_text(), span
        elif re.fullmatch(r"[a-z]+(_[a-z]+)+|TERMKB_\w+|Termkb\w+", span):
            is_known = span in read_source_text() or span in FOREIGN
            assert is_known, span
