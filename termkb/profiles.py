"""Maps the foreground program and its prompt to a profile, which selects the history and model."""

import os
import re
from collections.abc import Mapping, Sequence

from termkb.text.launchers import find_program_index, skip_options
from termkb.text.prompt_patterns import is_chat_prompt

_CHAT_PROGRAMS = (
    "aichat aider amp chatgpt claude codex copilot crush cursor-agent elia gemini goose gptme"
    " llama-cli llm ollama opencode oterm qwen sgpt tgpt"
)
_EDITORS = (
    "vi vim vim.basic vim.tiny vim.gtk3 view nvim nano pico micro emacs hx kak less more most"
)
_MULTIPLEXER_PATTERN = r"tmux|tmate|screen|byobu[\w-]*|zellij|dvtm|mosh|mosh-client"

_PROGRAMS_BY_PROFILE = {
    "shell": "sh bash rbash zsh fish dash ash ksh mksh oksh yash csh tcsh busybox",
    "python": "python pypy ipython ptpython ptipython bpython micropython pdb ipdb",
    "sql": "sqlite psql mysql mariadb litecli pgcli mycli duckdb usql sqlcmd sqlplus sqlcipher",
    "prose": f"cat tee {_CHAT_PROGRAMS}",
    "node": "node nodejs",
}
_PROFILE_BY_PROGRAM = {
    program: profile
    for profile, programs in _PROGRAMS_BY_PROFILE.items()
    for program in programs.split()
}

#: Programs that relay the REPL of another machine, container or user.
_REMOTE_PROGRAM_PATTERN = re.compile(
    r"ssh|autossh|sshpass|dbclient|et|telnet|tsh|gcloud|aws|vagrant|adb"
    r"|docker|docker-compose|podman|nerdctl|kubectl|oc|lxc|incus|distrobox|toolbox|machinectl"
    r"|su|runuser|chroot|nsenter|proot|proot-distro|script|picocom|minicom"
    rf"|abduco|dtach|{_MULTIPLEXER_PATTERN}"
)

#: Shells with a profile of their own, since they share no history or quoting rules with bash.
_OTHER_SHELLS = "nu nushell xonsh elvish pwsh powershell osh ysh murex ion rc es brush hush posh"
_INTERPRETER_PROFILES = ("shell", "python", "node", "perl", "ruby")
_INTERPRETER_VALUE_OPTIONS = "-o -O +o +O -C -W -X -r --rcfile --init-file --init-command"
#: With one of these options, an interpreter reads code from an argument or from standard input.
_NO_SCRIPT_OPTION_PATTERN = r"-[a-z]*[cis][a-z]*|-e|--eval"

_DEFAULT_PROMPT_PATTERNS = {
    "python": r"(?:^|[^>])>>>$|^In \[\d*\]:$|^\(Pdb\+*\)$|^ipdb>$",
    "sql": (
        r"^sqlite>$|^(?:mysql|MariaDB|MySQL)\b.*>$|^SQL>$|^[^\s@:]+[=^('\"-][*!?]?[#>]$"
        r"|^(?:[\w.-]+ )?D$"  # DuckDB
    ),
    "gdb": r"^\(gdb\)$",
    "irb": r"^irb\(.*[>*]$",
}
#: Continuation prompts are shared by too many languages to identify one.
_CONTINUATION_PROMPT_PATTERN = r"^\s*(?:\.\.\.+[>:]?|[-'\"`]?>)$"
_MAX_PROGRAM_NAME_LENGTH = 40


def resolve_profile(
    argv: Sequence[str],
    prompt: str = "",
    prompts: Mapping[str, str] | None = None,
    previous: str = "shell",
) -> str:
    """Return the profile of a line typed at `prompt` while `argv` is the foreground process.

    The configured `prompts` have precedence. For a remote program, or an unknown one (an empty
    `argv`), `prompt` determines the profile, and a continuation prompt keeps the `previous` one.
    """
    if configured_profile := find_configured_profile(prompt, prompts or {}):
        return configured_profile
    if is_chat_prompt(prompt):
        return "prose"
    command = _strip_launchers(argv)
    if not command or is_remote_command(command):
        if re.search(_CONTINUATION_PROMPT_PATTERN, prompt.rstrip()):
            return previous
        return _match_default_prompt(prompt) or "shell"
    profile = _get_program_profile(_sanitize_program_name(command[0]))
    if script_name := _find_script_name(command):
        if profile == "python" and re.search(r"\.\.\.:?\s*$", prompt):
            return profile
        # A script's input is not in its interpreter's language, unless the script opens a REPL.
        return _match_default_prompt(prompt) or _get_program_profile(script_name)
    return profile


