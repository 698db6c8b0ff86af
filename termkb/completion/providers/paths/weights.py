"""The weights of the path model, by feature name. A feature that is not listed has weight 0."""

#: Set by hand, because a replay of commits has no directories, typing errors or real times.
FIXED_WEIGHTS = {
    "modified_minutes": 0.8,
    "modified_today": 0.4,
    "modified_weeks": 0.4,
    "is_directory": -0.5,
    "is_expected_directory": 3.0,
    "is_git_directory": -4.0,
    "is_hidden": -0.3,
    "depth": -0.2,
    "directory_depth": -1.0,
    "is_entry": 1.0,
    "is_outside_project": -1.5,
    "has_case_error": -2.5,
}

#: The output of scripts/fit_path_weights.py.
FITTED_WEIGHTS = {
    "path_is_used": 0.41,
    "path_frequency": 0.16,
    "path_recency": 0.58,
    "path_latest": 0.08,
    "path_command": 0.14,
    "path_association": 1.28,
    "path_repeat": 0.56,
    "directory_is_used": 0.31,
    "directory_latest": 0.52,
    "directory_association": 0.03,
    "parent_is_used": 0.26,
    "parent_latest": 0.16,
    "parent_association": 0.12,
    "extension_is_used": 2.01,
    "extension_latest": 0.07,
    "stem_is_used": 0.32,
    "stem_latest": 0.39,
    "stem_association": 0.04,
    "is_changed": 0.8,
    "is_descendant": 0.38,
}
