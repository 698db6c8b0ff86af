"""Maps the configured keys to actions, and formats their names for display."""

from collections.abc import Container, Mapping

from termkb.config.settings import Action, Config
from termkb.keystrokes import AcceptTarget
from termkb.terminal.key_sequences import KEYS

ACCEPT_TARGET_BY_ACTION: Mapping[Action, AcceptTarget] = {
    "ghost": "ghost",
    "word": "word",
    "first": "1",
    "second": "2",
    "third": "3",
}
SLOT_ACTIONS: tuple[Action, ...] = ("first", "second", "third")
EDITOR_ACTIONS: tuple[Action, ...] = ("save", "cancel")


class KeyTable:
    """The key bindings of `config`. With `supports_unicode`, labels are symbols such as ↓."""

    def __init__(self, config: Config, *, supports_unicode: bool = True) -> None:
        self.key_names = config.keys
        self._supports_unicode = supports_unicode
        self._mode = config.mode
        #: Maps terminal input to the actions that apply at any prompt.
        self.action_by_sequence: Mapping[bytes, Action] = {
            sequence: action
            for action, names in self.key_names.items()
            if action not in EDITOR_ACTIONS
            for name in names
            for sequence in KEYS[name].sequences
        }

    def exclude_keys(self, excluded_names: Container[str], *, bind_tab: bool = False) -> KeyTable:
        """Return a copy without `excluded_names`. With `bind_tab`, Tab is slot 1's first key."""
        key_names = {
            action: tuple(name for name in names if name not in excluded_names)
            for action, names in self.key_names.items()
        }
        if bind_tab and not self.is_key_bound("tab"):
            key_names["first"] = ("tab", *key_names["first"])
        config = Config(mode=self._mode, keys=key_names)
        return KeyTable(config, supports_unicode=self._supports_unicode)

    def is_key_bound(self, key_name: str) -> bool:
        return any(key_name in names for names in self.key_names.values())

    def is_history_key(self, action: Action) -> bool:
        """Return whether `action` has Up, which at an empty line must recall the last one."""
        return "up" in self.key_names[action]

    def get_toolkit_keys(self, action: Action) -> list[tuple[str, ...]]:
        """Return the keys of `action`, each as arguments for prompt_toolkit's `KeyBindings.add`."""
        return [KEYS[name].toolkit_keys for name in self.key_names[action]]

    def get_key_label(self, action: Action) -> str:
        """Return a short label for the first key of `action`, or "" if it has no key."""
        if not (names := self.key_names[action]):
            return ""
        definition = KEYS[names[0]]
        return definition.symbol if self._supports_unicode else definition.ascii_label

    def format_key_names(self, *actions: Action) -> str:
        """Return the name of each action's first key, capitalized as in the docs."""
        names = (name for action in actions for name in self.key_names[action][:1])
        return "/".join(name.title().replace("dn", "Dn").replace("gup", "gUp") for name in names)

    def format_introduction(self) -> tuple[str, str]:
        """Return two lines of help, which fit 40 columns with the default keys."""
        ghost_keys = "" if self._mode == "strip-only" else self.format_key_names("ghost")
        slot_keys = "" if self._mode == "ghost-only" else self.format_key_names(*SLOT_ACTIONS)
        other_actions: tuple[Action, ...] = ("search", "undo", "pause")
        return (
            _format_help_line((ghost_keys, "gray text"), (slot_keys, "pick")),
            _format_help_line(*((self.format_key_names(name), name) for name in other_actions)),
        )


def _format_help_line(*entries: tuple[str, str]) -> str:
    return "  ".join(f"{keys} {description}" for keys, description in entries if keys)
