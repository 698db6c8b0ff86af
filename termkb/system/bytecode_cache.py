"""Caches bytecode per user, so that an uncompiled installation is not compiled at every start.

uv defers compilation to the first run, whose user may lack write access to the installation.
"""

import os
import sys

lazy from termkb.system.paths import get_cache_directory


def enable_bytecode_cache() -> None:
    """Set `sys.pycache_prefix` to the user's cache if this module has no cached bytecode."""
    if sys.dont_write_bytecode or not __spec__.cached or os.path.exists(__spec__.cached):
        return
    directory = get_cache_directory() / "bytecode"
    try:
        directory.mkdir(0o700, parents=True, exist_ok=True)
        if directory.stat().st_uid == os.geteuid():  # after `su`, HOME may be another user's
            sys.pycache_prefix = str(directory)
    except OSError:
        pass  # the cache is only an optimization
