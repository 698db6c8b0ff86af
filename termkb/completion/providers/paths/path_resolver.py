"""Converts between typed paths and absolute ones, from cached listings."""

import os

from termkb.completion.providers.paths.candidates import PathQuery
from termkb.completion.providers.paths.directory_listing import DirectoryListing
from termkb.completion.providers.paths.path_keys import add_slash, split_path
from termkb.completion.providers.paths.path_sources import PathSources
from termkb.completion.providers.typos import generate_corrections

_MAX_CORRECTED_DEPTH = 8
_MAX_DEPTH = 32


def split_typed_path(text: str) -> tuple[str, str]:
    """Return `text` through its last slash, and the rest."""
    index = text.rfind("/") + 1
    return text[:index], text[index:]


class PathResolver:
    """For one prompt. `is_logical` removes `..` textually, as `cd` does."""

    def __init__(self, sources: PathSources) -> None:
        self._sources = sources
        self._cwd = sources.environment.cwd
        self._home = add_slash(os.environ.get("HOME") or "/")
        self._existing_paths: dict[tuple[str, bool], str] = {}

    def get_listing(
        self, typed_directory: str, is_logical: bool = False
    ) -> tuple[DirectoryListing | None, bool]:
        """Return the listing of `typed_directory`, and whether it is current."""
        return self._sources.get_listing(self._get_absolute_path(typed_directory, is_logical))

    def normalize_path(self, text: str) -> str | None:
        """Return `text` as an absolute path below the physical cwd; None while that is unknown."""
        if (listing := self.get_listing("")[0]) is None:
            return None
        return os.path.normpath(os.path.join(listing.directory, self._expand_home(text)))

    def find_path(self, text: str, is_logical: bool = False) -> str | None:
        """Return the absolute path of `text`, "" if it does not exist, or None if it is unknown.

        That of a directory ends in a slash.
        """
        if (path := self._existing_paths.get((text, is_logical))) is None:
            path = self._look_up_path(text, is_logical)
            if path is not None:
                self._existing_paths[text, is_logical] = path
        return path

    def find_listed_path(self, path: str) -> str | None:
        """As `find_path` for an absolute `path`, but only from listings that are loaded."""
        directory, name = split_path(path)
        if not directory or name in ("..", "../", ".", "./", "/"):
            return None
        listing = self._sources.get_loaded_listing(directory)
        if listing and listing.is_complete:
            return listing.table.find_path(listing.directory + name) or ""
        parent = self.find_listed_path(directory) if path.count("/") <= _MAX_DEPTH else None
        return None if parent is None or parent.endswith("/") else ""

    def correct_directory(self, typed_directory: str, is_logical: bool) -> str:
        """Return `typed_directory`, with the case or one typo of each missing name corrected."""
        listing = self.get_listing(typed_directory, is_logical)[0]
        if listing is None or listing.exists or typed_directory.count("/") > _MAX_CORRECTED_DEPTH:
            return typed_directory
        parent, name = split_path(typed_directory)
        if not name or name in ("/", "~/"):
            return typed_directory
        parent = self.correct_directory(parent, is_logical)
        if (listing := self.get_listing(parent, is_logical)[0]) is None:
            return typed_directory
        if listing.table.find_path(listing.directory + name):
            return parent + name
        rows = listing.table.find_names([name])
        if not len(rows):
            corrections = generate_corrections(name, listing.table.find_successors)
            rows = listing.table.find_names([item for item in corrections if item.endswith("/")])
        return parent + listing.table.get_name(rows[0]) if len(rows) else typed_directory

    def format_path(self, path: str, typed_directory: str, query: PathQuery) -> str:
        """Return the absolute `path` as the user would type it after `typed_directory`."""
        if path.startswith(query.directory):
            value = path.removeprefix(query.directory)
            # An option of any command, an option of vim, or a home directory.
            is_ambiguous = not typed_directory and value.startswith(("-", "+", "~"))
            return ("./" if is_ambiguous else typed_directory) + value
        index = self._sources.get_index()[0]
        # `cd ../x` starts from the logical cwd and other commands from the physical one.
        if index and path.startswith(index.root) and self._has_same_parents(index.root, query):
            return os.path.relpath(path, query.directory) + "/" * path.endswith("/")
        if self._home != "/" and path.startswith(self._home):
            return f"~/{path.removeprefix(self._home)}"
        return path

    def _has_same_parents(self, root: str, query: PathQuery) -> bool:
        return add_slash(self._cwd).endswith(query.directory[len(root) - 1 :])

    def _expand_home(self, text: str) -> str:
        return self._home + text[2:] if text == "~" or text.startswith("~/") else text

    def _look_up_path(self, text: str, is_logical: bool) -> str | None:
        if not text or "\0" in text:
            return ""
        if text.startswith("~") and text.partition("/")[0] != "~":
            return None  # another user's home directory
        absolute_path = self._get_absolute_path(text, is_logical)
        if (path := self.find_listed_path(absolute_path)) is None:
            path = self._sources.find_existing_path(absolute_path)
        return "" if path and text.endswith("/") and not path.endswith("/") else path

    def _get_absolute_path(self, text: str, is_logical: bool) -> str:
        path = os.path.join(self._cwd, self._expand_home(text))
        return os.path.normpath(path) if is_logical or ".." not in path else path
