"""The path provider, on real directories and repositories."""

import os
import subprocess
import threading
import time
from pathlib import Path

import pytest

from termkb.completion.command_spec import ArgumentSpec, ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers import throttle
from termkb.completion.providers.paths import existence_cache, project_index
from termkb.completion.providers.paths.path_provider import PathProvider
from termkb.completion.providers.provider import Request
from termkb.history.profile_history import HistoryLine

FILES = (
    *("src/api/handlers.py", "src/api/models.py", "src/main.py", "docs/guide.md", "notes.txt"),
    *("My Reports/q1.csv", ".github/release.yml", ".env", "-rf", "+x", "dist.tar.gz", "log.gz"),
)


def run_git(directory, *arguments):
    options = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    options += ["-c", "protocol.file.allow=always"]
    subprocess.run(["git", *options, *arguments], cwd=directory, check=True, capture_output=True)


def create_files(directory, *names):
    for name in names:
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("old\n")
        os.utime(path, (1e9, 1e9))


def create_repository(directory, *names):
    create_files(directory, *names)
    for arguments in (["init"], ["add", "--all"], ["commit", "-m", "Start"]):
        run_git(directory, *arguments)
    return directory


def create_request(text, argument_type="path", command="cat", extensions=(), operands=()):
    argument = ArgumentSpec((ArgumentType(argument_type),), extensions=extensions)
    context = CompletionContext(tuple(command.split()), None, argument, operands=operands)
    return Request(ArgumentType(argument_type), text, argument, context)


class Prompt:
    """Repeats each query until it starts no background load."""

    def __init__(self, cwd, history=()):
        self.provider = PathProvider()
        self._other_threads = set(threading.enumerate())
        self.start(cwd, history)

    def start(self, cwd, history=()):
        self.provider.start_prompt(ShellEnvironment(str(cwd)), history)
        self._join_loads()

    def get_completions(self, *arguments, **options):
        request = create_request(*arguments, **options)
        return self._run_query(lambda: self.provider.get_completions(request, 50))

    def get_values(self, *arguments, **options):
        return [completion.value for completion in self.get_completions(*arguments, **options)]

    def check_value(self, *arguments, **options):
        request = create_request(*arguments, **options)
        return self._run_query(lambda: self.provider.check_value(request))

    def _run_query(self, query):
        for _ in range(5):  # one listing for each corrected directory
            query()
            self._join_loads()
        return query()

    def _join_loads(self):
        for thread in set(threading.enumerate()) - self._other_threads:
            thread.join(30)


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    create_files(tmp_path / "home", "work/todo.txt")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def disable_time_limits(monkeypatch):
    """Make the results independent of the machine's load."""
    monkeypatch.setattr(throttle, "BACKOFF_FACTOR", 0)
    monkeypatch.setattr(existence_cache, "_MAX_BUDGET_SECONDS", 0.2)


@pytest.fixture
def project(tmp_path):
    return create_repository(tmp_path / "project", *FILES)


@pytest.mark.parametrize("is_repository", [True, False])
def test_the_first_completion(tmp_path, is_repository):
    (create_repository if is_repository else create_files)(tmp_path / "project", *FILES)
    prompt = Prompt(tmp_path / "project")
    expected = {
        "hand": "src/api/handlers.py",
        "HAND": "src/api/handlers.py",
        "hnad": "src/api/handlers.py",
        "jand": "src/api/handlers.py",
        "src/api/hnad": "src/api/handlers.py",
        "SRC/aip/mo": "src/api/models.py",
        "./no": "./notes.txt",
        "my": "My Reports/",
        ".e": ".env",
        "-r": "./-rf",
        "+": "./+x",
        "..": "../",
        "../proj": "../project/",
        "~/work/": "~/work/todo.txt",
        f"{tmp_path}/ho": f"{tmp_path}/home/",
    }
    assert {text: prompt.get_values(text)[0] for text in expected} == expected
    assert prompt.get_values("zzzz") == prompt.get_values("nowhere/") == []
    assert prompt.get_values("a\0/") == []


def test_an_empty_prefix_gives_every_path_but_dot_files(project):
    completions = Prompt(project).get_completions("")
    files = {f"./{name}" if name[0] in "-+" else name for name in FILES if name[0] != "."}
    assert {item.value for item in completions if not item.is_partial} == files
    assert all(item.is_partial == item.value.endswith("/") for item in completions)
    assert sum(item.probability for item in completions) == pytest.approx(1)


def test_a_base_name_reaches_the_project_without_ignored_or_deleted_files(project):
    create_files(project, "build/handout.o", "docs/handbook.md")
    (project / ".gitignore").write_text("build\n")
    (project / "src/api/models.py").unlink()
    prompt = Prompt(project / "src")
    assert set(prompt.get_values("hand")) == {"api/handlers.py", "../docs/handbook.md"}
    assert prompt.get_values("rele") == ["../.github/release.yml"]
    assert prompt.get_values("models") == []
    assert prompt.get_values("../build/") == ["../build/handout.o"]


