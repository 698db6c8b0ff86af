"""Worker process that downloads a model, unless it is local, and converts it to GGUF.

Usage: `python -m termkb.engine.neural.download MODEL OUTPUT_DIRECTORY`. The start of a download and
an error are each reported as one line on stdout. The process exits when its stdin closes.
"""

import os
import shutil
import sys
import tempfile
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

lazy from huggingface_hub import model_info, snapshot_download

from termkb.engine.neural.model_cache import (
    DOWNLOAD_NOTICE_PREFIX,
    TOKENIZER_FILENAME,
    WEIGHTS_FILENAME,
)
from termkb.history.entry import UNPRINTABLE_PATTERN
lazy from termkb.engine.neural.gguf_conversion import check_model_type, convert_to_gguf

#: The only files that are downloaded or read: no code and no pickle.
_ALLOWED_PATTERNS = ["config.json", TOKENIZER_FILENAME, "model*.safetensors"]
_MODEL_INFO_TIMEOUT_SECONDS = 5.0
_MAX_ETAG_TIMEOUT_SECONDS = 86_400
_MAX_ERROR_LENGTH = 200


def install_model(model: str, output_directory: Path) -> None:
    """Write the GGUF weights and the tokenizer of `model` to `output_directory`."""
    is_local = os.path.isabs(model) or model.startswith(".")
    source_directory = Path(model) if is_local else _download_model(model)
    output_directory.mkdir(parents=True, exist_ok=True)
    # Other processes may install the same model concurrently, so each file is renamed atomically.
    with tempfile.TemporaryDirectory(dir=output_directory) as temporary_name:
        staging_directory = Path(temporary_name)
        convert_to_gguf(source_directory, staging_directory / WEIGHTS_FILENAME)
        shutil.copyfile(
            source_directory / TOKENIZER_FILENAME, staging_directory / TOKENIZER_FILENAME
        )
        for filename in (TOKENIZER_FILENAME, WEIGHTS_FILENAME):
            (staging_directory / filename).replace(output_directory / filename)


def _download_model(model: str) -> Path:
    """Return the snapshot directory of `model` (`NAME[@REVISION]`), downloading it if needed."""
    name, _, revision = model.partition("@")
    get_snapshot = partial(
        snapshot_download, name, revision=revision or None, allow_patterns=_ALLOWED_PATTERNS
    )
    with suppress(OSError):
        cached_directory = Path(get_snapshot(local_files_only=True))
        if all(any(cached_directory.glob(pattern)) for pattern in _ALLOWED_PATTERNS):
            return cached_directory
    # Requested first, because `snapshot_download` never times out if packets are dropped.
    info = model_info(name, revision=revision or None, timeout=_MODEL_INFO_TIMEOUT_SECONDS)
    if info.config:
        check_model_type(info.config.get("model_type"))
    print(f"{DOWNLOAD_NOTICE_PREFIX}{name}", flush=True)
    print(f"termkb: {DOWNLOAD_NOTICE_PREFIX}{name}", file=sys.stderr)
    snapshot_directory = Path(get_snapshot())
    _remove_incomplete_downloads(snapshot_directory)
    return snapshot_directory


def _remove_incomplete_downloads(snapshot_directory: Path) -> None:
    for blob in map(Path.resolve, snapshot_directory.iterdir()):
        for incomplete_file in blob.parent.glob(f"{blob.name}.*.incomplete"):
            incomplete_file.unlink(missing_ok=True)


def _exit_when_stdin_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)  # `sys.exit` would wait for the download threads


def _clamp_etag_timeout() -> None:
    """Limit `HF_HUB_ETAG_TIMEOUT`. Some mirrors set decades, which overflows `epoll`."""
    seconds = os.environ.get("HF_HUB_ETAG_TIMEOUT", "")
    if seconds.isdecimal():
        os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(seconds), _MAX_ETAG_TIMEOUT_SECONDS))


def main(model: str, output_directory: str) -> int:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    _clamp_etag_timeout()
    os.nice(5)  # the user may be typing meanwhile
    threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    try:
        install_model(model, Path(output_directory))
    except KeyboardInterrupt:
        return 1
    except Exception as error:  # five libraries, with no common exception type
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        message = f"{model.partition('@')[0]}: {cause[:_MAX_ERROR_LENGTH]}"
        print(UNPRINTABLE_PATTERN.sub("?", message))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
