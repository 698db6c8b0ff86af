"""The locations of the user's data, config and cache."""

import os
from contextlib import suppress
from pathlib import Path
lazy from urllib.parse import quote

lazy import platformdirs

#: The prefixes of all names that termkb creates in the data directory.
_DATA_FILE_PREFIXES = (
    "config.toml",
    "logs",
    "drafts",
    "index.sqlite",
    "forgotten",
    "import-",
    "prompts-",
    "schemas-",
)


def get_data_directory() -> Path:
    """Return the directory of the keystroke logs and their index."""
    return _get_termkb_home() or platformdirs.user_data_path("termkb")


def create_data_directory(directory: Path) -> None:
    """Create `directory` with mode 0700, or restrict it if it has only termkb's files."""
    directory.mkdir(0o700, parents=True, exist_ok=True)
    # A directory with unrelated files, such as /tmp, must keep its mode.
    if directory.stat().st_mode & 0o077 and all(
        name.startswith(_DATA_FILE_PREFIXES) for name in os.listdir(directory)
    ):
        with suppress(PermissionError):
            directory.chmod(0o700)


def get_config_path() -> Path:
    return (_get_termkb_home() or platformdirs.user_config_path("termkb")) / "config.toml"


def get_cache_directory() -> Path:
    """Return the directory of downloaded models.

    It ignores TERMKB_HOME, because the models are large and contain no user data.
    """
    return platformdirs.user_cache_path("termkb")


def to_file_uri(path: Path) -> str:
    """Return `path.as_uri()` without its import of an HTTP client and OpenSSL, which take 8 MB."""
    return f"file://{quote(bytes(path.absolute()))}"


def _get_termkb_home() -> Path | None:
    value = os.environ.get("TERMKB_HOME")
    return Path(value).expanduser().absolute() if value else None