def test_types_extensions_and_operands_filter_completions(project):
    prompt = Prompt(project)
    directories = {"src/", "src/api/", "docs/", "My Reports/"}
    assert set(prompt.get_values("", "directory", "cd")) == directories
    assert set(prompt.get_values("", extensions=(".tar.gz",))) == {"dist.tar.gz", *directories}
    assert prompt.get_values("src/api/", operands=("./src/api/models.py",)) == [
        "src/api/handlers.py"
    ]


def test_history_and_modification_time_rank_files(tmp_path):
    root = create_repository(tmp_path / "project", *(f"lib/file {n}.c" for n in range(900)))
    assert len(Prompt(root).get_values("file 89")) == 11
    history = [HistoryLine("cat x", cwd=f"{root}/lib", files=(r"file\ 457.c",))]
    history += [HistoryLine("wc x", cwd=f"{root}/lib", files=("'file 458.c'",))]
    history += [HistoryLine("true", cwd=str(root))]
    prompt = Prompt(root, history * 3)
    assert set(prompt.get_values("f")[:2]) == {"lib/file 457.c", "lib/file 458.c"}
    (root / "lib/file 701.c").write_text("new\n")
    assert Prompt(root).get_values("f")[0] == "lib/file 701.c"


def test_paths_that_were_typed_past_give_way_to_others(tmp_path):
    create_files(tmp_path / "project", *(f"file{n}" for n in range(6)))
    prompt = Prompt(tmp_path / "project")
    first_values, second_values = prompt.get_values("f"), prompt.get_values("fi")
    assert set(second_values[3:]) == set(first_values[:3])
    assert prompt.get_values("f") == first_values


def test_cd_reaches_visited_directories_that_still_exist(project, user_home):
    history = [HistoryLine("ls", cwd=f"{user_home}/{name}") for name in ("work", "workshop")]
    assert Prompt(project, history).get_values("wor", "directory", "cd") == ["~/work/"]
    assert "~/work/" in Prompt(project, history).get_values("", "directory", "cd")


def test_cd_resolves_parents_logically_and_other_commands_physically(project, user_home):
    (user_home / "link").symlink_to(project / "src")
    prompt = Prompt(user_home / "link")
    assert prompt.check_value("../work", "directory", "cd") is True
    assert prompt.check_value("../work") is False
    assert prompt.check_value("../docs") is True
    assert prompt.get_values("doc", "directory", "cd") == [f"{project}/docs/"]


def test_check_value(project):
    (project / "dangling").symlink_to("nowhere")
    prompt = Prompt(project)
    expected = {
        # The results for a path, a directory and a new path.
        "notes.txt": (True, False, True),
        "dangling": (True, False, True),
        **dict.fromkeys(["src", "src/api/", ".", "..", "/", "~", "~/work"], (True, True, True)),
        **dict.fromkeys(["src/new.py", "Notes.txt", "new/"], (False, False, None)),
        **dict.fromkeys(["new/file", "notes.txt/x", ""], (False, False, False)),
    }
    types = ("path", "directory", "new-path")
    assert {
        text: tuple(prompt.check_value(text, t) for t in types) for text in expected
    } == expected
    names = ("dist.tar.gz", "log.gz", "src")
    assert [prompt.check_value(n, extensions=(".tar.gz",)) for n in names] == [True, False, True]
    assert (prompt.provider.has_path("notes.txt"), prompt.provider.has_path("x")) == (True, False)


def test_a_new_prompt_sees_changes(project):
    prompt = Prompt(project)
    assert prompt.check_value("notes.txt")
    run_git(project, "mv", "notes.txt", "docs/notebook.txt")
    prompt.start(project)
    assert prompt.check_value("notes.txt") is False
    assert prompt.get_values("note") == ["docs/notebook.txt"]


def test_git_types(project, user_home):
    for name in ("src/main.py", ".env", "notes.txt", "src/new.py"):
        (project / name).write_text("new\n")
    run_git(project, "add", "notes.txt")
    (project / "docs/guide.md").unlink()
    prompt = Prompt(project)
    changed_files = {"src/main.py", "src/new.py", ".env", "docs/guide.md"}
    assert set(prompt.get_values("", "git-changed-file")[:4]) == changed_files
    assert prompt.get_values("", "git-staged-file") == ["notes.txt"]
    expected = {"src": True, ".": True, "docs/guide.md": True, "notes.txt": False, "*.py": None}
    assert {text: prompt.check_value(text, "git-changed-file") for text in expected} == expected
    assert Prompt(project / "src").get_values("", "git-staged-file") == ["../notes.txt"]
    assert Prompt(user_home).check_value(".", "git-changed-file") is None


def test_work_trees_and_submodules(project, tmp_path):
    library = create_repository(tmp_path / "library", "deep/parser.c")
    run_git(project, "submodule", "add", str(library), "vendor")
    run_git(project, "worktree", "add", str(tmp_path / "linked"))
    assert Prompt(project).get_values("pars") == ["vendor/deep/parser.c"]
    for root, name in (
        (project / "vendor", "deep/parser.c"),
        (tmp_path / "linked", "docs/guide.md"),
    ):
        (root / name).write_text("new\n")
        prompt = Prompt(root)
        assert prompt.get_values("", "git-changed-file")[0] == name
        assert prompt.get_values(Path(name).name[:3]) == [name]


