"""Extraction of a bundle from the assets of an Android package (APK)."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from termkb.bundle.binary_format import HEADER_BYTES, is_bundle_header
from termkb.errors import TermkbError

MAX_ASSET_BYTES = 2**30


@contextmanager
def extract_bundle(apk_path: Path) -> Iterator[Path]:
    """Yield the path of a temporary copy of the first bundle among the APK's assets."""
    with tempfile.NamedTemporaryFile(prefix="termkb-") as temporary_file:
        try:
            with (
                zipfile.ZipFile(apk_path) as apk,
                apk.open(_find_bundle_entry(apk, apk_path)) as asset,
            ):
                shutil.copyfileobj(asset, temporary_file)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise TermkbError(f"{apk_path}: the APK is corrupt or encrypted") from error
        temporary_file.flush()
        yield Path(temporary_file.name)


def _find_bundle_entry(apk: zipfile.ZipFile, apk_path: Path) -> zipfile.ZipInfo:
    for entry in apk.infolist():
        if not entry.filename.startswith("assets/"):
            continue
        with apk.open(entry) as asset:
            if not is_bundle_header(asset.read(HEADER_BYTES)):
                continue
        if entry.file_size > MAX_ASSET_BYTES:
            raise TermkbError(
                f"{apk_path}: its bundle has {entry.file_size:,} bytes; the limit is 1 GiB"
            )
        return entry
    raise TermkbError(f"{apk_path}: no termkb bundle among its assets")