def is_shell_profile(profile: str) -> bool:
    """Return whether the lines of `profile` are commands of any shell."""
    return profile == "shell" or profile in _OTHER_SHELLS.split()


def find_configured_profile(prompt: str, prompts: Mapping[str, str]) -> str | None:
    """Return the profile of the longest key of `prompts` that is a suffix of `prompt`."""
    suffixes = [key for key in prompts if key.strip() and prompt.rstrip().endswith(key.strip())]
    return prompts[max(suffixes, key=len)] if suffixes else None


def is_remote_command(argv: Sequence[str]) -> bool:
    """Return whether `argv` relays a REPL whose process, directory and files are inaccessible."""
    if not (program := get_program_name(argv)):
        return bool(argv)  # `sudo -i`
    return bool(_REMOTE_PROGRAM_PATTERN.fullmatch(program))


def is_multiplexer_command(argv: Sequence[str]) -> bool:
    """Return whether `argv` emulates a terminal and sends only the changes of its screen."""
    return bool(re.fullmatch(_MULTIPLEXER_PATTERN, get_program_name(argv)))


def is_chat_command(argv: Sequence[str]) -> bool:
    return get_program_name(argv) in _CHAT_PROGRAMS.split()


def is_editor_command(argv: Sequence[str]) -> bool:
    """Return whether `argv` is a full-screen editor or pager."""
    return get_program_name(argv) in _EDITORS.split()


def get_program_name(argv: Sequence[str]) -> str:
    """Return the name of the script or else the program that `argv` runs, or "" for none."""
    if not (command := _strip_launchers(argv)):
        return ""
    return _find_script_name(command) or _sanitize_program_name(command[0])


def _match_default_prompt(prompt: str) -> str | None:
    """Return the profile of the REPL whose default prompt is `prompt`, if any."""
    for profile, pattern in _DEFAULT_PROMPT_PATTERNS.items():
        if re.search(pattern, prompt.rstrip()):
            return profile
    return None


def _get_program_profile(program: str) -> str:
    """Return the profile of `program`, ignoring a version suffix. The default is `program`."""
    unversioned_name = re.sub(r"-?\d[\d.]*[a-z]?$", "", program)
    return _PROFILE_BY_PROGRAM.get(unversioned_name, program)


def _sanitize_program_name(path: str) -> str:
    """Return the base name of `path` as a safe filename, without a login shell's leading `-`."""
    name = re.sub(r"\.(?:exe|py|sh|js|pl|rb)$", "", os.path.basename(path).lower())
    return re.sub(r"[^\w.+-]+", "_", name).strip("-._")[:_MAX_PROGRAM_NAME_LENGTH] or "program"


def _strip_launchers(argv: Sequence[str]) -> Sequence[str]:
    """Return `argv` without launchers such as `sudo -u bob` or `env A=1`."""
    return argv[find_program_index(argv) :]


def _find_script_name(command: Sequence[str]) -> str:
    """Return the name of the script that the interpreter `command` runs, or "" if there is none.

    A program such as litecli appears in the process table as `python /path/to/litecli`.
    """
    if _get_program_profile(_sanitize_program_name(command[0])) not in _INTERPRETER_PROFILES:
        return ""
    operands = command[skip_options(command, 1, _INTERPRETER_VALUE_OPTIONS.split()) :]
    options = command[1 : len(command) - len(operands)]
    if not operands or any(re.fullmatch(_NO_SCRIPT_OPTION_PATTERN, option) for option in options):
        return ""
    return _sanitize_program_name(operands[0])
