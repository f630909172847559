"""`Spotter`: pictures in, results out."""

import copy
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import cast

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Pixels
from textspot.core.cores import Device, core_count
from textspot.core.errors import ImageError, OptionError
from textspot.core.families import FAMILIES
from textspot.core.image import Source, load_image, load_pages
from textspot.core.model_folder import SHIPPED, read_model
from textspot.core.result import Line, Result, Word
from textspot.reading.compact.paddle import PaddleReader
from textspot.reading.compact.spot import CompactSpotting
from textspot.reading.constraint import Constraint
from textspot.reading.many import Polygons, Step, Task, own_steps, read_steps
from textspot.reading.order import Spotted, arrange
from textspot.reading.runner import Runner, engine_for

Spotting = Callable[[Pixels], list[Spotted]]

_MOST_POINTS, _FARTHEST = 1000, 1e7


class Spotter:
    """Finds and reads the words in pictures. One `Spotter` can be shared by threads.

    Args:
        model: A model folder. By default, the model that ships in the package.
        threads: How many cores the networks may use. By default, all.
        min_score: Words that score less are left out. By default, the model's own threshold.
        device: "cpu", or "cuda" for an NVIDIA GPU.
        reader: A PaddleOCR recogniser in ONNX, to read in place of the model's own.
        allow, pattern, lexicon: See `constrained`.

    Raises:
        ModelError: The folder is missing, damaged or of a newer format, or the device cannot be used.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        min_score: float | None = None,
        device: Device = "cpu",
        reader: str | os.PathLike[str] | None = None,
        allow: str | None = None,
        pattern: str | None = None,
        lexicon: Iterable[str] | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be 1 or more, got {threads}")
        stored = read_model(SHIPPED if model is None else Path(model))
        self._info, self._engine = stored.info, engine_for(stored, device)
        self._alphabet = Alphabet(stored.info.alphabet)
        self._min_score = _checked_score(min_score, stored.info.settings.min_score)
        self._device, self._reader = device, None if reader is None else PaddleReader.open(Path(reader))
        if self._reader:
            self._need_compact("other readers")
        self.threads = threads or core_count()
        self._runners: dict[int, dict[str, Runner]] = {}  # by thread count
        self._spottings: dict[int, Spotting] = {}
        self._lock = threading.Lock()
        self._constraint: Constraint | None = None
        self._constraint = self._constraint_of(allow, pattern, lexicon)

    def constrained(
        self,
        *,
        allow: str | None = None,
        pattern: str | None = None,
        lexicon: Iterable[str] | None = None,
        min_score: float | None = None,
    ) -> "Spotter":
        """A spotter that shares this one's networks, and reads each word as the likeliest that meets all of these.

        A word that is far from any such reading scores low, and so is left out. What is not given stays as it is.

        Args:
            allow: Only these characters.
            pattern: A regular expression that the whole word matches.
            lexicon: The words that may occur. Case and accents are given as it spells them.
            min_score: In place of this spotter's.

        Raises:
            OptionError: One of them cannot be used.
        """
        other = copy.copy(self)
        other._constraint = self._constraint_of(allow, pattern, lexicon)
        other._min_score = _checked_score(min_score, self._min_score)
        other._spottings = {}
        return other

    def _constraint_of(
        self, allow: str | None, pattern: str | None, lexicon: Iterable[str] | None
    ) -> Constraint | None:
        if allow is None and pattern is None and lexicon is None:
            return self._constraint
        self._need_compact("allow, pattern and lexicon")
        if self._reader:
            raise OptionError("allow, pattern and lexicon work with the model's own reader, not with another.")
        return Constraint(self._alphabet, allow, pattern, lexicon, self._constraint)

    def _need_compact(self, what: str) -> None:
        if self._info.family != "compact":
            raise OptionError(f"{what} need a model of the compact family, and this one is {self._info.family}.")

    def __call__(self, source: Source) -> Result:
        """Read a path, bytes, a PIL image or an RGB array.

        Raises:
            ImageError: It is missing, damaged, too large or not a picture, or it has several pages: see `pages`.
        """
        return self._read_here(load_image(source), 1)

    def read_polygons(self, source: Source, polygons: Iterable[Sequence[Sequence[float]]]) -> Result:
        """Read inside the given polygons of (x, y) points, without detection.

        Each gives one word, on a line of its own and in the order given, whatever it scores. The word keeps its
        polygon, and its text may have spaces or be empty. Raises ImageError and OptionError.
        """
        return self._read_here(load_image(source), 1, list(polygons))

    def pages(self, source: Source) -> Iterator[Result]:
        """Read each page of a PDF or TIFF in turn. Any other picture is one page. Raises ImageError."""
        for page, pixels in enumerate(load_pages(source), start=1):
            yield self._read_here(pixels, page)

    def read_many(self, sources: Iterable[Source | ImageError]) -> Iterator[list[Result] | ImageError]:
        """Read many sources at once, a page on each core.

        Gives each source's pages, in the order of the sources, or the error that kept it from being read.
        """
        if isinstance(sources, str | bytes | os.PathLike):
            raise TypeError("read_many takes a list of sources. For one, call the spotter itself.")
        with closing(self.steps(map(Task, sources))) as steps:
            while own := list(own_steps(steps)):
                pages = [step.result for step in own if step.result]
                if error := next((step.error for step in own if step.error), None):
                    error.pages_read = tuple(pages)
                yield error or pages

    def steps(self, tasks: Iterable[Task], pool: Executor | None = None) -> Generator[Step, None, None]:
        """Each task's pages and errors as they come. Callers that give one pool share the cores between them."""
        own = pool or ThreadPoolExecutor(self.threads)
        try:
            yield from read_steps(tasks, self._read, own, self.threads, shared=pool is not None)
        finally:
            if own is not pool:
                own.shutdown(wait=False)

    def _read_here(self, pixels: Pixels, page: int, polygons: Polygons | None = None) -> Result:
        result = self._read(pixels, page, polygons, self.threads)
        in_notebook = "ipykernel" in sys.modules
        return resolve_name("textspot.outputs.notebook:with_preview")(result, pixels) if in_notebook else result

    def _read(self, pixels: Pixels, page: int, polygons: Polygons | None, threads: int) -> Result:
        height, width = pixels.shape[:2]
        if polygons is not None:
            return Result(tuple(self._read_inside(pixels, polygons, threads)), width, height, page)
        kept = [word for word in self._spotting(threads)(pixels) if word.score >= self._min_score]
        lines = (Line(tuple(_to_word(word, width, height) for word in line)) for line in arrange(kept))
        return Result(tuple(lines), width, height, page)

    def _read_inside(self, pixels: Pixels, polygons: Polygons, threads: int) -> Iterator[Line]:
        self._need_compact("given polygons")
        given = [_checked(polygon, number) for number, polygon in enumerate(polygons, start=1)]
        spotting, (height, width) = cast(CompactSpotting, self._spotting(threads)), pixels.shape[:2]
        for number, polygon in enumerate(given, start=1):
            if (polygon.max(axis=0) <= 0).any() or (polygon.min(axis=0) >= (width, height)).any():
                raise OptionError(f"polygon {number} lies outside the {width}×{height} picture.")
            spotted = spotting.read_polygon(pixels, polygon)
            word = _to_word(spotted, width, height) if spotted else Word("", 0, (), 0)
            yield Line((replace(word, polygon=tuple(map(tuple, polygon.tolist()))),))

    def _spotting(self, threads: int) -> Spotting:
        with self._lock:
            if threads not in self._runners:
                self._runners[threads] = self._engine.runners(threads)
            if threads not in self._spottings:
                settings = replace(self._info.settings, min_score=self._min_score)
                spotting = FAMILIES[self._info.family].spotting(self._runners[threads], settings, self._alphabet)
                if self._reader:
                    spotting = spotting.reading_with(self._reader.transcriber(threads, self._device))
                self._spottings[threads] = spotting.under(self._constraint) if self._constraint else spotting
            return self._spottings[threads]


def _checked_score(min_score: float | None, otherwise: float) -> float:
    if min_score is not None and not 0 <= min_score <= 1:
        raise ValueError(f"min_score must lie in [0, 1], got {min_score}")
    return otherwise if min_score is None else float(min_score)


def _checked(polygon: Sequence[Sequence[float]], number: int) -> Floats:
    problem = OptionError(f"polygon {number} must be a list of 4 to {_MOST_POINTS} [x, y] points, in pixels.")
    try:
        points = np.array(polygon, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise problem from error
    if points.shape[1:] != (2,) or not 4 <= len(points) <= _MOST_POINTS or not (np.abs(points) < _FARTHEST).all():
        raise problem
    return points


def _to_word(word: Spotted, width: int, height: int) -> Word:
    outline = ribbons.to_polygon(word.ribbon) if word.outline is None else word.outline
    polygon = np.clip(np.asarray(outline, float), 0, (width, height)).round(1)
    x, y = ribbons.chord(word.ribbon)
    angle_deg = round(float(np.degrees(np.arctan2(y, x))), 1) + 0.0 if word.outline is None else None  # no -0
    return Word(word.text, round(float(word.score), 3), tuple(map(tuple, polygon.tolist())), angle_deg)