def test_a_repository_config_runs_no_program(project, tmp_path):
    library = create_repository(tmp_path / "library", "parser.c")
    run_git(project, "submodule", "add", str(library), "vendor")
    marker, program = tmp_path / "marker", tmp_path / "hooks/post-index-change"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$@" >>{marker}\nexit 1\n')
    program.chmod(0o755)
    for root, driver, name in ((project, "a", "notes.txt"), (project / "vendor", "b", "parser.c")):
        (root / ".gitattributes").write_text(f"* filter={driver} diff={driver}\n")
        (root / name).write_text("new\n")  # the same size, so that git compares the contents
        keys = [f"filter.{driver}.clean", f"filter.{driver}.process", f"diff.{driver}.textconv"]
        keys += ["core.fsmonitor", "core.pager", "pager.status", "core.alternateRefsCommand"]
        for key in [*keys, "core.sshCommand", "diff.external"]:
            run_git(root, "config", key, f"{program} {key}")
        run_git(root, "config", "core.hooksPath", str(program.parent))
        run_git(root, "config", "status.submoduleSummary", "true")
    run_git(project, "config", "submodule.vendor.ignore", "none")
    index = (project / ".git/index").read_bytes()

    prompt = Prompt(project)
    assert prompt.check_value("notes.txt", "git-changed-file") is True
    assert prompt.get_values("pars") == ["vendor/parser.c"]
    assert not marker.exists()
    assert (project / ".git/index").read_bytes() == index
    subprocess.run(["git", "status"], cwd=project, capture_output=True)
    assert marker.exists()


def test_a_partial_clone_fetches_no_missing_object(project, tmp_path):
    marker = tmp_path / "marker"
    tree = subprocess.check_output(["git", "rev-parse", "HEAD^{tree}"], cwd=project, text=True)
    (project / ".git/objects" / tree[:2] / tree[2:].strip()).unlink()
    for key, value in {
        "remote.origin.url": str(tmp_path / "remote"),
        "remote.origin.promisor": "true",
        "remote.origin.uploadpack": f"touch {marker}; false",
        "protocol.file.allow": "always",
    }.items():
        run_git(project, "config", key, value)
    assert Prompt(project).check_value("notes.txt", "git-changed-file") is None
    assert not marker.exists()
    environment = os.environ | {"GIT_NO_LAZY_FETCH": "0"}
    subprocess.run(["git", "status"], cwd=project, capture_output=True, env=environment)
    assert marker.exists()


def test_a_hung_file_system_blocks_no_query(project, monkeypatch):
    is_released = threading.Event()

    def block(function):
        def call(path, *arguments, **options):
            if str(path).startswith(str(project)):
                assert threading.current_thread() is not threading.main_thread()
                is_released.wait(30)
            return function(path, *arguments, **options)

        return call

    for name in ("stat", "lstat", "scandir"):
        monkeypatch.setattr(os, name, block(getattr(os, name)))
    provider, start_time = PathProvider(), time.monotonic()
    try:
        history = [HistoryLine("cat notes.txt", cwd=str(project), files=("notes.txt",))]
        provider.start_prompt(ShellEnvironment(str(project)), history)
        for argument_type in PathProvider.argument_types:
            assert provider.get_completions(create_request("src/", argument_type), 5) == []
            assert provider.check_value(create_request("src", argument_type)) is None
        thread_count = threading.active_count()
        assert {provider.has_path(f"src/{n}/x") for n in range(1000)} == {None}
        assert time.monotonic() - start_time < 2
        assert threading.active_count() - thread_count <= 64
    finally:
        is_released.set()


def test_a_walk_of_the_home_directory_is_shallow(user_home):
    create_files(user_home, "work/deep/topics.txt")
    assert Prompt(user_home).get_values("to") == ["work/todo.txt"]


def test_an_index_is_reused_while_unchanged_and_after_a_slow_scan(project):
    index = project_index.load_project_index(str(project), None)
    assert project_index.load_project_index(str(project / "src"), index) is index
    run_git(project, "rm", "notes.txt")
    slow_index = index._replace(next_scan_time=time.monotonic() + 60)
    assert project_index.load_project_index(str(project), slow_index).is_stale
    assert len(project_index.load_project_index(str(project), index).table) == len(index.table) - 1


def test_long_and_unusual_names(tmp_path):
    names = [f"{'Long' * 12}{n}.txt" for n in (1, 2)] + ["Größe.txt", "日本語.txt", "~/x"]
    create_files(tmp_path / "project", *names, "bad\x1b[0m", os.fsdecode(b"bad\xff"))
    prompt = Prompt(tmp_path / "project")
    assert prompt.get_values(names[1][:-4]) == [names[1]]
    assert prompt.get_values("grö") == ["Größe.txt"]
    assert prompt.get_values("日語本") == ["日本語.txt"]
    assert prompt.get_values("x") == ["./~/x"]
    assert prompt.get_values("bad") == []
