"""The table of destructive programs, subcommands and options."""

from typing import NamedTuple

from termkb.engine.command.destructive.operation import ArgumentKind


class Rule(NamedTuple):
    #: A pattern for the argument that makes the command destructive. Empty if it always is.
    trigger: str = ""
    #: A pattern for an argument that makes the command non-destructive.
    exemption: str = "--help"
    operand_kind: ArgumentKind = ArgumentKind.OPAQUE
    needs_arguments: bool = True
    #: A pattern for an argument that cancels the exemption.
    override: str = "--force"


def _build_option_pattern(letters: str, *long_names: str) -> str:
    """Return a pattern for a cluster that has one of `letters`, or for one of `long_names`."""
    return "|".join(
        [rf"-[A-Za-z]*[{letters}][A-Za-z0-9]*", *(f"--{name}.*" for name in long_names)]
    )


def _define_rules(names: str, rule: Rule, program: str = "") -> dict[str, Rule]:
    return {f"{program} {name}".strip(): rule for name in names.split()}


_DELETES_PATHS = Rule(operand_kind=ArgumentKind.DELETED_PATH)
_NEEDS_NO_ARGUMENTS = Rule(needs_arguments=False)
_FORCE = _build_option_pattern("f", "force")
_IN_PLACE = r"-[nprsuzEalw0]*i.*|--in-place.*"
_PATHSPEC = r"--|\.\.?(?:/.*)?|[^-].*(?:/|\.[A-Za-z]\w*)|.*\*.*"
_CONTAINER_TOOLS = ("docker", "podman", "nerdctl", "docker-compose", "podman-compose")

#: By program, or by program and subcommand.
RULES: dict[str, Rule] = {
    **_define_rules("rm rmdir unlink shred srm rimraf truncate", _DELETES_PATHS),
    **_define_rules(
        "dd mkfs mke2fs mkswap wipefs blkdiscard sgdisk lvremove vgremove pvremove dropdb dropuser"
        " userdel deluser groupdel kill killall pkill",
        Rule(),
    ),
    **_define_rules("reboot shutdown poweroff halt flushall flushdb", _NEEDS_NO_ARGUMENTS),
    "mv": Rule(operand_kind=ArgumentKind.WRITTEN_PATH),
    "cp": Rule(
        exemption=_build_option_pattern("n", "no-clobber", "help"),
        operand_kind=ArgumentKind.WRITTEN_PATH,
    ),
    "tee": Rule(
        "(?!/dev/(?:null|std|tty))[^-].*",
        _build_option_pattern("a", "append"),
        ArgumentKind.WRITTEN_PATH,
    ),
    "ln": Rule(_FORCE, operand_kind=ArgumentKind.WRITTEN_PATH),
    **_define_rules("sed gsed perl", Rule(_IN_PLACE, operand_kind=ArgumentKind.WRITTEN_PATH)),
    **_define_rules(
        "chmod chown chgrp",
        Rule(_build_option_pattern("R", "recursive"), operand_kind=ArgumentKind.WRITTEN_PATH),
    ),
    "find": Rule("-delete", operand_kind=ArgumentKind.WRITTEN_PATH),
    "rsync": Rule("--del.*|--remove-source-files", operand_kind=ArgumentKind.WRITTEN_PATH),
    "crontab": Rule(_build_option_pattern("r")),
    "iptables": Rule("-[FX]|--flush"),
    "redis-cli": Rule("(?i:flushall|flushdb|del|unlink|shutdown)"),
    "git push": Rule(_build_option_pattern("fd", "force", "delete", "mirror", "prune") + "|[+:].+"),
    "git reset": Rule("--hard|--merge"),
    "git checkout": Rule(
        f"{_build_option_pattern('fB', 'force', 'ours', 'theirs')}|{_PATHSPEC}",
        "-b|--help",
        ArgumentKind.DELETED_PATH,
    ),
    "git switch": Rule(_build_option_pattern("fC", "force", "discard-changes")),
    "git branch": Rule(_build_option_pattern("DMCf", "force")),
    "git tag": Rule(_build_option_pattern("df", "delete", "force")),
    "git worktree": Rule(_FORCE),
    "git submodule": Rule(_FORCE),
    "git update-ref": Rule("-d"),
    "git gc": Rule("--prune.*"),
    "git rm": _DELETES_PATHS._replace(exemption="--cached|--help"),
    "git restore": _DELETES_PATHS._replace(
        exemption="--staged|-S|--help", override="--worktree|-W"
    ),
    "git clean": Rule(exemption=_build_option_pattern("n", "dry-run", "help")),
    **_define_rules("filter-branch filter-repo prune", _NEEDS_NO_ARGUMENTS, "git"),
    **_define_rules("drop clear", _NEEDS_NO_ARGUMENTS, "git stash"),
    **_define_rules("expire delete", Rule(), "git reflog"),
    **_define_rules("reboot poweroff halt", _NEEDS_NO_ARGUMENTS, "systemctl"),
    **{
        f"{tool} down": Rule(_build_option_pattern("v", "volumes", "rmi"))
        for tool in _CONTAINER_TOOLS
    },
}

#: In these programs, any of `RESOURCE_VERBS` among the first operands is destructive.
RESOURCE_TOOLS = frozenset((
    *_CONTAINER_TOOLS, "kubectl", "k", "oc", "helm", "minikube", "kind", "terraform", "tofu",
    "pulumi", "vagrant", "aws", "gcloud", "gsutil", "az", "gh", "rclone", "zfs", "zpool", "virsh",
    "lxc", "heroku",
))  # fmt: skip
RESOURCE_VERBS = {
    **_define_rules("rm rmi rb remove kill uninstall purge drain terminate undefine", Rule()),
    **_define_rules("delete prune destroy", _NEEDS_NO_ARGUMENTS),
}
#: The options before a subcommand that take a value as a separate argument.
GLOBAL_VALUE_OPTIONS = frozenset((
    "-C", "-c", "-f", "-n", "-p", "-H", "--git-dir", "--work-tree", "--namespace", "--context",
    "--kubeconfig", "--file", "--host", "--profile", "--region", "--project", "--env-file",
))  # fmt: skip
