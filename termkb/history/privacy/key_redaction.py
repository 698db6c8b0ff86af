"""Redacts the keys of a line for the log. Erased text may be a password typed by mistake."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import Any

from termkb.history.entry import LoggedKey
from termkb.keystrokes import Key
from termkb.text.prefix_search import get_common_prefix_length
from termkb.text.typo_pairs import extract_typos

#: A longer run of erased characters is redacted.
_MAX_TYPO_LENGTH = 3
_MASK_CHARACTER = "•"
_LOGGED_KEY_DEFAULTS = (None, None, "", 0, 0, "")
_REQUIRED_ITEM_COUNT = 2


@dataclass(slots=True)
class _Character:
    """One character that a key added to the line."""

    text: str
    key_index: int
    is_erased: bool = False
    is_redacted: bool = False


def redact_keys(line: str, keys: Sequence[Key]) -> tuple[list[LoggedKey], list[tuple[str, str]]]:
    """Return `keys` in their logged form, and the `(typed, intended)` pair of each typo."""
    keys = [_remove_retyped_prefix(key) for key in keys]
    characters = _trace_characters(keys)
    final_text = _join_text([character for character in characters if not character.is_erased])
    typos = []
    if final_text.rstrip() == line.rstrip():
        runs = [list(run) for _, run in groupby(characters, lambda character: character.is_erased)]
        for run, next_run in pairwise([*runs, []]):
            if not run[0].is_erased:
                continue
            was_typed = all(keys[character.key_index].action == "type" for character in run)
            if len(run) > _MAX_TYPO_LENGTH:
                _mark_redacted(run)
                if was_typed:
                    typos += extract_typos(_join_text(run), _join_text(next_run))
            elif was_typed:
                typed, intended = _join_text(run), _join_text(next_run[: len(run)])
                if intended not in ("", typed):
                    typos.append((typed, intended))
    else:
        _redact_text_not_in_line(line, keys, characters)
    return _build_logged_keys(keys, characters), typos


def count_keystrokes(line: str, keys: Sequence[Key]) -> Counter[str]:
    """Return the counts of pressed and saved keys, and of accepts and undos for each target."""
    counts = Counter(pressed=len(keys))
    saved_count = 0
    accept_target = None
    for key in keys:
        if key.action == "take":
            accept_target = key.accept_target
            counts[f"taken {accept_target}"] += 1
        elif key.action == "undo":
            counts[f"undone {accept_target}"] += 1
        if key.action in ("take", "undo"):
            saved_count += len(key.added) - len(key.erased) - 1
    # Text that Up, Tab or a paste inserted does not count as saved.
    counts["saved"] = max(0, min(saved_count, len(line) - len(keys)))
    return counts


def expand_logged_key(logged_key: LoggedKey) -> tuple[Any, ...]:
    """Return all six items of `logged_key`, with defaults for the omitted ones."""
    return (*logged_key, *_LOGGED_KEY_DEFAULTS[len(logged_key) :])


def replay_logged_keys(logged_keys: Sequence[LoggedKey], max_mask_length: int) -> Iterator[str]:
    """Yield the text after each key, with up to `max_mask_length` bullets for its redacted text."""
    text = ""
    for _, _, added, erased_count, redacted_count, _ in map(expand_logged_key, logged_keys):
        mask = _MASK_CHARACTER * min(redacted_count, max_mask_length)
        text = text[: max(0, len(text) - erased_count)] + added + mask
        yield text


def _remove_retyped_prefix(key: Key) -> Key:
    """Return `key` without the prefix that it erases and adds again, as a correction does."""
    if not key.erased:
        return key
    prefix_length = get_common_prefix_length(key.added, key.erased)
    return key._replace(added=key.added[prefix_length:], erased=key.erased[prefix_length:])


def _trace_characters(keys: Sequence[Key]) -> list[_Character]:
    """Return every character that `keys` added, in order, as if the cursor stayed at the end."""
    characters: list[_Character] = []
    line_buffer: list[_Character] = []
    for key_index, key in enumerate(keys):
        for _ in range(min(len(key.erased), len(line_buffer))):
            line_buffer.pop().is_erased = True
        added_characters = [_Character(text, key_index) for text in key.added]
        characters += added_characters
        line_buffer += added_characters
    return characters


def _redact_text_not_in_line(line: str, keys: Sequence[Key], characters: list[_Character]) -> None:
    """Redact the erased `characters`, and each segment of the others that is not in `line`.

    The program has edited the line too. The keys that it handled separate the segments.
    """
    segment_by_key_index = list(accumulate(int(key.action == "other") for key in keys))
    _mark_redacted([character for character in characters if character.is_erased])
    remaining = (character for character in characters if not character.is_erased)
    for _, group in groupby(remaining, lambda character: segment_by_key_index[character.key_index]):
        segment = list(group)
        if _join_text(segment) not in line:
            _mark_redacted(segment)


def _build_logged_keys(keys: Sequence[Key], characters: list[_Character]) -> list[LoggedKey]:
    """Return `keys` in their logged form, with counts in place of the redacted `characters`."""
    visible_texts = [""] * len(keys)
    for character in characters:
        if not character.is_redacted:
            visible_texts[character.key_index] += character.text
    logged_keys: list[LoggedKey] = []
    for key, added in zip(keys, visible_texts, strict=True):
        redacted_count = len(key.added) - len(added)
        is_hidden = key.action == "type" and redacted_count and not added and not key.erased
        # The timing of keys can reveal a password too, so consecutive redacted keys are merged.
        if is_hidden and logged_keys and _has_redacted_typing(logged_keys[-1]):
            logged_keys[-1] = _add_redacted_count(logged_keys[-1], redacted_count)
        else:
            elapsed_ms, target = int(key.elapsed_ms), key.accept_target or ""
            logged_keys.append(
                [elapsed_ms, key.action, added, len(key.erased), redacted_count, target]
            )
    return list(map(_trim_logged_key, logged_keys))


def _has_redacted_typing(logged_key: LoggedKey) -> bool:
    _, action, _, _, redacted_count, _ = logged_key
    return bool(action == "type" and redacted_count)


def _add_redacted_count(logged_key: LoggedKey, increment: int) -> LoggedKey:
    elapsed_ms, action, added, erased_count, redacted_count, target = logged_key
    return [elapsed_ms, action, added, erased_count, redacted_count + increment, target]


def _trim_logged_key(logged_key: LoggedKey) -> LoggedKey:
    """Return `logged_key` without its trailing empty items. `expand_logged_key` is the inverse."""
    items = list(logged_key)
    while len(items) > _REQUIRED_ITEM_COUNT and not items[-1]:
        items.pop()
    return items


def _mark_redacted(characters: list[_Character]) -> None:
    for character in characters:
        character.is_redacted = True


def _join_text(characters: list[_Character]) -> str:
    return "".join([character.text for character in characters])
