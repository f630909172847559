"""The result formats. A writer is imported when it is used, so that the command line starts quickly."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from textspot.outputs.page import Page

FormatName = Literal["text", "jsonl", "csv", "hocr", "alto", "pdf", "crops", "drawings"]


@dataclass(frozen=True)
class Format:
    writer: str
    suffix: str
    media_type: str
    pictured: bool = False  # its pages need their pixels, and it is not text

    def write(self, pages: Iterable["Page"], **options: object) -> Iterator[bytes]:
        """The file in pieces, each given as soon as its page has come. No pages give no file."""
        remaining = iter(pages)
        if first := next(remaining, None):
            yield from resolve_name(f"textspot.outputs.{self.writer}")(chain([first], remaining), **options)


FORMATS: dict[str, Format] = {
    "text": Format("text:write_text", ".txt", "text/plain"),
    "jsonl": Format("jsonl:write_jsonl", ".jsonl", "application/jsonl"),
    "csv": Format("csv:write_csv", ".csv", "text/csv"),
    "hocr": Format("hocr:write_hocr", ".hocr", "text/vnd.hocr+html"),
    "alto": Format("alto:write_alto", ".xml", "application/xml"),
    "pdf": Format("pdf:write_pdf", ".pdf", "application/pdf", pictured=True),
    "crops": Format("pictures:write_crops", ".crops.zip", "application/zip", pictured=True),
    "drawings": Format("pictures:write_drawings", ".words.zip", "application/zip", pictured=True),
}
