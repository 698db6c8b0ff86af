"""The providers that read a project's files or ssh's."""

import json
import os

import pytest
from executables import require_executable
from provider_client import ProviderClient, isolate_home, run_script

from termkb.completion.providers import source_reader, ssh_hosts

MAKEFILE = """\
NAME := server
URL = http://example.org:80
include rules/*.mk
-include missing.mk
define TEXT
not-a-target: text
endef
.PHONY: build test
build test: $(NAME) # comment: text
\t@echo recipe: text
$(NAME) \\
  client:: ; @true
ifeq ($(URL),a:b)
endif
only-variable: FLAG = 1
docker-%: ; @true
"""
JUSTFILE = '''\
set shell := ["sh", "-c"]
export URL := "http://example.org"
text := """
not-a-recipe:
"""
import 'extra.just'
alias b := build
# comment: text
build target='a:=b' *flags: _setup
    echo it's: text
@test:
    true
_setup:
[private]
helper:
'''
COMPOSE_FILE = """\
x-common: &common
  restart: always
services: # comment
    web: &web
        ports:
            - "80:80"
    # comment: text
    "db":
        <<: *common
volumes:
    data:
"""
PYPROJECT = '[project.scripts]\ntool = "a:b"\n[tool.poe.tasks]\nlint = "a"\ntest.cmd = "b"\n'
#: By argument type: a file, its content, the command, and the names in it.
SAMPLES = {
    "make-target": ("Makefile", "one: a\n\ttrue\ntwo \\\n x:\n", "make", {"one", "two", "x"}),
    "just-recipe": ("Justfile", JUSTFILE, "just", {"b", "build", "test"}),
    "npm-script": ("package.json", '{"scripts":\n{"a:b": "", "c": ""}}', "npm run", {"a:b", "c"}),
    "pyproject-task": ("pyproject.toml", PYPROJECT, "poe", {"lint", "test"}),
    "compose-service": ("compose.yaml", COMPOSE_FILE, "docker compose up", {"web", "db"}),
    "ssh-host": (".ssh/config", "Host one\n Port 2\nHOST=two\n", "ssh", {"one", "two"}),
}
ENCODERS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
    "latin-1": lambda text: (
        f'{text[:-1]}, "author": "é"}}' if text[0] == "{" else f"# é\n{text}"
    ).encode("latin-1"),
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty directory, which is also the home directory."""
    isolate_home(tmp_path / "project", monkeypatch)
    monkeypatch.setattr(ssh_hosts, "SYSTEM_DIRECTORY", str(tmp_path / "etc"))
    (tmp_path / "project/.ssh").mkdir()
    return tmp_path / "project"


def write_files(directory, contents):
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)


@pytest.mark.parametrize("kind", SAMPLES)
def test_every_encoding_gives_the_same_names(project, kind):
    file_name, content, command, expected = SAMPLES[kind]
    client = ProviderClient(project)
    for name, encode in ENCODERS.items():
        (project / file_name).write_bytes(encode(content))
        client.start_prompt(project)
        assert set(client.get_values(kind, "", command)) == expected, name


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("form", ["fifo", "huge", "directory"])
def test_unreadable_file_neither_blocks_nor_vetoes(project, kind, form):
    file_name, _, command, _ = SAMPLES[kind]
    program = {"fifo": "mkfifo", "huge": "truncate -s 20G", "directory": "mkdir"}[form]
    run_script(project, f"{program} {file_name}")
    ProviderClient(project).assert_validity(kind, {"name": None}, command)


def test_make_targets_agree_with_make(project):
    write_files(project, {"Makefile": MAKEFILE, "rules/a.mk": "deploy:\n", "hello.c": ""})
    client = ProviderClient(project)
    assert set(client.get_values("make-target")) == {"build", "test", "server", "client", "deploy"}
    expected = {"build": True, "server": True, "hello": True, "A=1": True, "docker-up": None}
    expected |= dict.fromkeys(["not-a-target", "only-variable", "recipe", "URL"], False)
    client.assert_validity("make-target", expected)
    for target, is_valid in expected.items():
        script = f"{require_executable('make')} -n {target} >/dev/null && echo valid || true"
        assert bool(run_script(project, script)) == (is_valid is not False), target


@pytest.mark.parametrize(
    "line", ["$(shell touch marker):", "$(eval $(RULES))", "include generated.mk", ".DEFAULT:"]
)
def test_computed_make_targets_prevent_a_veto(project, line):
    write_files(project, {"Makefile": f"{line}\nall:\n"})
    ProviderClient(project).assert_validity("make-target", {"all": True, "other": None})
    assert not (project / "marker").exists()


def test_make_options_select_the_makefile(project):
    write_files(project, {"a/b/Makefile": "one:\ninclude Makefile", "a/other.mk": "two:"})
    client = ProviderClient(project)
    assert client.get_values("make-target", options=(("-C", "a"), ("-C", "b"))) == ["one"]
    assert client.get_values("make-target", options=(("-f", "other.mk"), ("-C", "~/a"))) == ["two"]
    client.assert_validity("make-target", {"one": False})


def test_files_are_read_again_only_after_a_change(project, monkeypatch):
    monkeypatch.setattr(source_reader, "_TIMESTAMP_RESOLUTION_SECONDS", 0)
    write_files(project, {"Makefile": "include rules/*.mk", "rules/a.mk": "one:"})
    client = ProviderClient(project)
    assert client.get_values("make-target") == ["one"]
    with monkeypatch.context() as patch:
        patch.setattr(source_reader.SourceReader, "read_text", lambda *_: "")
        client.start_prompt(project)
        assert client.get_values("make-target") == ["one"]
    write_files(project, {"rules/b.mk": "two:"})
    client.start_prompt(project)
    assert client.get_values("make-target") == ["one", "two"]


def test_just_recipes_agree_with_just(project):
    write_files(project, {"justfile": JUSTFILE, "extra.just": "deploy:\n", "source/a": ""})
    summary = run_script(project, f"{require_executable('just')} --summary")
    client = ProviderClient(project / "source")
    assert set(client.get_values("just-recipe")) == {*summary.split(), "b"}
    client.assert_validity("just-recipe", {"helper": True, "text": False, "a=1": True})
    client.assert_validity("just-recipe", {"argument": None}, operands=("build",))


def test_npm_scripts_come_from_the_nearest_package(project):
    scripts = {"prebuild": "", "build": "", "-x": "", "a\x1b[0m": ""}
    write_files(project, {"package.json": '{"scripts": {"outer": ""}}', "a/b/c": ""})
    write_files(project, {"a/package.json": json.dumps({"scripts": scripts})})
    client = ProviderClient(project / "a/b")
    assert client.get_values("npm-script") == ["build", "prebuild"]
    client.assert_validity("npm-script", {"outer": False}, "npm run")
    client.assert_validity("npm-script", {"outer": None}, "yarn run")
    client.assert_validity("npm-script", {"outer": None}, "npm run", options=(("-w", "a"),))


@pytest.mark.parametrize("content", ["{", "[]", '{"scripts": 1}', "[" * 500_000], ids=range(4))
def test_malformed_package_json_has_no_scripts(project, content):
    write_files(project, {"package.json": content})
    assert ProviderClient(project).get_values("npm-script") == []


def test_pyproject_tasks_depend_on_the_runner(project):
    write_files(project, {"pyproject.toml": PYPROJECT})
    client = ProviderClient(project)
    client.assert_validity("pyproject-task", {"lint": True, "tool": False}, "poe")
    client.assert_validity("pyproject-task", {"lint": None, "tool": True}, "uv run")


def test_compose_overrides_and_includes(project):
    write_files(project, {"compose.yml": COMPOSE_FILE, "compose.override.yml": "services:\n a:"})
    write_files(project, {"other.yml": "include:\n- compose.yml\nservices:\n  b: {}"})
    client = ProviderClient(project)
    client.assert_validity("compose-service", {"web": True, "a": True, "data": False})
    client.assert_validity(
        "compose-service", {"b": True, "db": None}, options=(("-f", "other.yml"),)
    )


def test_ssh_hosts(project):
    config = 'Include conf.d/* config\nHost "prod" *.lan !no # comment\n HostName real.example\n'
    known_hosts = (
        "old.example,real.example ssh-rsa A\n|1|a=|b= ssh-rsa A\n[port.example]:2 ssh-rsa A\n"
        "@revoked bad.example ssh-rsa A\nlocalhost,::1,ip6-loopback,127.0.0.1 ssh-rsa A\n"
    )
    files = {"config": config, "conf.d/a": "host stage\n", "known_hosts": known_hosts}
    write_files(project / ".ssh", files)
    client = ProviderClient(os.sep)
    assert client.get_values("ssh-host", "", "ssh") == ["prod", "stage", "old.example"]
    assert client.get_values("ssh-host", "root@pr", "ssh") == ["root@prod"]
    assert client.get_completions("ssh-host", "pr", "scp") == [("prod:", 1.0, True)]
    client.assert_validity("ssh-host", {"me@prod": True, "real.example": True, "other": None})
