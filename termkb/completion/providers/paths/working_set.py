"""The paths that the user has named or visited, and the project's files related to the latest."""

from itertools import islice

import numpy as np

from termkb.completion.providers.paths.path_table import Column, PathTable, read_entry
from termkb.completion.providers.paths.path_usage import PathUsage

_MAX_USED_PATH_COUNT = 250
_LATEST_REFERENCE_COUNT = 3
_MAX_RELATED_PATH_COUNT = 30


def build_working_set(usage: PathUsage, project_table: PathTable | None) -> PathTable:
    """Return the paths that a query scores even if it only samples `project_table`."""
    used_paths = dict.fromkeys(reference.path.removesuffix("/") for reference in usage.references)
    paths = list(islice(filter(None, used_paths), _MAX_USED_PATH_COUNT))
    if project_table:
        for column in (Column.STEM_KEY, Column.DIRECTORY_KEY):
            keys = [item.keys[column] for item in usage.references[:_LATEST_REFERENCE_COUNT]]
            for key in dict.fromkeys(keys):
                rows = np.flatnonzero(project_table.columns[column] == key)
                if len(rows) <= _MAX_RELATED_PATH_COUNT:
                    paths += map(project_table.get_path, rows.tolist())
    return PathTable(map(read_entry, dict.fromkeys(paths)))
