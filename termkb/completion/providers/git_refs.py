"""Git's branches, tags and revision expressions."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import CachedProvider
from termkb.completion.providers.git_repository import (
    get_git_directory,
    is_in_repository,
    iter_git_records,
    list_remotes,
    read_git_config,
)
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_rank_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

_MAX_REF_COUNT = 20_000
_REF_ARGUMENTS = (
    *("for-each-ref", f"--count={_MAX_REF_COUNT}", "--sort=-creatordate"),
    "--format=%(HEAD)%(refname) %(symref)",
)
_REFLOG_ARGUMENTS = ("log", "--format=%gs", "--max-count=200", "--ignore-missing", "HEAD", "--")
#: By subcommand, the factor of the current branch's weight.
_CURRENT_BRANCH_FACTORS = {
    **dict.fromkeys(("switch", "checkout", "merge", "rebase", "cherry-pick"), HIDDEN),
    **dict.fromkeys(("push", "pull"), 1000.0),
}
_REFSPEC_COMMANDS = ("push", "pull", "fetch")
#: The weight of each kind of ref as a commit, relative to a local branch.
_COMMIT_FACTORS = {
    ArgumentType.GIT_REMOTE_BRANCH: 0.3,
    ArgumentType.GIT_TAG: 0.3,
    ArgumentType.GIT_BRANCH: 1.0,
}
_HEAD_WEIGHT = 0.2
_RANGE_HEAD = re.compile(r".*\.\.|\^")
_REVISION_SUFFIX = re.compile(r"[~^:]|@\{")
#: A hash, the output of `git describe`, or a pseudo-ref such as `FETCH_HEAD`.
_UNLISTED_REVISION = re.compile(r"(?:.*-g)?[0-9a-fA-F]{4,64}|[A-Z_]+_HEAD|AUTO_MERGE")


class GitRefs(NamedTuple):
    tables: Mapping[ArgumentType, NameTable]
    #: The branches of each remote, without its name.
    tables_by_remote: Mapping[str, NameTable]
    #: Empty if HEAD is detached or unborn.
    current_branch: str


class GitRefProvider(CachedProvider[str, GitRefs]):
    argument_types = (
        ArgumentType.GIT_BRANCH,
        ArgumentType.GIT_REMOTE_BRANCH,
        ArgumentType.GIT_UPSTREAM_BRANCH,
        ArgumentType.GIT_TAG,
        ArgumentType.GIT_COMMIT,
    )

    def get_key(self, context: CompletionContext) -> str | None:
        return get_git_directory(self.environment.cwd, context)

    def load_value(self, key: str, reader: SourceReader) -> GitRefs:
        collector = _RefCollector(reader)
        if is_in_repository(key, reader):
            collector.read_repository(key)
        return GitRefs(
            {kind: NameTable(collector.weights[kind]) for kind in self.argument_types},
            {remote: NameTable(names) for remote, names in collector.weights_by_remote.items()},
            collector.current_branch,
        )

    def get_table(self, value: GitRefs, request: Request) -> NameTable:
        table, operands = value.tables[request.argument_type], request.context.operands
        if request.argument_type == ArgumentType.GIT_UPSTREAM_BRANCH and operands:
            return value.tables_by_remote.get(operands[0], table)
        return table

    def get_name_start(self, request: Request) -> int:
        if _get_subcommand(request) in _REFSPEC_COMMANDS:
            return request.text.find(":") + 1 or int(request.text.startswith("+"))
        if request.argument_type == ArgumentType.GIT_COMMIT:
            return match.end() if (match := _RANGE_HEAD.match(request.text)) else 0
        return 0

    def get_weight_factors(self, value: GitRefs, request: Request) -> Mapping[str, float]:
        factor = _CURRENT_BRANCH_FACTORS.get(_get_subcommand(request))
        if factor is None or request.text.count(".."):
            return {}
        return {value.current_branch: factor}

    def check_value(self, request: Request) -> bool | None:
        if request.argument_type != ArgumentType.GIT_COMMIT or ".." not in request.text:
            return super().check_value(request)
        check_revision = super().check_value
        revisions = request.text.replace("...", "..").split("..", 1)
        results = [check_revision(request._replace(text=text or "HEAD")) for text in revisions]
        return False if False in results else all(results) or None

    def check_unlisted_value(self, value: GitRefs, request: Request) -> bool | None:
        text = request.text
        if text == "-" or text.startswith(("@{", ":", "refs/", "heads/", "tags/", "remotes/")):
            return None
        if _get_subcommand(request) in _REFSPEC_COMMANDS:
            if ":" in text or "*" in text:
                return None
            if text in ("HEAD", "@"):
                return True
            if _get_subcommand(request) != "push":  # the remote may have a new branch
                return None
        if request.argument_type != ArgumentType.GIT_COMMIT:
            return False
        name = _REVISION_SUFFIX.split(text[self.get_name_start(request) :], maxsplit=1)[0]
        is_listed = value.tables[ArgumentType.GIT_COMMIT].check_name(name)
        return None if not is_listed and _UNLISTED_REVISION.fullmatch(name) else is_listed


class _RefCollector:
    """Weights each ref by the recency of its commit and of its last checkout."""

    def __init__(self, reader: SourceReader) -> None:
        self.weights = defaultdict[ArgumentType, dict[str, float]](dict)
        self.weights_by_remote: dict[str, dict[str, float]] = {}
        self.current_branch = ""
        self._reader = reader

    def read_repository(self, directory: str) -> None:
        remotes = list_remotes(read_git_config(directory, self._reader))
        self.weights_by_remote = {remote: {} for remote in sorted(remotes, key=len, reverse=True)}
        commits = self.weights[ArgumentType.GIT_COMMIT]
        commits |= {"HEAD": _HEAD_WEIGHT, "@": HIDDEN}
        for index, record in enumerate(iter_git_records(directory, self._reader, *_REF_ARGUMENTS)):
            self._add_ref(record)
            if index + 1 == _MAX_REF_COUNT:
                self._reader.mark_incomplete()
        branches = self.weights[ArgumentType.GIT_BRANCH]
        checkouts = filter(branches.__contains__, self._read_checkouts(directory))
        for rank, name in enumerate(checkouts):
            branches[name] += 3 * get_rank_weight(rank)
        for kind, factor in _COMMIT_FACTORS.items():
            for name, weight in self._reader.iter_items(self.weights[kind].items()):
                commits[name] = factor * weight

    def _read_checkouts(self, directory: str) -> dict[str, None]:
        """Return the revisions that HEAD has left, most recent first."""
        return dict.fromkeys(
            subject.removeprefix("checkout: moving from ").partition(" ")[0]
            for subject in iter_git_records(directory, self._reader, *_REFLOG_ARGUMENTS)
            if subject.startswith("checkout: moving from ")
        )

    def _add_ref(self, record: str) -> None:
        full_name, _, symbolic_target = record[1:].partition(" ")
        namespace, _, name = full_name.removeprefix("refs/").partition("/")
        if namespace == "heads":
            self._add_name(ArgumentType.GIT_BRANCH, name)
            if record[0] == "*":
                self.current_branch = name
        elif namespace == "tags":
            self._add_name(ArgumentType.GIT_TAG, name)
        elif namespace != "remotes":
            self.weights[ArgumentType.GIT_COMMIT][full_name.removeprefix("refs/")] = HIDDEN
        elif symbolic_target:
            self.weights[ArgumentType.GIT_REMOTE_BRANCH][name] = HIDDEN
            self.weights[ArgumentType.GIT_COMMIT][name.removesuffix("/HEAD")] = HIDDEN
        else:
            self._add_remote_branch(name)

    def _add_remote_branch(self, name: str) -> None:
        weight = self._add_name(ArgumentType.GIT_REMOTE_BRANCH, name)
        for remote, weights in self.weights_by_remote.items():
            if (branch := name.removeprefix(f"{remote}/")) != name:
                weights[branch] = weight
                self._add_name(ArgumentType.GIT_UPSTREAM_BRANCH, branch)
                break

    def _add_name(self, kind: ArgumentType, name: str) -> float:
        return self.weights[kind].setdefault(name, get_rank_weight(len(self.weights[kind])))


def _get_subcommand(request: Request) -> str:
    return "".join(request.context.command[1:2])
