"""Stores unsaved text on disk, so that it can be recovered after a dropped connection."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from termkb.editor.draft_delta import DeltaCodec
from termkb.editor.file_io import EditTarget
from termkb.history.privacy.exclusions import Exclusions
from termkb.system.atomic_write import write_file_atomically
from termkb.system.paths import create_data_directory, get_data_directory
lazy from termkb.history.deletion.forget_operation import remove_matching_lines

_PLAIN_SUFFIX, _DELTA_SUFFIX = ".txt", ".delta"


class DraftStore:
    """The drafts of one edit target. Each editor writes a separate file, to avoid conflicts."""

    def __init__(self, target: EditTarget, exclusions: Exclusions, *, is_enabled: bool) -> None:
        self._is_enabled = is_enabled
        self._exclusions = exclusions
        self._codec = DeltaCodec(target.text, target.version)
        self._directory = get_data_directory() / "drafts"
        self._target_hash = hashlib.sha256(os.fsencode(target.path or "-")).hexdigest()[:16]
        suffix = _DELTA_SUFFIX if target.is_private else _PLAIN_SUFFIX
        self._draft_path = self._directory / f"{self._target_hash}-{time.time_ns()}{suffix}"
        #: The path and text of the draft that `recover_draft` returned.
        self._recovered_draft: tuple[Path, str] | None = None
        self._saved_text: str | None = None
        #: The lines last written to the draft, and those that `termkb forget` then deleted.
        self._written_lines: list[bytes] = []
        self._erased_lines: set[bytes] = set()

    def recover_draft(self, current_text: str) -> str | None:
        """Return the newest draft of an earlier editor that differs from `current_text`, if any.

        Newer drafts that equal `current_text` are deleted.
        """
        paths = self._directory.glob(f"{self._target_hash}-*") if self._is_enabled else ()
        for path in sorted(paths, reverse=True):
            with suppress(OSError):
                text = path.read_bytes().decode(errors="surrogateescape")
                if path.suffix == _DELTA_SUFFIX:
                    text = self._codec.decode_delta(text)
                if text != current_text:
                    self._recovered_draft = path, text
                    return text
                path.unlink()
        return None

    def adopt_recovered_draft(self) -> None:
        """Move the recovered draft into this editor's draft file."""
        if self._recovered_draft:
            path, text = self._recovered_draft
            with suppress(OSError):
                self.save_draft(text)  # not a rename: its format may differ from this editor's
                path.unlink()

    def save_draft(self, text: str) -> None:
        """Write `text` to this editor's draft file, unless it was the last text written."""
        # An editor that gets SIGHUP hours late must not recreate a draft that another has adopted.
        if not self._is_enabled or text == self._saved_text:
            return
        create_data_directory(self._directory.parent)
        self._directory.mkdir(0o700, exist_ok=True)
        self._exclusions.poll()
        written_version = None
        # A `forget` that arrives during the write may have read the previous draft.
        while written_version != self._exclusions.version:
            written_version = self._exclusions.version
            self._write_draft(text)
            self._exclusions.poll()
        self._saved_text = text

    def delete_draft(self) -> None:
        """Delete this editor's draft file, if it exists."""
        self._saved_text = None
        with suppress(OSError):
            self._draft_path.unlink()

    def _write_draft(self, text: str) -> None:
        """Write `text` without the lines that contain forgotten text."""
        data = text.encode(errors="surrogateescape")
        for target in self._exclusions.targets:
            if not target.exact:
                data = remove_matching_lines(data, target.text)
        if self._draft_path.suffix == _DELTA_SUFFIX:
            delta = self._codec.encode_delta(data.decode(errors="surrogateescape"))
            data = delta.encode(errors="surrogateescape")
        if self._exclusions.missed_count:
            # The forgotten text is unknown, but the draft shows which lines had it.
            with suppress(FileNotFoundError):
                remaining_lines = self._draft_path.read_bytes().split(b"\n")
                self._erased_lines |= set(self._written_lines) - {b"", *remaining_lines}
        lines = [
            line
            for line in data.split(b"\n")
            if not any(erased_line in line for erased_line in self._erased_lines)
        ]
        write_file_atomically(self._draft_path, b"\n".join(lines))
        self._written_lines = lines
