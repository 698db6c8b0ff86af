"""Randomness tests, which distinguish passwords and tokens from identifiers, hashes and paths."""

import re

#: The runs that a reader sees in a word: `getHTTP2Url` has `get`, `HTTP`, `2` and `Url`.
_SEGMENT = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_HASH_OR_UUID = r"(?i)(?:sha\d{1,3}[:-]\S+|(?:0x)?[\da-f]{7,}|[\da-f]{8}(?:-[\da-f]{4,12}){4})"
_FILE_OR_HOST_NAME = r"[\w@./+~:-]*\.[a-z][a-z\d]{0,4}"
_PATH_PREFIX = r"~\w*/|\.{0,2}/|[A-Z]:\\"
#: A relative path, or a name of four or more parts.
_STRUCTURED_NAME = r"[A-Z]?[a-z_.-]{2,}/|(?:[^\W_]{1,8}_){3}"
_MIN_PASSWORD_LENGTH = 6
_MIN_RANDOM_LENGTH = 10


def is_hash(word: str) -> bool:
    """Return whether `word` is a hexadecimal hash or a UUID."""
    return not word.isdigit() and re.fullmatch(_HASH_OR_UUID, word) is not None


def is_path(word: str) -> bool:
    """Return whether `word` is a rooted or relative path. A base64 key may start with `/` too."""
    if not re.match(_PATH_PREFIX, word):
        return False
    if word[0] != "/" or re.fullmatch(_FILE_OR_HOST_NAME, word):
        return True
    return re.match(r"/(?:[a-z][a-z\d_.-]*|(?:[A-Z][a-z]{2,})+)(?:/|$)|/$", word) is not None


def is_random(word: str) -> bool:
    """Return whether `word` is so unlike an identifier that it is a secret in any context."""
    if len(word) < _MIN_RANDOM_LENGTH or word in (word.lower(), word.upper()):
        return False
    if not is_password_like(word):
        return False
    segments = re.findall(_SEGMENT, word)
    length = sum(map(len, segments))
    word_length = sum(len(segment) for segment in segments if _is_pronounceable(segment))
    number_count = sum(segment.isdigit() for segment in segments)
    min_segment_count = 6 if number_count >= 2 else 9
    return len(segments) >= max(min_segment_count, 0.38 * length) and word_length < 0.4 * length


def is_password_like(word: str) -> bool:
    """Return whether `word` mixes character classes as passwords do and most names do not."""
    if len(word) < _MIN_PASSWORD_LENGTH or not re.fullmatch(r"[^\s()\[\]{}<>\\|,;'\"`]+", word):
        return False
    if word[0] in "$-" or is_hash(word) or is_path(word) or "://" in word:
        return False
    if re.fullmatch(_FILE_OR_HOST_NAME, word):
        return False
    has_both_cases = word not in (word.lower(), word.upper())
    if re.search(r"[A-Za-z\d][!#$%^&*?]|[!#%^&*][A-Za-z]", word) and re.search(r"[A-Za-z]", word):
        return has_both_cases or re.search(r"\d", word) is not None
    if has_both_cases:
        segments = re.findall(_SEGMENT, word)
        short_count = sum(len(segment) <= 2 for segment in segments)
        return re.search(r"\d", word) is not None or short_count >= max(4, len(segments) * 0.6)
    # In one case, digits must alternate with letters: `s3cr3t`, but not `web-01` or `ec2user`.
    return word.isalnum() and len(re.findall(r"[^\W\d]\d|\d[^\W\d]", word)) >= 3


def is_weak_password(word: str) -> bool:
    """Return whether `word` is password-like, or a word with a number such as `hunter2`."""
    return is_password_like(word) or re.fullmatch(r"[a-z]{5,}\d+[a-z]*", word) is not None


def has_random_word(text: str) -> bool:
    """Return whether `text` has a random word outside of URLs, paths and public keys."""
    if re.search(r"\b(?:ssh|ecdsa)-\S{3,30} AAAA", text):
        return False
    for word in re.findall(r"""[^\s"'`(),;<>\[\]{}|]{8,}""", text):
        if word == word.lower() or not word.isascii() or re.search(r"(?i)://|^sha\d+[:-]", word):
            continue
        for part in re.split(r"[=:]", word):
            if not re.match(_STRUCTURED_NAME, part) and (
                is_random(part) or _has_all_character_classes(part)
            ):
                return True
    return False


def _has_all_character_classes(word: str) -> bool:
    """Return whether `word` has both cases, a digit and a symbol, as password policies demand."""
    return re.fullmatch(r"[A-Za-z\d][\w!#$&@*-]{7,40}", word) is not None and all(
        re.search(pattern, word) for pattern in ("[a-z]", "[A-Z]", r"\d", r"[!#]|\$(?![A-Z_]{2})")
    )


def _is_pronounceable(segment: str) -> bool:
    return (
        len(segment) >= 3
        and segment[1:].islower()
        and re.search(r"(?i)[aeiouy]", segment) is not None
        and (len(segment) >= 4 or re.search(r"(?i)[jqxz]", segment) is None)
    )
