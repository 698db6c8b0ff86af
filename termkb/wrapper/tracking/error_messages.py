"""Derives an exit status from the error message of a REPL, or of a shell behind ssh."""

import re

from termkb.profiles import is_shell_profile
lazy from termkb.history.privacy.privacy_filter import COMMAND_NOT_FOUND_STATUS

_UNKNOWN_COMMAND = r"""(?mx)
    :\ (?:[Cc]ommand\ )?not\ found\.?$                          # bash, dash, ksh, csh
  | ^[\w/-]+(?::\d+)?:\ (?:command\ not\ found|Unknown\ c)      # zsh, fish
  | :\ (?:command|inaccessible\ or)\ not\ found                 # Fedora, mksh, xonsh
  | ^(?:No\ c|C)ommand\ \S+\ (?:not\ )?found                    # Debian, Termux
  | Command\ `[^`]+`\ not\ found | executable\ was\ not\ found  # nushell
  | executable\ file\ not\ found\ in\ \$PATH$                   # elvish
  | is\ not\ recognized\ as\ (?:a|the)\ name\ of\ a\ cmdlet     # PowerShell
"""
_REDIS_ERROR = r"(?m)^(?:\(error\) |Invalid argument\(s\))"
#: For each profile, the pattern of its errors. The privacy filter interprets the status.
_ERROR_PATTERNS = {
    "python": (
        r"(?m)^(?:\*\*\* )?(?:Syntax|Indentation|Name|Attribute|ModuleNotFound|Import)Error: "
    ),
    "node": (
        r"(?m)^(?:Uncaught:? )?(?:(?:Syntax|Reference)Error: |TypeError: .* is not a function"
        r"|Error: Cannot find module)"
    ),
    "sql": (
        r"(?m)^(?:ERROR(?::| \d)|(?:Parse|Runtime) error|(?:[A-Z]\w+ ){0,2}Error:"
        r"|invalid command \\|SP2-\d+: unknown command)"
    ),
    "gdb": r"(?m)^(?:Undefined|Ambiguous) (?:\w+ )?command:? \"",
    "redis-cli": _REDIS_ERROR,
    "valkey-cli": _REDIS_ERROR,
}
#: The errors of any other program, such as irb, lldb, ftp or sftp.
_GENERIC_ERROR = (
    r"(?im)^.{0,40}\b(?:unknown|invalid|undefined|unrecognized|not a valid) command\b"
    r"|\((?:Name|NoMethod|Syntax)Error\)$"
)


def infer_exit_status(profile: str, output: str) -> int | None:
    """Return the exit status that `output` implies for the last line of `profile`, if any."""
    if is_shell_profile(profile):
        return COMMAND_NOT_FOUND_STATUS if re.search(_UNKNOWN_COMMAND, output) else None
    if profile in ("", "prose"):
        return None
    return 1 if re.search(_ERROR_PATTERNS.get(profile, _GENERIC_ERROR), output) else None
