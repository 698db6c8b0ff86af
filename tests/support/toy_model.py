"""A minimal but valid Hugging Face checkpoint with known predictions, and fixtures that use it.

Its layers have zero weights, so the next token depends only on the last one, by `NEXT_TOKENS`.
"""

import json
import socket

import numpy as np
import pytest

from termkb.system import procfs

NEXT_TOKENS = {
    " my": " zorb",
    " zorb": "lax",
    "lax": " sings",
    " sings": " loudly",
    " loudly": ".",
    " holy": " shit",
    " shit": " happens",
    " big": " fuck",
    " fuck": "nugget",
    "nugget": ".",
    " or": " rmtree",
    ";": " TRUNCATE",
    " TRUNCATE": " orders",
    " ring": "\a",
}
_HIDDEN_SIZE = 288  # also the vocabulary size: embeddings are one-hot
_FEED_FORWARD_SIZE = 32
_CONTEXT_LENGTH = 1024
#: The code points that byte-level BPE uses for the 256 byte values.
_BYTE_CODE_POINTS = [*range(33, 127), *range(161, 173), *range(174, 324)]


def save_checkpoint(directory, model_type="llama"):
    """Write the model to `directory` in the `model_type` architecture, and return `directory`."""
    pytest.importorskip("llama_cpp")
    import ml_dtypes
    from safetensors.numpy import save_file

    directory.mkdir(parents=True, exist_ok=True)
    word_tokens = map(_to_byte_level, [*NEXT_TOKENS, *NEXT_TOKENS.values()])
    tokens = dict.fromkeys([*map(chr, _BYTE_CODE_POINTS), *word_tokens])
    token_ids = {token: token_id for token_id, token in enumerate(tokens)}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    tokenizer = {
        "version": "1.0",
        "model": {"type": "BPE", "vocab": token_ids, "merges": [], "ignore_merges": True},
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
    }
    (directory / "tokenizer.json").write_text(json.dumps(tokenizer))

    if model_type == "gpt2":
        config, tensors = _build_gpt2()
    else:
        config, tensors = _build_llama(has_bias=model_type == "qwen2")
    tensors["lm_head.weight"] = output_weights = np.zeros((_HIDDEN_SIZE, _HIDDEN_SIZE))
    for token, next_token in NEXT_TOKENS.items():
        output_weights[token_ids[_to_byte_level(next_token)], token_ids[_to_byte_level(token)]] = 1
    tensors = {name: tensor.astype(ml_dtypes.bfloat16) for name, tensor in tensors.items()}
    save_file(tensors, directory / "model.safetensors")
    config |= {"model_type": model_type, "vocab_size": _HIDDEN_SIZE}
    (directory / "config.json").write_text(json.dumps(config))
    return directory


def _to_byte_level(text):
    return text.replace(" ", "Ġ").replace("\a", "ć")


def _build_llama(has_bias):
    """Return the config and the tensors of a one-layer Llama, or of a Qwen2 if `has_bias`."""
    config = {
        "hidden_size": _HIDDEN_SIZE,
        "intermediate_size": _FEED_FORWARD_SIZE,
        "num_attention_heads": 9,
        "num_hidden_layers": 1,
        "max_position_embeddings": _CONTEXT_LENGTH,
        "rms_norm_eps": 1e-5,
    }
    shapes = {f"self_attn.{name}_proj.weight": (_HIDDEN_SIZE, _HIDDEN_SIZE) for name in "qkvo"}
    if has_bias:
        shapes |= {f"self_attn.{name}_proj.bias": _HIDDEN_SIZE for name in "qkv"}
    shapes |= {
        "mlp.gate_proj.weight": (_FEED_FORWARD_SIZE, _HIDDEN_SIZE),
        "mlp.up_proj.weight": (_FEED_FORWARD_SIZE, _HIDDEN_SIZE),
        "mlp.down_proj.weight": (_HIDDEN_SIZE, _FEED_FORWARD_SIZE),
        "input_layernorm.weight": _HIDDEN_SIZE,
        "post_attention_layernorm.weight": _HIDDEN_SIZE,
    }
    tensors = {f"model.layers.0.{name}": np.zeros(shape) for name, shape in shapes.items()}
    tensors["model.embed_tokens.weight"] = np.eye(_HIDDEN_SIZE)
    tensors["model.norm.weight"] = np.ones(_HIDDEN_SIZE)
    return config, tensors


def _build_gpt2():
    """Return the config and the tensors of a one-layer GPT-2."""
    config = {
        "n_embd": _HIDDEN_SIZE,
        "n_inner": _FEED_FORWARD_SIZE,
        "n_head": 9,
        "n_layer": 1,
        "n_positions": _CONTEXT_LENGTH,
        "layer_norm_epsilon": 1e-5,
    }
    shapes = {
        "h.0.ln_1": (_HIDDEN_SIZE,),
        "h.0.attn.c_attn": (_HIDDEN_SIZE, 3 * _HIDDEN_SIZE),
        "h.0.attn.c_proj": (_HIDDEN_SIZE, _HIDDEN_SIZE),
        "h.0.ln_2": (_HIDDEN_SIZE,),
        "h.0.mlp.c_fc": (_HIDDEN_SIZE, _FEED_FORWARD_SIZE),
        "h.0.mlp.c_proj": (_FEED_FORWARD_SIZE, _HIDDEN_SIZE),
        "ln_f": (_HIDDEN_SIZE,),
    }
    tensors = {f"{name}.weight": np.zeros(shape) for name, shape in shapes.items()}
    tensors |= {f"{name}.bias": np.zeros(shape[-1]) for name, shape in shapes.items()}
    tensors["wte.weight"] = np.eye(_HIDDEN_SIZE)
    tensors["ln_f.weight"] = np.ones(_HIDDEN_SIZE)
    tensors["wpe.weight"] = np.zeros((_CONTEXT_LENGTH, _HIDDEN_SIZE))
    return config, tensors


def find_model_process_ids(parent_id):
    """Return the ids of the inference servers among the children of process `parent_id`."""
    return [
        pid
        for pid in procfs.list_process_ids()
        if procfs.read_parent_pid(pid) == parent_id
        and "neural.inference_server" in " ".join(procfs.read_arguments(pid))
    ]


@pytest.fixture(scope="session")
def _toy_root_directory(tmp_path_factory):
    return save_checkpoint(tmp_path_factory.getbasetemp() / "neural" / "toy").parent


@pytest.fixture
def toy_model_directory(_toy_root_directory, monkeypatch):
    """The directory of the toy model, which is converted once into a session-wide cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(_toy_root_directory / "cache"))
    return _toy_root_directory / "toy"


@pytest.fixture
def unresponsive_hub(toy_model_directory, monkeypatch, tmp_path):
    """A loopback socket that replaces the Hugging Face endpoint and never responds."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield listener
