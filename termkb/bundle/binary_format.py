"""Constants and binary encodings of the bundle format, which docs/bundle.md specifies."""

import numpy as np

from termkb.arrays import FloatArray, IntArray

APPLICATION_ID = int.from_bytes(b"TMKB")
FORMAT_VERSION = 1
#: The length of an SQLite database header.
HEADER_BYTES = 100
_APPLICATION_ID_FIELD = slice(68, 72)
MODEL_NAMES = ("prose", "letters", "shell", "python", "sql")

#: Every vocabulary starts with the reserved tokens tokenizer.UNKNOWN_TOKEN and tokenizer.END_TOKEN.
UNKNOWN_ID, END_ID = 0, 1
RESERVED_ID_COUNT = 2
#: Only a model's most frequent words occur in n-grams, each as a 16-bit code from 1 up, so that a
#: context of four words fits one SQLite integer.
CODE_BITS = 16
MAX_CODE = 2**CODE_BITS - 1
UNKNOWN_CODE, END_CODE = 1, 2
MAX_ORDER = 5

SUCCESSOR_DTYPE = np.dtype([("code", "<u2"), ("weight", "u1")])
_STEPS_PER_HALVING = 12
#: The dequantization table: the weight that each byte value encodes.
WEIGHT_BY_BYTE = (2.0 ** (-np.arange(256) / _STEPS_PER_HALVING)).astype(np.float32)

QGRAM_LENGTH = 3
#: Follows each key in a model's `keys` column. No word contains it.
KEY_TERMINATOR = "\t"


def is_bundle_header(header: bytes) -> bool:
    """Return whether `header` starts an SQLite file with termkb's application id."""
    is_sqlite = header.startswith(b"SQLite format 3\0")
    return is_sqlite and int.from_bytes(header[_APPLICATION_ID_FIELD]) == APPLICATION_ID


def quantize_weights(weights: FloatArray) -> IntArray:
    """Return, for each weight, the nearest index into `WEIGHT_BY_BYTE` on a logarithmic scale."""
    steps = -_STEPS_PER_HALVING * np.log2(np.maximum(weights, WEIGHT_BY_BYTE[-1]))
    return np.asarray(steps.round().clip(0, 255), np.uint8)


def pack_ids(ids: IntArray) -> bytes:
    """Encode `ids` as 24-bit little-endian integers."""
    return ids.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3].tobytes()


def unpack_ids(blob: bytes) -> IntArray:
    """Decode the 24-bit little-endian integers of `blob`."""
    overlapping_integers = np.ndarray(len(blob) // 3, "<u4", blob + b"\0", strides=3)
    return np.asarray(overlapping_integers & 0xFFFFFF, np.intp)


def extract_qgrams(key: str) -> set[str]:
    """Return the distinct q-grams of the lower-case word `key`, left-padded with `$` as in Lu."""
    padded_key = "$" * (QGRAM_LENGTH - 1) + key
    return {padded_key[start : start + QGRAM_LENGTH] for start in range(len(key))}
