"""Tables of figures, for the terminal and for reports."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the first ones; the rest hold numbers, and are aligned right

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        forms = [f"{'<' if index < self.text_columns else '>'}{width}" for index, width in enumerate(widths)]
        return "\n".join("   ".join(map(format, line, forms)).rstrip() for line in lines)
