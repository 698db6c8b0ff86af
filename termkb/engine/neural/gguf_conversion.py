"""Convert a safetensors checkpoint to a GGUF file with 8-bit weights, for llama.cpp."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (registers bfloat16 with numpy)
import numpy as np
from safetensors import safe_open

from termkb.arrays import FloatArray
from termkb.errors import TermkbError

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "gpt2": gguf.MODEL_ARCH.GPT2,
}
#: Tensors that some checkpoints store, but that llama.cpp computes itself.
_DERIVED_TENSOR_SUFFIXES = (".attn.bias", ".attn.masked_bias", ".inv_freq")
_QUANTIZATION = gguf.GGMLQuantizationType.Q8_0
_QUANTIZATION_BLOCK_SIZE = 32
#: For each projection with rotary embeddings, the config key of its head count.
_ROTARY_HEAD_COUNT_KEYS = {"attn_q": "num_attention_heads", "attn_k": "num_key_value_heads"}


def convert_to_gguf(source_directory: Path, output_path: Path) -> None:
    """Convert the Hugging Face checkpoint in `source_directory`, and write it to `output_path`."""
    checkpoint_paths = sorted(source_directory.glob("model*.safetensors"))
    if not checkpoint_paths:
        is_directory = source_directory.is_dir()
        raise TermkbError("no model.safetensors file" if is_directory else "no such directory")
    config = json.loads((source_directory / "config.json").read_bytes())
    model_type = config.get("model_type")
    check_model_type(model_type)

    writer = gguf.GGUFWriter(output_path, model_type)
    writer.add_tokenizer_model("none")  # the client sends token ids
    writer.add_vocab_size(config["vocab_size"])
    add_metadata = _add_gpt2_metadata if model_type == "gpt2" else _add_llama_metadata
    layer_count = add_metadata(writer, config)
    writer.add_block_count(layer_count)
    name_map = gguf.get_tensor_name_map(_ARCHITECTURES[model_type], layer_count)
    for source_name, source_tensor in _read_tensors(checkpoint_paths):
        if (name := name_map.get_name(source_name, (".weight", ".bias"))) is None:
            raise TermkbError(f"unexpected tensor {source_name} in a {model_type} model")
        tensor = _convert_layout(name, source_tensor, config)
        if tensor.ndim == 2 and tensor.shape[1] % _QUANTIZATION_BLOCK_SIZE == 0:
            writer.add_tensor(name, gguf.quantize(tensor, _QUANTIZATION), raw_dtype=_QUANTIZATION)
        else:
            writer.add_tensor(name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def check_model_type(model_type: str | None) -> None:
    """Raise `TermkbError` unless `model_type` is a supported architecture."""
    if model_type not in _ARCHITECTURES:
        raise TermkbError(f"model_type is {model_type}, expected {' or '.join(_ARCHITECTURES)}")


def _add_llama_metadata(writer: gguf.GGUFWriter, config: dict[str, Any]) -> int:
    """Add the hyperparameters of a Llama or Qwen2 model, and return its layer count."""
    rope = config.get("rope_parameters") or config
    if config.get("rope_scaling") or rope.get("rope_type", "default") != "default":
        raise TermkbError("rope_scaling is not supported")
    head_count = config["num_attention_heads"]
    head_dimension = config.get("head_dim") or config["hidden_size"] // head_count
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(head_count)
    writer.add_head_count_kv(config.setdefault("num_key_value_heads", head_count))
    writer.add_key_length(head_dimension)
    writer.add_value_length(head_dimension)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(rope.get("rope_theta", 10_000))
    return int(config["num_hidden_layers"])


def _add_gpt2_metadata(writer: gguf.GGUFWriter, config: dict[str, Any]) -> int:
    """Add the hyperparameters of a GPT-2 model, and return its layer count."""
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(config.get("n_inner") or 4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    return int(config["n_layer"])


def _read_tensors(paths: list[Path]) -> Iterator[tuple[str, FloatArray]]:
    """Yield the name and float32 data of each tensor that is not derived."""
    for path in paths:
        with safe_open(path, "numpy") as checkpoint:
            names = checkpoint.offset_keys()
        for name in names:
            if not name.endswith(_DERIVED_TENSOR_SUFFIXES):
                # Reopened for each tensor, because closing releases the mapped pages.
                with safe_open(path, "numpy") as checkpoint:
                    yield name, checkpoint.get_tensor(name).astype(np.float32)


def _convert_layout(name: str, tensor: FloatArray, config: dict[str, Any]) -> FloatArray:
    """Return `tensor`, whose GGUF name is `name`, in the element order that llama.cpp expects."""
    if config["model_type"] == "gpt2" and name.startswith("blk."):
        return np.ascontiguousarray(tensor.T)
    head_count_key = _ROTARY_HEAD_COUNT_KEYS.get(name.split(".")[-2])
    if config["model_type"] == "llama" and head_count_key:
        # Transformers pairs the two halves of a head for rotation; llama.cpp pairs adjacent rows.
        halves = tensor.reshape(config[head_count_key], 2, -1, *tensor.shape[1:])
        return halves.swapaxes(1, 2).reshape(tensor.shape)
    return tensor
