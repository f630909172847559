"""A folder with a result file for each input, and the journal that lets a job resume."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from textspot.core.errors import OptionError
from textspot.reading.many import Task

JOURNAL, _DRAFT = ".textspot-journal", ".textspot-draft"
_PARTIAL = ".partial"
_LONGEST_NAME = 220  # bytes, which leaves room for a number and a suffix
_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;  -- keeps a second job out, until this one ends or dies
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS results (input BLOB, suffix TEXT, name BLOB UNIQUE, stamp TEXT, PRIMARY KEY (input, suffix));
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class Entry:
    """An input, as the journal knows it."""

    key: bytes  # its absolute path, or the digest of what came through a pipe
    stamp: str  # changes when the file or the settings do
    name: str  # the one that its result should have, less the suffix


class OutputFolder:
    def __init__(self, folder: Path, journal: sqlite3.Connection, suffix: str) -> None:
        self._folder, self._journal, self._suffix = folder, journal, suffix
        self._inside = os.path.join(os.path.abspath(folder), "")

    def is_done(self, entry: Entry) -> bool:
        name, stamp = self._row(entry)
        return name is not None and stamp == entry.stamp and (self._folder / name).is_file()

    def wrote(self, path: str) -> bool:
        """Whether the file is a result. Those that lie beside the inputs must not be read in their turn."""
        absolute = os.path.abspath(path)
        return absolute.startswith(self._inside) and self._is_claimed(absolute.removeprefix(self._inside))

    @contextmanager
    def draft(self) -> Iterator[BinaryIO]:
        """A file that is lost unless it is kept."""
        try:
            with (self._folder / _DRAFT).open("wb") as file:
                yield file
        finally:
            (self._folder / _DRAFT).unlink(missing_ok=True)

    def keep(self, draft: BinaryIO, entry: Entry, *, is_whole: bool) -> None:
        """The pages before a bad one get a name of their own, and never take the place of a whole result."""
        is_empty = not draft.tell()
        draft.close()
        if is_empty and not is_whole:
            return
        path = self._folder / self._claim(entry)
        partial = path.with_name(path.name + _PARTIAL)
        path.parent.mkdir(parents=True, exist_ok=True)
        (self._folder / _DRAFT).replace(path if is_whole else partial)
        if is_whole:
            partial.unlink(missing_ok=True)
            query = "UPDATE results SET stamp = ? WHERE input = ? AND suffix = ?"
            self._journal.execute(query, (entry.stamp, entry.key, self._suffix))

    def _claim(self, entry: Entry) -> str:
        """An input keeps its name from job to job. One that another input or a stranger's file has gets a number."""
        name, _ = self._row(entry)
        if name is None:
            names = (f"{entry.name}{f'-{number}' if number > 1 else ''}{self._suffix}" for number in count(1))
            name = next(n for n in names if not self._is_claimed(n) and not os.path.lexists(self._folder / n))
        row = entry.key, self._suffix, os.fsencode(name)
        self._journal.execute("REPLACE INTO results VALUES (?, ?, ?, NULL)", row)
        return name

    def _row(self, entry: Entry) -> tuple[str | None, str | None]:
        query = "SELECT name, stamp FROM results WHERE input = ? AND suffix = ?"
        row = self._journal.execute(query, (entry.key, self._suffix)).fetchone()
        return (os.fsdecode(row[0]), row[1]) if row else (None, None)

    def _is_claimed(self, name: str) -> bool:
        return bool(self._journal.execute("SELECT 1 FROM results WHERE name = ?", (os.fsencode(name),)).fetchone())


@contextmanager
def open_output_folder(folder: Path, suffix: str) -> Iterator[OutputFolder]:
    """Raises OptionError if another job has the folder, or its journal is damaged."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / JOURNAL, timeout=0, isolation_level=None)) as journal:
            journal.executescript(_SET_UP)
            yield OutputFolder(folder, journal, suffix)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise OptionError(
                f"{folder}: another job is writing here. Wait for it, or choose another folder."
            ) from error
        raise OptionError(f"{folder / JOURNAL}: {error}.") from error


def common_folder(paths: Iterable[str]) -> str:
    """The deepest folder that holds all of these files and folders. Results are laid out as they lie in it."""
    real = [os.path.abspath(path) for path in paths if os.path.isfile(path) or os.path.isdir(path)]
    try:
        return os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in real])
    except ValueError:  # none, or on several drives
        return ""


def entry_for(task: Task, root: str, settings: str) -> Entry:
    """Call it before reading, so that a file that changes meanwhile is read again by the next job."""
    if isinstance(task.source, bytes):
        return Entry(hashlib.sha256(task.source).digest(), settings, "piped")
    path = os.path.abspath(task.shown)
    try:
        status = os.stat(path)
        stamp = f"{settings} {status.st_size} {status.st_mtime_ns}"
    except OSError:  # reading says what is wrong
        stamp = ""
    parent, name = os.path.split(os.path.relpath(path, root) if root else os.path.basename(path))
    return Entry(os.fsencode(path), stamp, os.path.join(parent, os.fsdecode(os.fsencode(name)[:_LONGEST_NAME])))
