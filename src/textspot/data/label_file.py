"""A label file being read. It knows how far the reader has come, so that every error can say where."""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from textspot.core.errors import LabelError

Item = TypeVar("Item")

CONVERT = "textspot data convert"  # hints name it, since `eval` and `train` lack its options
MAX_FILE_BYTES = 2 * 10**9
MAX_PACKING = 200  # labels pack about 10 to 1, and pictures less
_ALWAYS_UNPACKED_BYTES = 10**8


def unpacked_limit(packed_bytes: int) -> int:
    return max(MAX_PACKING * packed_bytes, _ALWAYS_UNPACKED_BYTES)


class LabelFile:
    def __init__(self, path: Path, shown: str | None = None) -> None:
        self.path = path
        self.shown = shown or str(path)  # differs for a file out of a zip
        self.line: int | None = None
        self.notes: Counter[str] = Counter()  # what the reader left out or changed, by cause
        self._trail: list[tuple[str, object]] = []

    @property
    def where(self) -> str:
        place = ", ".join(f"{noun} {position}" for noun, position in self._trail)
        return self.shown + (f":{self.line}" if self.line else "") + (f": {place}" if place else "")

    @contextmanager
    def expecting(self, form: str) -> Iterator[None]:
        """Turns a reader's ValueError into a LabelError with the place and the expected form."""
        try:
            yield
        except UnicodeDecodeError as error:
            line = (self.line or 0) + error.object.count(b"\n", 0, error.start) + 1
            raise LabelError(f"{self.shown}:{line}: not UTF-8 text. Save it as UTF-8.") from error
        except json.JSONDecodeError as error:
            raise LabelError(
                f"{self.shown}:{self.line or error.lineno}: not valid JSON ({error.msg.removesuffix(' at')}, "
                f"column {error.colno}). Expected {form}"
            ) from error
        except (ValueError, RecursionError) as error:
            raise LabelError(f"{self.where}: {error}. Expected {form}") from error

    def content(self) -> bytes:
        try:
            size, limit = self.path.stat().st_size, MAX_FILE_BYTES
            if self.path.suffix.lower() == ".gz":
                limit = min(unpacked_limit(size), limit)
                with gzip.open(self.path) as file:
                    size = file.seek(limit + 1)  # stops at the end, and holds nothing in memory
                    if size <= limit:
                        file.seek(0)
                        return file.read()
            elif size <= limit:
                return self.path.read_bytes()
        except (OSError, EOFError, zlib.error) as error:
            raise LabelError(f"{self.shown}: {getattr(error, 'strerror', None) or f'damaged ({error})'}.") from error
        raise LabelError(f"{self.shown}: it holds over {limit // 10**6:,} MB, which is the limit. Unpack or split it.")

    def text(self) -> str:
        return self.content().decode("utf-8-sig")

    def lines(self) -> Iterator[str]:
        """Those that are not blank, without their padding."""
        for self.line, line in enumerate(self._raw_lines(), start=1):  # noqa: B020
            if stripped := line.lstrip("\ufeff").strip():  # joined files have a byte-order mark at each joint
                yield stripped
        self.line = None

    def _raw_lines(self) -> Iterable[str]:
        # Not splitlines(): a label's text may hold the other characters that it splits at.
        return self.text().replace("\r\n", "\n").replace("\r", "\n").split("\n")

    def json(self, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
        return json.loads(self.text(), object_hook=object_hook)

    def each(self, noun: str, items: Iterable[Item]) -> Iterator[Item]:
        """The items, with the number of the present one as part of `where`."""
        return (item for _, item in self._follow(noun, enumerate(items, start=1)))

    def entries(self, noun: str, table: object) -> Iterator[tuple[str, Any]]:
        """The keys and values of a JSON object, with the present key as part of `where`."""
        if not isinstance(table, dict):
            raise ValueError(f"found no object with a key for each {noun}")
        return self._follow(noun, table.items())

    def _follow(self, noun: str, pairs: Iterable[tuple[Any, Item]]) -> Iterator[tuple[Any, Item]]:
        for position, item in pairs:
            self._trail.append((noun, position))
            yield position, item
            self._trail.pop()


class StreamedFile(LabelFile):
    """Its lines are read as they are asked for, so it may be of any size."""

    def _raw_lines(self) -> Iterable[str]:
        with self.path.open(encoding="utf-8") as file:
            yield from file
