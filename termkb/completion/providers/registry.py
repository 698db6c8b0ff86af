"""Maps each argument type to its provider, which is imported and created on first use."""

from collections.abc import Mapping, Sequence
lazy import pkgutil

from termkb.completion.command_spec import ArgumentType
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.provider import Provider
from termkb.history.profile_history import HistoryLine
lazy from termkb.completion.providers.git_commands import GitCommandProvider

_PATH_PROVIDER = "paths.path_provider:PathProvider"
#: Each provider as `module:class`, relative to this package.
_PROVIDER_NAMES = {
    ArgumentType.PATH: _PATH_PROVIDER,
    ArgumentType.DIRECTORY: _PATH_PROVIDER,
    ArgumentType.NEW_PATH: _PATH_PROVIDER,
    ArgumentType.GIT_CHANGED_FILE: _PATH_PROVIDER,
    ArgumentType.GIT_STAGED_FILE: _PATH_PROVIDER,
    ArgumentType.PROGRAM: "programs:ProgramProvider",
    ArgumentType.ALIAS: "shell_names:AliasProvider",
    ArgumentType.FUNCTION: "shell_names:FunctionProvider",
    ArgumentType.VARIABLE: "shell_names:VariableProvider",
    ArgumentType.GIT_BRANCH: "git_refs:GitRefProvider",
    ArgumentType.GIT_REMOTE_BRANCH: "git_refs:GitRefProvider",
    ArgumentType.GIT_UPSTREAM_BRANCH: "git_refs:GitRefProvider",
    ArgumentType.GIT_TAG: "git_refs:GitRefProvider",
    ArgumentType.GIT_COMMIT: "git_refs:GitRefProvider",
    ArgumentType.GIT_REMOTE: "git_remotes:GitRemoteProvider",
    ArgumentType.GIT_STASH: "git_stashes:GitStashProvider",
    ArgumentType.GIT_COMMAND: "git_commands:GitCommandProvider",
    ArgumentType.MAKE_TARGET: "make_targets:MakeTargetProvider",
    ArgumentType.JUST_RECIPE: "just_recipes:JustRecipeProvider",
    ArgumentType.NPM_SCRIPT: "npm_scripts:NpmScriptProvider",
    ArgumentType.PYPROJECT_TASK: "pyproject_tasks:PyprojectTaskProvider",
    ArgumentType.COMPOSE_SERVICE: "compose_services:ComposeServiceProvider",
    ArgumentType.SSH_HOST: "ssh_hosts:SshHostProvider",
    ArgumentType.APT_PACKAGE: "apt_packages:AptPackageProvider",
    ArgumentType.APT_INSTALLED_PACKAGE: "apt_packages:InstalledPackageProvider",
    ArgumentType.SYSTEMD_UNIT: "systemd_units:SystemdUnitProvider",
    ArgumentType.USER: "accounts:AccountProvider",
    ArgumentType.GROUP: "accounts:AccountProvider",
    ArgumentType.PROCESS_ID: "processes:ProcessProvider",
    ArgumentType.PROCESS_NAME: "processes:ProcessProvider",
    ArgumentType.SIGNAL: "signals:SignalProvider",
}
#: Nearly every line has these, so their providers are created at the first prompt.
_EAGER_TYPES = (ArgumentType.PATH, ArgumentType.PROGRAM)


class ProviderRegistry:
    def __init__(self) -> None:
        self._providers: dict[str, Provider] = {}
        self._prompt: tuple[ShellEnvironment, Sequence[HistoryLine]] | None = None

    def start_prompt(self, environment: ShellEnvironment, history: Sequence[HistoryLine]) -> None:
        """Pass a new prompt to every provider, including those that are created later."""
        self._prompt = environment, history
        for provider in self._providers.values():
            provider.start_prompt(environment, history)
        for argument_type in _EAGER_TYPES:
            self.get_provider(argument_type)

    def get_provider(self, argument_type: ArgumentType) -> Provider | None:
        """Return the provider of `argument_type`; None if its values cannot be listed."""
        if (name := _PROVIDER_NAMES.get(argument_type)) is None:
            return None
        if (provider := self._providers.get(name)) is None:
            provider = self._providers[name] = pkgutil.resolve_name(f"{__package__}.{name}")()
            if self._prompt is not None:
                provider.start_prompt(*self._prompt)
        return provider

    def get_git_aliases(self) -> Mapping[str, str]:
        """Return the expansion of each of git's aliases; none while they are loading."""
        provider = self.get_provider(ArgumentType.GIT_COMMAND)
        assert isinstance(provider, GitCommandProvider)
        return provider.get_aliases()
