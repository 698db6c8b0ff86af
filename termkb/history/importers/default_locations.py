"""The default locations of history files, and the one-time hint to import them."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import NamedTuple

from termkb.system.paths import create_data_directory, get_data_directory
lazy from termkb.history.importers.startup_files import find_histfile_assignments

#: For each program: its profile, its format (None to detect it), and space-separated path
#: templates. A template with an unset variable is skipped. `;` separates tiers: a later one counts
#: only if the earlier ones have no file.
_LOCATIONS_BY_PROGRAM = {
    "bash": ("shell", "bash", "~/.bash_history"),
    "zsh": (
        "shell",
        "zsh",
        "$ZDOTDIR/.zsh_history $ZDOTDIR/.zhistory $ZDOTDIR/.histfile ~/.zsh_history ~/.zhistory"
        " ~/.histfile $XDG_STATE_HOME/zsh/history $XDG_DATA_HOME/zsh/history",
    ),
    "fish": ("shell", "fish", "$XDG_DATA_HOME/fish/fish_history"),
    "atuin": (
        "shell",
        None,
        "$ATUIN_DB_PATH; $ATUIN_HOME/data/history.db;"
        " ~/.atuin/data/history.db $XDG_DATA_HOME/atuin/history.db",
    ),
    "nushell": (
        "nu",
        "nushell",
        "$XDG_CONFIG_HOME/nushell/history.txt $MACOS_DATA_HOME/nushell/history.txt",
    ),
    "Python": ("python", "python", "$PYTHON_HISTORY ~/.python_history"),
    "IPython": (
        "python",
        None,
        "$IPYTHONDIR/profile_default/history.sqlite ~/.ipython/profile_default/history.sqlite"
        " $XDG_CONFIG_HOME/ipython/profile_default/history.sqlite",
    ),
    "node": ("node", "node", "$NODE_REPL_HISTORY ~/.node_repl_history"),
    "psql": ("sql", "sql", "$PSQL_HISTORY ~/.psql_history"),
    "mysql": ("sql", "sql", "$MYSQL_HISTFILE ~/.mysql_history"),
    "mariadb": ("sql", "sql", "$MARIADB_HISTFILE ~/.mariadb_history"),
    "sqlite3": ("sql", "sql", "$SQLITE_HISTORY ~/.sqlite_history $XDG_STATE_HOME/sqlite_history"),
    "pgcli": ("sql", "prompt_toolkit", "$XDG_CONFIG_HOME/pgcli/history"),
    "mycli": ("sql", "prompt_toolkit", "$MYCLI_HISTFILE ~/.mycli-history"),
    "litecli": ("sql", "prompt_toolkit", "$XDG_CONFIG_HOME/litecli/history"),
    "$HISTFILE": ("shell", None, "$HISTFILE"),
}
_DEFAULT_VARIABLES = {
    "MACOS_DATA_HOME": "~/Library/Application Support",
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_STATE_HOME": "~/.local/state",
    "XDG_CONFIG_HOME": "~/.config",
}


class HistoryLocation(NamedTuple):
    """A history file. A `profile` or `format` of None is detected when the file is read."""

    path: Path
    profile: str | None = None
    format: str | None = None


def find_default_histories() -> list[HistoryLocation]:
    """Return the most recently modified history file of each program. Its others are stale."""
    variables = _DEFAULT_VARIABLES | {name: value for name, value in os.environ.items() if value}
    locations_by_real_path: dict[str, HistoryLocation] = {}
    for program, (profile, format_name, templates) in _LOCATIONS_BY_PROGRAM.items():
        tiers = [_expand_templates(tier.split(), variables) for tier in templates.split(";")]
        # A shell does not export HISTFILE, so only its start-up files tell where its history is.
        tiers.insert(0, find_histfile_assignments(program))
        if path := next(filter(None, map(_find_newest_file, tiers)), None):
            location = HistoryLocation(Path(path), profile, format_name)
            locations_by_real_path.setdefault(os.path.realpath(path), location)
    return list(locations_by_real_path.values())


def consume_import_hint() -> str | None:
    """Return the hint to run `termkb import`, on the first call ever and if a history exists."""
    if mark_import_hint_shown() and find_default_histories():
        return "Learn your history: termkb import"
    return None


def mark_import_hint_shown() -> bool:
    """Create the hint's marker file. Return False if it exists or cannot be created."""
    try:
        create_data_directory(get_data_directory())
        (get_data_directory() / "import-offered").touch(0o600, exist_ok=False)
    except OSError:
        return False
    return True


def _expand_templates(templates: list[str], variables: dict[str, str]) -> list[str]:
    paths = []
    for template in templates:
        with suppress(KeyError):
            paths.append(os.path.expanduser(Template(template).substitute(variables)))
    return paths


def _find_newest_file(paths: list[str]) -> str | None:
    """Return the most recently modified non-empty regular file among `paths`."""
    mtimes_by_path = {}
    for path in paths:
        with suppress(OSError, ValueError):
            file_stat = os.stat(path)
            if stat.S_ISREG(file_stat.st_mode) and file_stat.st_size:
                mtimes_by_path[path] = file_stat.st_mtime_ns
    return max(mtimes_by_path, key=mtimes_by_path.__getitem__, default=None)
