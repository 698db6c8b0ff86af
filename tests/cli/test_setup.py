"""`termkb init --install` and `--uninstall`, `termkb config` and `termkb help`."""

import re
import sys

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from user_home import RC_FILES, UserHome, type_and_enter_line, wait_for_empty_prompt

from termkb.cli import COMMANDS, main
from termkb.config.config_text import format_settings, format_template
from termkb.config.settings import Config, load_config


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A user whose home directory is this process's too."""
    user = UserHome(tmp_path / "user")
    for name in ("HOME", "TERMKB_HOME"):
        monkeypatch.setenv(name, user.env[name])
    for name in ("ZDOTDIR", "XDG_CONFIG_HOME", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setattr(sys, "argv", [TERMKB])
    return user


def read_files(user):
    paths = (path for path in user.home.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mode, path.is_symlink()) for path in paths}


@pytest.mark.parametrize("shell", RC_FILES)
def test_install_edits_one_file_once_and_uninstall_reverses_it(shell, user, monkeypatch, capsys):
    monkeypatch.setenv("SHELL", require_executable(shell))
    rc_file, original_files = user.home / RC_FILES[shell], read_files(user)
    original_text = rc_file.read_text()
    assert main(["init"]) == 0
    line = capsys.readouterr().out
    for _ in range(2):
        assert main(["init", "--install"]) == 0
    assert capsys.readouterr().out.count(f"+ {line}") == 1
    assert rc_file.read_text() == line + original_text
    (backup_path,) = read_files(user).keys() - original_files
    assert backup_path.read_text() == original_text
    assert main(["init", "--uninstall"]) == 0
    assert read_files(user) == original_files


@pytest.mark.parametrize("login_file", [None, ".bash_profile", ".profile"])
def test_a_login_bash_that_does_not_read_bashrc_is_wrapped_too(login_file, user):
    (user.home / ".profile").unlink()
    if login_file:
        user.write_file(login_file, "PS1='me$ '")
    original_files = read_files(user)
    assert main(["init", "--install"]) == 0
    with user.open_terminal("bash", "-l", HISTFILE="/dev/null") as terminal:
        terminal.wait_for(lambda: b"133;D" in terminal.output or b"]7;file" in terminal.output)
    assert main(["init", "--uninstall"]) == 0
    assert original_files.items() <= read_files(user).items()
    assert (user.home / ".profile").exists() == (login_file == ".profile")


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (b"", b"no newline at the end"),
        (b"", b""),
        (b"\xef\xbb\xbf#!/bin/bash\r\n", b"echo \xff\r\n"),
        (b"# mine\nexport TERMKB_HOME=~/kb\n", b"alias a=b\n"),
        (b"", b"# eval $(termkb init bash)\n"),
    ],
)
def test_install_keeps_every_byte_the_mode_and_a_link(above, below, user):
    target, rc_file = user.home / "dotfiles-bashrc", user.home / ".bashrc"
    target.write_bytes(above + below)
    target.chmod(0o640)
    rc_file.unlink()
    rc_file.symlink_to(target.name)
    original_files = read_files(user)
    assert main(["init", "--install"]) == 0
    pattern = re.escape(above) + rb"case .* # termkb\n" + re.escape(below)
    assert re.fullmatch(pattern, target.read_bytes())
    assert main(["init", "--uninstall"]) == 0
    assert read_files(user) == original_files


def test_install_updates_the_line_of_a_moved_installation(user, monkeypatch):
    for directory in ("/old/bin", "/new/bin"):
        monkeypatch.setattr(sys, "argv", [f"{directory}/termkb"])
        assert main(["init", "--install"]) == 0
    assert re.findall(r"/\w+/bin", (user.home / ".bashrc").read_text()) == ["/new/bin"]


def test_install_finds_a_zdotdir_that_is_not_exported(user):
    user.write_file(".zshenv", "ZDOTDIR=~/zsh; echo noise")
    assert main(["init", "zsh", "--install"]) == 0
    assert "termkb init zsh" in (user.home / "zsh/.zshrc").read_text()


