"""Client of the inference server: starts its process and requests next-token distributions."""

import socket
import subprocess
from array import array
from collections import OrderedDict
from contextlib import suppress
from itertools import takewhile
from multiprocessing.connection import Connection
from operator import eq
from pathlib import Path

import numpy as np

from termkb.arrays import FloatArray
from termkb.engine.neural.model_cache import build_worker_command
from termkb.errors import TermkbError

type TokenIds = tuple[int, ...]

#: A model that takes longer for one response is too slow to be useful.
RESPONSE_TIMEOUT_SECONDS = 5.0
_TOKENS_PER_TIMEOUT_EXTENSION = 50  # each so many uncached tokens add one more timeout period
_LOAD_TIMEOUT_SECONDS = 60.0
_MAX_CACHED_DISTRIBUTION_COUNT = 48


class InferenceClient:
    """Owns one server process.

    Only one thread may call `compute_distribution`. Any thread may call `get_cached_distribution`
    and `close`.
    """

    def __init__(self, weights_path: Path) -> None:
        client_socket, server_socket = socket.socketpair()
        with server_socket:
            self._process = subprocess.Popen(
                build_worker_command("inference_server", str(weights_path)),
                stdin=server_socket.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,  # so that it does not receive the SIGINT from Ctrl-C
            )
        self._connection = Connection(client_socket.detach())
        #: The contents of the server's KV caches. The first token of a sequence is its cache id.
        self._kv_cache_tokens: dict[int, TokenIds] = {}
        self._distributions: OrderedDict[TokenIds, FloatArray] = OrderedDict()

    def wait_until_loaded(self) -> int:
        """Block until the model has loaded, and return its vocabulary size."""
        return int(self._receive_response(_LOAD_TIMEOUT_SECONDS))

    def get_cached_distribution(self, tokens: TokenIds) -> FloatArray | None:
        """Return a recent result of `compute_distribution(tokens)`, or None."""
        return self._distributions.get(tokens)

    def compute_distribution(self, tokens: TokenIds) -> FloatArray:
        """Return the probability distribution of the token after `tokens`."""
        if (distribution := self._distributions.get(tokens)) is None:
            logits = self._request_logits(tokens)
            exponentials = np.exp(logits - logits.max())
            self._distributions[tokens] = distribution = exponentials / exponentials.sum()
        self._distributions.move_to_end(tokens)
        if len(self._distributions) > _MAX_CACHED_DISTRIBUTION_COUNT:
            self._distributions.popitem(last=False)
        return distribution

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _request_logits(self, tokens: TokenIds) -> FloatArray:
        """Send only the tokens after the prefix that the server's KV cache already holds."""
        cache_id = tokens[0]
        cached_tokens = self._kv_cache_tokens.get(cache_id, ())
        # The last token is always evaluated, because the cache holds no logits.
        reused_count = sum(takewhile(bool, map(eq, cached_tokens, tokens[:-1], strict=False)))
        new_tokens = tokens[reused_count:]
        self._kv_cache_tokens[cache_id] = tokens
        with suppress(OSError):  # `_receive_response` reports a server that has exited
            self._connection.send_bytes(array("i", (cache_id, reused_count, *new_tokens)).tobytes())
        period_count = 1 + len(new_tokens) // _TOKENS_PER_TIMEOUT_EXTENSION
        response = self._receive_response(RESPONSE_TIMEOUT_SECONDS * period_count)
        return np.frombuffer(response, np.float32)

    def _receive_response(self, timeout_seconds: float) -> bytes:
        try:
            if self._connection.poll(timeout_seconds):
                return self._connection.recv_bytes()
        except OSError, EOFError:
            raise TermkbError("server exited") from None
        raise TermkbError(f"timed out after {timeout_seconds:g} s")
