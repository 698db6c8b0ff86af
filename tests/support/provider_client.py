"""Queries argument providers as the engine does, and builds git repositories for them."""

import os
import subprocess
import threading

from executables import TOOLS_DIRECTORY, require_executable
from polling import wait_until

from termkb.completion.command_spec import ArgumentSpec, ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.provider import Request
from termkb.completion.providers.registry import ProviderRegistry


class ProviderClient:
    """Each query returns its result after the background loads have ended."""

    def __init__(self, cwd, **environment_fields):
        self.registry = ProviderRegistry()
        self._initial_threads = set(threading.enumerate())
        self.start_prompt(cwd, **environment_fields)

    def start_prompt(self, cwd, **environment_fields):
        self.wait_until_loaded()
        environment = ShellEnvironment(str(cwd), **{"search_path": os.devnull} | environment_fields)
        self.registry.start_prompt(environment, [])

    def wait_until_loaded(self):
        wait_until(lambda: set(threading.enumerate()) <= self._initial_threads)

    def get_completions(self, type_name, text="", command="", **context_fields):
        provider, request = self._load(type_name, text, command, context_fields)
        completions = provider.get_completions(request, 1000)
        assert sum(item.probability for item in completions) <= 1.0001
        return completions

    def get_values(self, *arguments, **context_fields):
        return [item.value for item in self.get_completions(*arguments, **context_fields)]

    def check_values(self, type_name, texts, command="", **context_fields):
        provider, request = self._load(type_name, "", command, context_fields)
        return {text: provider.check_value(request._replace(text=text)) for text in texts}

    def assert_validity(self, type_name, expected, command="", **context_fields):
        assert self.check_values(type_name, expected, command, **context_fields) == expected

    def _load(self, type_name, text, command, context_fields):
        request = build_request(type_name, text, command, **context_fields)
        provider = self.registry.get_provider(request.argument_type)
        provider.check_value(request)
        self.wait_until_loaded()
        return provider, request


def build_request(type_name, text="", command="", **context_fields):
    argument = ArgumentSpec((ArgumentType(type_name),))
    context = CompletionContext(tuple(command.split()), None, argument, **context_fields)
    return Request(argument.types[0], text, argument, context)


def isolate_home(directory, monkeypatch):
    """Make `directory` the home directory, with a git identity and no other config."""
    directory.mkdir()
    (directory / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = trunk\n"
    )
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(directory))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def run_script(directory, script):
    return subprocess.run(
        ["sh", "-ec", script], cwd=directory, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def use_latest_git(monkeypatch):
    """Put conda-forge's git, which supports reftable, first on PATH."""
    directory = os.path.dirname(require_executable(f"{TOOLS_DIRECTORY}/bin/git"))
    monkeypatch.setenv("PATH", f"{directory}:{os.environ['PATH']}")
