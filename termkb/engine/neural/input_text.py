"""Build the transformer's input from the text before the word at the cursor."""

import re
import zlib
from functools import lru_cache

from termkb.history.privacy.privacy_filter import has_secret
from termkb.text.tokenizer import normalize_text

# Without a primer the model, trained on web pages, treats each line as the title of an article.
# A single primer for both kinds of text predicts each of them worse.
_MESSAGE_PRIMER = """\
Subject: Re: Update

Thanks for getting back to me, and sorry for the slow reply. I don't know much about it myself, \
but here is what I have so far. Let me know what you think.

Anyway, on to something else. """
_COMMIT_PRIMER = """\
Commit messages:

- parser: remove unused `Token::span` method
- Fix crash when the config file is empty
- This makes the tests pass on Windows, where paths are not case sensitive.
- docs: add an example for the retry option
- Add `--timeout` to the client API, instead of using a default value.
- ci: update dependencies
- """
_COMMIT_MESSAGE_PATTERN = re.compile(
    r"`|\w_\w|\w::|\w\(\)|[a-z]{2}[A-Z][a-z]|\A[a-z][\w/()-]*:"
    r"|\A(?:Add|Allow|Bump|Fix|Implement|Merge|Refactor|Remove|Rename|Revert|Update)(?:e?[sd])?\b"
    r"|\b[Tt]his (?:change|commit|patch|PR)\b"
)
_MIN_CONTEXT_LENGTH, _MAX_CONTEXT_LENGTH = 300, 900  # characters of the user's text
_CHECKSUM_WINDOW_LENGTH = 20
_WORD_START_PATTERN = re.compile(r"(?<=\s)\S")


@lru_cache(1)
def build_prose_input(text: str) -> str:
    """Return the end of `text` after a primer for its kind: a message or a commit message.

    The model tends to repeat its input, so earlier lines that contain a secret are omitted.
    """
    *earlier_lines, current_line = truncate_input(text).split("\n")
    safe_lines = [line for line in earlier_lines if not has_secret(line)]
    context = "\n".join([*safe_lines, current_line])
    primer = _COMMIT_PRIMER if _COMMIT_MESSAGE_PATTERN.search(context) else _MESSAGE_PRIMER
    return primer + context


def truncate_input(text: str) -> str:
    """Return a suffix of `text` whose start rarely moves as text is appended.

    The KV cache is valid only while the input keeps its start. So the suffix starts at the eligible
    word with the lowest checksum, which does not depend on where the caller truncated `text`.
    """
    text = normalize_text(text[-2 * _MAX_CONTEXT_LENGTH :]).encode(errors="replace").decode()
    if len(text) <= _MAX_CONTEXT_LENGTH:
        return text
    text = text[-_MAX_CONTEXT_LENGTH:]

    def compute_checksum(start: int) -> int:
        return zlib.crc32(text[start : start + _CHECKSUM_WINDOW_LENGTH].encode())

    word_starts = _WORD_START_PATTERN.finditer(text, 0, len(text) - _MIN_CONTEXT_LENGTH)
    start = min((match.start() for match in word_starts), key=compute_checksum, default=0)
    return text[start:]
