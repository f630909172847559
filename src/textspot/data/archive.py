"""Zips of labels and pictures, unpacked within limits."""

import atexit
import hashlib
import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path, PureWindowsPath

from textspot.core.errors import LabelError
from textspot.data.label_file import MAX_PACKING, unpacked_limit

MAX_ENTRIES = 1_000_000
MAX_BYTES = 50 * 10**9


@cache
def scratch_folder() -> Path:
    """For pictures that have no file of their own. It lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="textspot-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def unpack(archive: Path, cache_folder: Path | None = None) -> Path:
    """The folder with a zip's files. One that is in `cache_folder` already is not unpacked again."""
    status, parent = archive.stat(), cache_folder or scratch_folder()
    identity = repr((archive.resolve(), status.st_size, status.st_mtime_ns))
    folder = parent / f"zip-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    if folder.exists():
        return folder
    parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            zipfile.ZipFile(archive, metadata_encoding="utf-8") as packed,
            tempfile.TemporaryDirectory(dir=parent) as draft,
        ):
            _check(packed.infolist(), status.st_size, shutil.disk_usage(parent).free)
            (files := Path(draft, "files")).mkdir()
            for entry in packed.infolist():
                entry.filename = entry.filename.replace("\\", "/")  # as some Windows programs write them
                packed.extract(entry, files)
            files.rename(folder)
    except LabelError as error:
        raise LabelError(f"{archive}: {error}") from error
    except UnicodeDecodeError as error:
        raise LabelError(f"{archive}: its file names are not UTF-8. Unpack it, and give the folder.") from error
    except Exception as error:  # each kind of compression raises errors of its own
        raise LabelError(f"{archive}: the zip cannot be unpacked ({error}).") from error
    return folder


def leaves_its_folder(name: str) -> bool:
    path = PureWindowsPath(name)  # which knows drives, and both kinds of slash
    return bool(path.anchor) or ".." in path.parts


def _check(entries: list[zipfile.ZipInfo], packed_bytes: int, free_bytes: int) -> None:
    """The stated sizes can be trusted: zipfile never unpacks more than an entry states."""
    total = sum(entry.file_size for entry in entries)
    if len(entries) > MAX_ENTRIES or total > min(MAX_BYTES, unpacked_limit(packed_bytes)):
        raise LabelError(
            f"it unpacks to {total // 10**6:,} MB in {len(entries):,} files. The limit is {MAX_ENTRIES:,} files, "
            f"{MAX_BYTES // 10**9} GB and {MAX_PACKING} times the zip's size. Unpack it, and give the folder."
        )
    if total > free_bytes:
        raise LabelError(f"it unpacks to {total // 10**6:,} MB, and the disk has less room. Set TMPDIR to another.")
    for entry in entries:
        if leaves_its_folder(entry.filename):
            raise LabelError(f"the entry {entry.filename!r} points outside the zip, so nothing was unpacked.")
        if entry.flag_bits & 1:
            raise LabelError("it is locked with a password. Unpack it, and give the folder.")
