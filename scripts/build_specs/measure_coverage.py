"""Compares the long options of each local spec with those of the installed program.

Coverage is the fraction of the options in the program's help that the spec has, without `--no-`
forms. An extra option is in the spec but not in the help, with or without `--no-`; it is
rejected if the program calls it unknown.
"""

import re
import subprocess
import tempfile
import time

from termkb.completion.command_spec import CommandSpec
from termkb.completion.specs.repository import SpecRepository

PROGRAM_GROUPS = (
    "grep, ls, tar, rsync, cp, du, sort, sed, curl, git commit, git push, git rebase",
    "wget, make, diff, xargs, patch, xz, systemctl, journalctl, lsblk, sudo, nano, pgrep, man,"
    " git clone, git fetch, git merge",
)


def list_help_options(command: tuple[str, ...]) -> set[str]:
    arguments = {"git": ["--git-completion-helper-all"], "curl": ["--help", "all"]}
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["git", "init", "-q", directory], check=True)
        argv = [*command, *arguments.get(command[0], ["--help"])]
        output = subprocess.check_output(argv, cwd=directory, text=True, stderr=subprocess.STDOUT)
    return set(re.findall(r"(?<![\w-])--[a-z0-9](?:[\w.-]*\w)?", output))


def is_rejected(command: tuple[str, ...], option: str) -> bool:
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["git", "init", "-q", directory], check=True)
        argv = [*command, f"{option}=x", "-h" if command[0] == "git" else "--help"]
        result = subprocess.run(argv, cwd=directory, text=True, capture_output=True, input="")
    return bool(re.search(r"(unknown|unrecognized) option", result.stderr))


def wait_for_spec(repository: SpecRepository, command: tuple[str, ...]) -> CommandSpec:
    while True:
        revision, spec = repository.revision, repository.get_spec(command)
        if revision == repository.revision:
            return spec or CommandSpec()
        time.sleep(0.01)


def main() -> None:
    repository = SpecRepository(local=True)
    for group in PROGRAM_GROUPS:
        expected_count = missing_count = option_count = rejected_count = 0
        for command in (tuple(name.split()) for name in group.split(",")):
            listed = list_help_options(command)
            options = {o for o in wait_for_spec(repository, command).options if o.startswith("--")}
            expected = {option for option in listed if not option.startswith("--no-")}
            missing = expected - options
            extra = options - listed - {f"--no-{option[2:]}" for option in listed} - {"--help"}
            rejected = sorted(option for option in extra if is_rejected(command, option))
            print(" ".join(command), "missing:", *sorted(missing), "rejected:", *rejected)
            expected_count += len(expected)
            missing_count += len(missing)
            option_count += len(options)
            rejected_count += len(rejected)
        print(f"missing {missing_count} of {expected_count}", end="; ")
        print(f"rejected {rejected_count} of {option_count}\n")


if __name__ == "__main__":
    main()
