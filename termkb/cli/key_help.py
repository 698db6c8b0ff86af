"""`termkb help keys`: list the configured keys."""

from termkb.config.config_text import ACTION_DESCRIPTIONS
from termkb.config.settings import load_config_and_warn
from termkb.frontend.key_bindings import KeyTable


def print_keys() -> None:
    """Print each action with its first key, in rows that fit 40 columns."""
    key_table = KeyTable(load_config_and_warn())
    for action, description in ACTION_DESCRIPTIONS.items():
        print(f"{key_table.format_key_names(action) or '(none)':11} {description}")
    print("`termkb config` lists further keys.")
