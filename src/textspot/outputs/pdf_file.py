"""The frame of a PDF file. Objects leave as they are made, where PDF libraries hold every page until the end."""

import zlib

HEADER = b"%PDF-1.5\n%\xe2\xe3\xcf\xd3\n"


class PdfFile:
    def __init__(self) -> None:
        self._offsets: list[int] = []
        self._pending, self._sent = bytearray(HEADER), 0

    def reserve(self) -> str:
        """A reference to an object that is added later."""
        self._offsets.append(0)
        return f"{len(self._offsets)} 0 R"

    def add(self, entries: str, stream: bytes | None = None, *, reference: str | None = None) -> str:
        """Add a dictionary, with a stream if given, and return its reference. An unfiltered stream is compressed."""
        reference = reference or self.reserve()
        number, body = int(reference.split()[0]), b""
        if stream is not None:
            if "/Filter" not in entries:
                entries, stream = entries + " /Filter /FlateDecode", zlib.compress(stream)
            entries, body = entries + f" /Length {len(stream)}", b"\nstream\n" + stream + b"\nendstream"
        self._offsets[number - 1] = self._sent + len(self._pending)
        self._pending += f"{number} 0 obj\n<< {entries} >>".encode() + body + b"\nendobj\n"
        return reference

    def take(self) -> bytes:
        """What has been added since the last call."""
        taken = bytes(self._pending)
        self._sent += len(taken)
        self._pending.clear()
        return taken

    def finish(self, catalog: str) -> bytes:
        """The rest of the file."""
        rest, size = self.take(), len(self._offsets) + 1
        table = f"xref\n0 {size}\n0000000000 65535 f \n" + "".join(f"{at:010} 00000 n \n" for at in self._offsets)
        return rest + f"{table}trailer\n<< /Size {size} /Root {catalog} >>\nstartxref\n{self._sent}\n%%EOF\n".encode()
