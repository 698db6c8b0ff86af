"""The on-disk cache of converted models. A cache hit needs only `stat` calls, and no network."""

import os
import sys
import zlib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
lazy from subprocess import DEVNULL, PIPE, Popen  # would delay the first prompt by 4 ms

from termkb.errors import TermkbError
from termkb.system.paths import get_cache_directory

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M@93efa2f097d58c2a74874c7e644dbc9b0cee75a2"
WEIGHTS_FILENAME = "model.gguf"
TOKENIZER_FILENAME = "tokenizer.json"
DOWNLOAD_NOTICE_PREFIX = "downloading the neural model, once: "
_CACHE_FORMAT_VERSION = 1

#: A directory, a Hugging Face name with an optional `@revision`, or True for `DEFAULT_MODEL`.
type ModelSpec = bool | str | os.PathLike[str]


def resolve_model_name(model_spec: ModelSpec) -> str:
    """Return the model's Hugging Face name, or the absolute path of its directory.

    The path is absolute because the wrapper follows its shell's working directory.
    """
    model = DEFAULT_MODEL if isinstance(model_spec, bool) else os.path.expanduser(model_spec)
    return os.path.abspath(model) if os.path.isdir(model) else model


def prepare_model(model_spec: ModelSpec, on_download: Callable[[str], None] | None = None) -> Path:
    """Return the cache directory of the converted model, downloading and converting it if needed.

    A download passes one notice to `on_download`. Without that callback, it shows a progress bar on
    stderr.
    """
    if find_spec("llama_cpp") is None:
        raise TermkbError("`neural` extra is not installed")
    model = resolve_model_name(model_spec)
    directory = _get_model_directory(model)
    if not all((directory / name).exists() for name in (WEIGHTS_FILENAME, TOKENIZER_FILENAME)):
        _run_download_worker(model, directory, on_download)
    return directory


def format_disabled_notice(cause: Exception | str) -> str:
    """Return the notice for an unusable model. A phone shows only its first 40 columns."""
    return f"neural model off: {str(cause) or type(cause).__name__}"


def build_worker_command(module: str, *arguments: str) -> list[str]:
    """Return the argv that runs `module` of this package with `arguments`."""
    # `-P` keeps the working directory off `sys.path`, so that none of its files is imported.
    return [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments]


def _get_model_directory(model: str) -> Path:
    """Return the cache directory of `model`. It changes when a local model's files change."""
    version = model
    if os.path.isdir(model):
        paths = [path for path in sorted(Path(model).iterdir()) if path.is_file()]
        version = repr([(path, path.stat().st_mtime_ns) for path in paths])
    checksum = zlib.crc32(os.fsencode(f"{_CACHE_FORMAT_VERSION} {version}"))
    base_name = Path(model).name.partition("@")[0]
    return get_cache_directory() / "models" / f"{base_name}-{checksum:08x}"


def _run_download_worker(
    model: str, output_directory: Path, on_download: Callable[[str], None] | None
) -> None:
    """Install `model` in a subprocess, so that the memory used for conversion is released."""
    command = build_worker_command("download", model, str(output_directory))
    stderr = DEVNULL if on_download else None
    error_message = f"conversion of {model} was interrupted"
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=stderr, text=True) as process:
        for line in map(str.strip, process.stdout or ()):
            if not line.startswith(DOWNLOAD_NOTICE_PREFIX):
                error_message = line
            elif on_download:
                on_download(line)
        if process.wait():
            raise TermkbError(error_message)
