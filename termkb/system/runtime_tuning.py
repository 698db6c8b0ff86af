"""Interpreter settings that shorten start-up. Only termkb's own processes apply them."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


def limit_blas_threads() -> None:
    """Stop numpy's OpenBLAS from starting an idle thread, with its buffers, for each core."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def freeze_allocations() -> Iterator[None]:
    """Disable garbage collection in the block, then exempt all live objects from it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