def test_uninstall_leaves_no_empty_block_and_reports_a_custom_command(user, capsys):
    user.write_file(".bashrc", "if true; then", '  eval "$(termkb init bash)"', "fi")
    user.write_file(".zshrc", 'true && eval "$(termkb init zsh)"')
    assert main(["init", "--uninstall"]) == 1
    assert (user.home / ".bashrc").read_text() == "if true; then\n  true\nfi\n"
    assert ".zshrc" in capsys.readouterr().err


def test_a_read_only_file_is_not_replaced(user, capsys):
    (user.home / ".bashrc").chmod(0o444)
    original_files = read_files(user)
    assert main(["init", "--install"]) == 1
    assert "read-only" in capsys.readouterr().err
    assert read_files(user) == original_files


def test_instructions_are_printed_only_on_a_terminal(user):
    with user.open_terminal("bash", PATH=f"{TERMKB.removesuffix('/termkb')}:/bin") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, 'line="$(termkb init zsh)"')
        assert "--install" not in terminal.text
        type_and_enter_line(terminal, "termkb init zsh")
        assert "termkb init zsh --install" in terminal.text


def load_text(path, text):
    path.write_text(text)
    return load_config(path)


def test_the_printed_settings_load_as_the_same_settings(user, tmp_path, capsys):
    user.write_file(
        "termkb/config.toml",
        'layout = "azerty"\nautocorrect = true\n[keys]\nfirst = "f1"\npreset = "arrows"',
        '[prompts]\n"é \\"\\u001b\\u007f> " = "prose"\n[bundles]\nprose = "a.sqlite"',
        "[privacy]\npatterns = ['^a\\d']",
    )
    assert main(["config"]) == 0
    output = capsys.readouterr().out
    assert output.endswith(f"# {user.data}/config.toml\n") and "\x1b" not in output
    assert load_text(tmp_path / "copy.toml", output) == load_config()
    assert load_config().keys["third"][0] == "up"


def test_the_commented_file_has_every_setting_and_changes_none(tmp_path):
    path = tmp_path / "config.toml"
    assert load_text(path, format_template()) == Config()
    config = load_text(path, re.sub("(?m)^# ", "", format_template()))
    examples = {"keyboard_layout": None, "prompts": {}, "bundles": {}}
    assert config._replace(**examples) == Config()
    for field_name in set(Config._fields) - {"error_message", "keys", "colors", *examples}:
        changed_value = (re.compile("a"),) if field_name == "privacy_patterns" else "changed"
        changed_config = Config()._replace(**{field_name: changed_value})
        assert format_settings(changed_config) != format_settings(Config()), field_name


def test_edit_creates_the_commented_file_and_reports_an_error_in_it(user, monkeypatch, capsys):
    monkeypatch.setenv("EDITOR", "sed -i 's/^# tap = false/tap = true/'")
    assert main(["config", "--edit"]) == 0
    assert load_config() == Config(tap=True)
    monkeypatch.setenv("EDITOR", "sed -i s/true/yes/")
    assert main(["config", "--edit"]) == 1
    assert "config.toml, line" in capsys.readouterr().err
    monkeypatch.setenv("EDITOR", "no-such-editor")
    assert main(["config", "--edit"]) == 1
    assert "$EDITOR names no-such-editor" in capsys.readouterr().err


@pytest.mark.parametrize("command", COMMANDS)
def test_help_prints_a_commands_usage(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["help", command])
    assert f"termkb {command}" in capsys.readouterr().out


def test_the_overview_and_the_keys_fit_40_columns(capsys):
    assert (main(["help"]), main(["help", "keys"]), main(["help", "bogus"])) == (0, 0, 2)
    output = capsys.readouterr().out
    assert "Alt-R       searches the history" in output
    assert max(map(len, output.splitlines())) <= 40
