"""The registry, the name search, and the providers of the shell's and the system's names."""

import gzip
import lzma
import os
import random
import subprocess
import threading

import pytest
from executables import require_executable
from provider_client import ProviderClient, build_request, run_script

from termkb.completion.command_spec import ArgumentType
from termkb.completion.providers import accounts, apt_packages, systemd_units
from termkb.completion.providers.name_table import NameTable
from termkb.completion.providers.registry import ProviderRegistry
from termkb.completion.providers.source_reader import SourceReader


def test_every_listable_type_has_its_provider():
    registry = ProviderRegistry()
    for argument_type in ArgumentType:
        provider = registry.get_provider(argument_type)
        if argument_type in ("text", "name"):
            assert provider is None
        else:
            assert argument_type in provider.argument_types


def test_a_blocked_load_neither_blocks_nor_vetoes(tmp_path, monkeypatch):
    client = ProviderClient(tmp_path)
    client.assert_validity("make-target", {"all": False})
    is_released = threading.Event()
    monkeypatch.setattr(SourceReader, "is_unchanged", lambda _: is_released.wait(60))
    client.start_prompt(tmp_path)
    request = build_request("make-target", "all")
    try:
        assert client.registry.get_provider(request.argument_type).check_value(request) is None
    finally:
        is_released.set()


def list_edits(text, alphabet):
    splits = [(text[:index], text[index:]) for index in range(len(text) + 1)]
    return {
        head + edited_tail
        for head, tail in splits
        for letter in alphabet
        for edited_tail in (tail[1:], tail[1::-1] + tail[2:], letter + tail[1:], letter + tail)
    }


def test_name_search_agrees_with_a_linear_scan():
    rng, alphabet = random.Random(0), "abcdA"
    names = {"".join(rng.choices(alphabet, k=rng.randint(1, 7))) for _ in range(80)}
    table = NameTable(dict.fromkeys(names, 1.0))
    for _ in range(500):
        text = "".join(rng.choices(alphabet, k=rng.randint(3, 6)))
        edits = tuple(list_edits(text, alphabet))
        expected = (
            {name for name in names if name.startswith(text)}
            or {name for name in names if name.lower().startswith(text.lower())}
            or {name for name in names if name.startswith(edits)}
        )
        assert {item.value for item in table.find_completions(text, 100, {}, True)} == expected
        assert table.check_name(text) == (text in names)


def test_programs(tmp_path):
    run_script(tmp_path, "mkdir -p bin/zodir; cd bin; touch zorbl zo zodata; chmod +x zorbl zo")
    client = ProviderClient(tmp_path, search_path="bin:missing")
    assert client.get_values("program", "zo") == ["zo", "zorbl"]
    assert client.get_values("program", "zrob") == ["zorbl"]
    client.assert_validity("program", {"zo": True, "setopt": True, "zodata": None})
    shell_names = {"aliases": {"k": "kubectl"}, "function_names": ["greet"]}
    client.start_prompt(tmp_path, search_path="bin", **shell_names)
    expected = {"k": True, "greet": True, "zodata": False, "zodir": False, "./zodata": None}
    client.assert_validity("program", expected)
    run_script(tmp_path, "chmod +x bin/zodata")
    client.start_prompt(tmp_path, search_path="bin", **shell_names)
    client.assert_validity("program", {"zodata": True})


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        ("bash", "compgen -bk"),
        ("zsh", "print -rl -- ${(k)builtins} ${(k)reswords}"),
        ("fish", "builtin --names"),
        ("fish4", "builtin --names"),
    ],
)
def test_every_builtin_is_a_program(tmp_path, shell, script):
    names = subprocess.check_output([require_executable(shell), "-c", script], text=True).split()
    assert len(names) > 40
    ProviderClient(tmp_path).assert_validity("program", dict.fromkeys(names, True))


def test_shell_names(tmp_path):
    shell_names = {"aliases": {"k": "a"}, "function_names": ["f"], "variable_names": ["PATH"]}
    client = ProviderClient(tmp_path, **shell_names)
    assert [client.get_values(kind) for kind in ("alias", "function")] == [["k"], ["f"]]
    assert client.get_values("variable", "pa") == ["PATH"]
    client.assert_validity("variable", {"PATH": True, "NEW": None}, "export")
    client.assert_validity("variable", {"NEW": False}, "unset")
    client.start_prompt(tmp_path)
    client.assert_validity("alias", {"k": None}, "unalias")


