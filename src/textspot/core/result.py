"""What reading gives. Coordinates are (x, y) pixels of the upright image, from its top left corner."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    score: float  # from 0 to 1: about the chance that the word is there and read right
    polygon: tuple[tuple[float, float], ...]  # clockwise from the word's own top left: top edge, then bottom edge
    angle_deg: float | None  # of the reading direction, clockwise from rightward; None if the model has no direction


@dataclass(frozen=True, slots=True)
class Line:
    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True, slots=True)
class Result:
    """The text of one picture or page, in reading order."""

    lines: tuple[Line, ...]
    width: int
    height: int
    page: int = 1
    preview: str | None = field(default=None, repr=False, compare=False)  # a data URL, kept only under IPython

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for line in self.lines for word in line.words)

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def to_dict(self) -> dict[str, Any]:
        """A prediction line, less its `image`, in plain Python types."""
        words = [
            {"polygon": [list(p) for p in w.polygon], "text": w.text, "score": w.score, "angle": w.angle_deg, "line": n}
            for n, line in enumerate(self.lines, start=1)
            for w in line.words
        ]
        return {"page": self.page, "width": self.width, "height": self.height, "words": words}

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return str(resolve_name("textspot.outputs.notebook:as_html")(self))
