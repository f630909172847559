"""What `POST /read` answers: its schema, and its bytes."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel, Field

from textspot.outputs.html import embedded
from textspot.outputs.jsonl import prediction
from textspot.outputs.page import Page

_PREVIEW_SIDE = 1600


class Word(BaseModel):
    text: str
    score: float = Field(ge=0, le=1)
    polygon: list[tuple[float, float]] = Field(description="(x, y) pixels, clockwise from the word's own top left")
    angle: float | None = Field(description="The reading direction in degrees, clockwise from rightward")
    line: int


class Prediction(BaseModel):
    image: str
    page: int
    width: int
    height: int
    words: list[Word] = Field(description="In reading order")
    preview: str | None = Field(None, description="The picture as a data URL, if asked for")


class Answer(BaseModel):
    pages: list[Prediction]


class Refusal(BaseModel):
    detail: str


def write_answer(pages: Iterable[Page]) -> Iterator[bytes]:
    """Pages that have their pixels get a preview: a browser cannot show HEIC, TIFF or PDF by itself."""
    yield b'{"pages": ['
    for index, page in enumerate(pages):
        more = {} if page.pixels is None else {"preview": embedded(page.pixels, _PREVIEW_SIDE)}
        yield b", " * (index > 0) + prediction(page, **more)
    yield b"]}"