def test_apt_packages(tmp_path, monkeypatch):
    require_executable("/usr/lib/apt/apt-helper")
    monkeypatch.setattr(apt_packages, "LISTS_DIRECTORY", str(tmp_path))
    monkeypatch.setattr(apt_packages, "STATUS_PATH", str(tmp_path / "status"))
    (tmp_path / "status").write_text(
        "Package: local\nEssential: yes\nStatus: install ok installed\n\n"
        "Package: removed\nStatus: deinstall ok config-files\n"
    )
    client = ProviderClient(tmp_path)
    client.assert_validity("apt-package", {"vim": None})
    names = [f"lib{index}" for index in range(5000)]  # spans several blocks
    stanzas = "".join(f"Package: {name}\nDescription: a\n Package: text\n\n" for name in names)
    (tmp_path / "a_Packages.gz").write_bytes(gzip.compress(stanzas.encode()))
    (tmp_path / "b_Packages.xz").write_bytes(lzma.compress(b"Package: g++\n"))
    (tmp_path / "c_Packages").write_text("Package: vim\nProvides: editor, vi (= 1)")
    client.start_prompt(tmp_path)
    expected = dict.fromkeys([*names, "g++", "vi", "vim=2", "vim:i386", "local"], True)
    client.assert_validity("apt-package", expected | {"text": False, "./a.deb": None, "v*": None})
    assert client.get_values("apt-package", "vi") == ["vim"]
    assert client.get_values("apt-installed-package") == ["local"]
    client.assert_validity("apt-installed-package", {"removed": True, "vim": False})


def test_systemd_units(tmp_path, monkeypatch):
    monkeypatch.setattr(systemd_units, "CONFIG_DIRECTORIES", (str(tmp_path),))
    script = """mkdir system user; touch user/zorbl-sync.service; cd system
        mkdir zorbl.service.d; touch zorbl.service zorbl.timer zorbl-tty@.service"""
    run_script(tmp_path, script)
    client = ProviderClient(tmp_path)
    assert client.get_values("systemd-unit", "zorbl") == ["zorbl.service", "zorbl.timer"]
    expected = {"zorbl": True, "zorbl-tty@1": True, "zorbl-sync": False, "zorbl*": None}
    client.assert_validity("systemd-unit", expected, "systemctl stop")
    client.assert_validity("systemd-unit", {"zorbl-sync": True}, options=(("--user", ""),))


def test_users_and_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(accounts, "CONFIG_DIRECTORY", str(tmp_path))
    (tmp_path / "passwd").write_text("daemon:x:1:1::/:/bin/false\n\ndana:x:1000:1::/:/bin/sh\n")
    (tmp_path / "group").write_text("staff:x:50:\n")
    (tmp_path / "nsswitch.conf").write_text("passwd: files systemd\n")
    client = ProviderClient(tmp_path)
    assert client.get_values("user", "da") == ["dana", "daemon"]
    assert client.get_values("user", "dana:s") == ["dana:staff"]
    expected = {"dana:": True, "dana:staff": True, "bob:staff": False, "dana:a": False, "7": None}
    client.assert_validity("user", expected)
    (tmp_path / "nsswitch.conf").write_text("group: files ldap\n")
    client.start_prompt(tmp_path)
    client.assert_validity("group", {"staff": True, "other": None})


def test_processes(tmp_path):
    name = f"a) {os.getpid()}"
    (tmp_path / name).symlink_to(require_executable("cat"))
    client = ProviderClient(tmp_path)
    with subprocess.Popen([tmp_path / name], stdin=subprocess.PIPE) as process:
        pid = str(process.pid)
        assert pid in client.get_values("process-id", pid)
        assert client.get_values("process-name", name) == [name]
    client.start_prompt(tmp_path)
    client.assert_validity("process-id", {pid: False, "%1": None}, "kill")
    client.assert_validity("process-name", {name: False}, "killall")
    client.assert_validity("process-name", {name: None}, "pkill")


def test_signals(tmp_path):
    client = ProviderClient(tmp_path)
    assert client.get_values("signal")[:2] == ["TERM", "KILL"]
    assert client.get_values("signal", "SIGH") == ["SIGHUP"]
    expected = {"9": True, "sigterm": True, "-HUP": True, "EXIT": False, "999": False}
    client.assert_validity("signal", expected, "kill")
    client.assert_validity("signal", {"EXIT": True}, "trap")
