"""Detects private files: the editor learns nothing from them and copies none of their text."""

import re
import stat
from pathlib import Path

#: Commit messages and mail. Their programs create them with mode 0600, or do so under umask 077.
_MESSAGE_NAME = re.compile(
    r"[A-Z_]+_(?:EDIT)?MSG|(?:hg-editor|(?:neo)?mutt)-.*|svn-commit.*\.tmp|.*\.jjdescription"
)
_CREDENTIAL_NAME = re.compile(
    r"""(?xi)
    (?:^|\.)env(?:rc)?(?:$|[._~-])
    | ^[._](?:netrc|pgpass|npmrc|pypirc|htpasswd|authinfo|my\.cnf|s3cfg|dockercfg|dev\.vars)
    | ^id_(?:rsa|dsa|ecdsa|ed25519) | ^g?shadow-?$ | kubeconfig
    | \.(?:pem|key|ppk|p8|asc|ovpn|tfvars|tfstate)(?:$|[.~])
    | (?<![a-z])(?:secret|credential|passw(?:or)?d|passphrase|token|api[_-]?key)s?(?![a-z])
    """
)
#: `pass` and `gopass` decrypt into temporary directories with the last two names.
_CREDENTIAL_DIRECTORY = re.compile(
    r"\.(?:ssh|gnupg|aws|kube|docker|password-store)|\.?secrets|pass\.\w+|gopass-.*"
)


def is_private_file(path: Path, mode: int | None) -> bool:
    """Return whether the file at `path` is private. `mode` is None if it does not exist yet."""
    if _MESSAGE_NAME.fullmatch(path.name):
        return False
    return bool(
        (mode is not None and not mode & (stat.S_IRGRP | stat.S_IROTH))
        or _CREDENTIAL_NAME.search(path.name)
        or any(map(_CREDENTIAL_DIRECTORY.fullmatch, path.parent.parts))
    )
