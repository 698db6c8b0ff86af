"""Worker process that runs llama.cpp, so that a crash or a hang cannot affect the engine.

Usage: `python -m termkb.engine.neural.inference_server WEIGHTS`. Stdin is a socket, on which the
server first sends its vocabulary size. A request is an array of integers: a KV cache id, the number
of cached tokens to reuse, and the tokens that follow them. The response is the next token's logits.
"""

import ctypes
import os
import sys
from array import array
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

import llama_cpp

_KV_CACHE_SIZE = 768  # tokens
_MICRO_BATCH_SIZE = 32  # larger batches use more memory


def serve_requests(weights_path: str, connection: Connection) -> None:
    """Load the model at `weights_path`, and serve requests until the client closes `connection`."""
    llama_cpp.llama_backend_init()
    model_parameters = llama_cpp.llama_model_default_params()
    model_parameters.n_gpu_layers = 0
    model = llama_cpp.llama_model_load_from_file(os.fsencode(weights_path), model_parameters)
    if not model:
        sys.exit(f"llama.cpp cannot load {weights_path}")
    vocabulary_size = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
    connection.send_bytes(b"%d" % vocabulary_size)
    response_size = vocabulary_size * ctypes.sizeof(ctypes.c_float)

    @cache
    def get_context(cache_id: int) -> Any:
        parameters = llama_cpp.llama_context_default_params()
        parameters.n_ctx = parameters.n_batch = _KV_CACHE_SIZE
        parameters.n_ubatch = _MICRO_BATCH_SIZE
        parameters.n_threads = parameters.n_threads_batch = 1
        return llama_cpp.llama_init_from_model(model, parameters)

    while True:
        cache_id, reused_count, *tokens = array("i", connection.recv_bytes())
        context = get_context(cache_id)
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(context), 0, reused_count, -1)
        token_array = (llama_cpp.llama_token * len(tokens))(*tokens)
        batch = llama_cpp.llama_batch_get_one(token_array, len(tokens))
        if status := llama_cpp.llama_decode(context, batch):
            sys.exit(f"llama_decode failed with status {status}")
        logits = llama_cpp.llama_get_logits_ith(context, -1)
        connection.send_bytes(ctypes.string_at(logits, response_size))


if __name__ == "__main__":
    os.nice(5)  # key handling and echo have priority
    serve_requests(sys.argv[1], Connection(sys.stdin.fileno()))
