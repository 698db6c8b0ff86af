"""Reads what a commit message is about: the changed files and lines, and the earlier subjects."""

import os
import re
from itertools import islice
from typing import NamedTuple

from termkb.completion.providers.git_runner import find_work_tree, run_git

_MAX_PATH_COUNT = 200
_MAX_SUBJECT_COUNT = 300
_MAX_LINE_COUNT = 1500
_MAX_LINE_COUNT_PER_FILE = 150
_MAX_LINE_LENGTH = 200
#: The lines of these files are secret or generated.
_UNREAD_FILE_PATTERN = (
    r"(?i)(?:\.env(?:rc|\.\w+)?|rc|credentials|secrets?(?:\.\w+)?|\.(?:pem|key|tfvars|tfstate)"
    r"""|[.-]lock(?:\.\w+)?|\.(?:sum|svg|min\.js))"?$"""
)


class CommitChanges(NamedTuple):
    """The next commit of a repository. Its text is not filtered for secrets."""

    #: Relative to the root of the work tree.
    paths: list[str]
    #: For each file, its added and removed lines and the headings of their hunks.
    lines_by_file: list[list[str]]
    #: The newest first.
    subjects: list[str]


def load_commit_changes(cwd: str) -> CommitChanges | None:
    """Return the staged changes around `cwd`, or else all changes; None outside a repository."""
    if (root := find_work_tree(cwd)) is None:
        return None
    log_options = ("--no-merges", f"--max-count={_MAX_SUBJECT_COUNT}", "--format=%x00%s")
    log = (run_git(root, "rev-list", *log_options, "HEAD", "--") or b"").decode(errors="replace")
    subjects = re.findall(r"\0(.+)", log)
    comparison = ["--cached", "HEAD", "--"]
    paths = _list_paths(root, "diff-index", "-z", "--name-only", *comparison)
    if paths is None:  # there is no commit yet
        return CommitChanges(_list_paths(root, "ls-files", "-z") or [], [], subjects)
    if not paths:  # `git commit -a`, or `git add` is earlier on the same line
        comparison.remove("--cached")
        # Unlike `diff-index`, `status` omits a file of which only the timestamp has changed.
        records = _list_paths(root, "status", "-z", "--no-renames") or []
        paths = [record[3:] for record in records]
    patch = run_git(root, "diff-index", "--patch", "--unified=0", *comparison)
    return CommitChanges(paths, _parse_patch(patch or b""), subjects)


def _list_paths(root: str, *arguments: str) -> list[str] | None:
    if (output := run_git(root, *arguments)) is None:
        return None
    records = islice(re.finditer(rb"[^\0]+", output), _MAX_PATH_COUNT)
    return [os.fsdecode(record[0]) for record in records]


def _parse_patch(patch: bytes) -> list[list[str]]:
    """Return the first changed lines of each file, without their markers."""
    lines_by_file: list[list[str]] = []
    line_count = 0
    for section in patch.split(b"\ndiff --git ", _MAX_PATH_COUNT):
        header, _, hunks = section.partition(b"\n@@")
        if re.search(_UNREAD_FILE_PATTERN, os.fsdecode(header.partition(b"\n")[0])):
            continue
        rows = (b"@@" + hunks).split(b"\n", _MAX_LINE_COUNT_PER_FILE)[:_MAX_LINE_COUNT_PER_FILE]
        texts = (row[:_MAX_LINE_LENGTH].decode(errors="replace") for row in rows)
        matches = (re.match(r"(?:[+-]|@@[^@]*@@)(.*)", text) for text in texts)
        lines_by_file.append([match[1] for match in matches if match])
        if (line_count := line_count + len(rows)) > _MAX_LINE_COUNT:
            break
    return lines_by_file
