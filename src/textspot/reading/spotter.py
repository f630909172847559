"""`Spotter`: pictures in, results out."""

import copy
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from pkgutil import resolve_name
from typing import cast

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Pixels
from textspot.core.cores import core_count
from textspot.core.errors import ImageError, OptionError
from textspot.core.families import FAMILIES
from textspot.core.image import Source, load_image, load_pages
from textspot.core.model_folder import SHIPPED, read_model
from textspot.core.result import Line, Result, Word
from textspot.reading.compact.spot import CompactSpotting
from textspot.reading.constraint import Constraint
from textspot.reading.order import Spotted, arrange
from textspot.reading.runner import Device, engine_for

Spotting = Callable[[Pixels], list[Spotted]]

_MOST_POINTS, _FARTHEST = 1000, 1e7
_QUEUED_PER_THREAD = 8  # enough that one slow file does not leave the other threads idle


class Spotter:
    """Finds and reads the words in pictures. One `Spotter` can be shared by threads.

    Args:
        model: A model folder. By default, the model that ships in the package.
        threads: How many cores the networks may use. By default, all.
        min_score: Words that score less are left out. By default, the model's own threshold.
        device: "cpu", or "cuda" for an NVIDIA GPU.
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
        allow: str | None = None,
        pattern: str | None = None,
        lexicon: Iterable[str] | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be 1 or more, got {threads}")
        if min_score is not None and not 0 <= min_score <= 1:
            raise ValueError(f"min_score must lie in [0, 1], got {min_score}")
        stored = read_model(SHIPPED if model is None else Path(model))
        self._info, self._engine = stored.info, engine_for(stored, device)
        self._settings = self._info.settings if min_score is None else replace(self._info.settings, min_score=min_score)
        self._threads = threads or core_count()
        self._by_threads: dict[int, Spotting] = {}
        self._lock = threading.Lock()
        self._constraint = self._constraint_of(allow, pattern, lexicon)

    def constrained(
        self, *, allow: str | None = None, pattern: str | None = None, lexicon: Iterable[str] | None = None
    ) -> "Spotter":
        """A spotter that shares this one's networks, and reads each word as the likeliest that meets all of these.

        A word that is far from any such reading scores low, and so is left out.

        Args:
            allow: Only these characters.
            pattern: A regular expression that the whole word matches.
            lexicon: The words that may occur. Case and accents are given as it spells them.

        Raises:
            OptionError: One of them cannot be used.
        """
        other = copy.copy(self)
        other._constraint = self._constraint_of(allow, pattern, lexicon)
        return other

    def _constraint_of(
        self, allow: str | None, pattern: str | None, lexicon: Iterable[str] | None
    ) -> Constraint | None:
        if allow is None and pattern is None and lexicon is None:
            return None
        self._need_compact("allow, pattern and lexicon")
        return Constraint(Alphabet(self._info.alphabet), allow, pattern, lexicon)

    def _need_compact(self, what: str) -> None:
        if self._info.family != "compact":
            raise OptionError(f"{what} need a model of the compact family, and this one is {self._info.family}.")

    def __call__(self, source: Source) -> Result:
        """Read a path, bytes, a PIL image or an RGB array.

        Raises:
            ImageError: It is missing, damaged, too large or not a picture, or it has several pages: see `pages`.
        """
        return self._read(load_image(source), 1, self._threads)

    def read_polygons(self, source: Source, polygons: Iterable[Sequence[Sequence[float]]]) -> Result:
        """Read inside the given polygons of (x, y) points, without detection.

        Each gives one word, on a line of its own and in the order given, whatever it scores. The word keeps its
        polygon, and its text may have spaces or be empty. Raises ImageError and OptionError.
        """
        self._need_compact("given polygons")
        given = [_checked(polygon, number) for number, polygon in enumerate(polygons, start=1)]
        pixels, spotting = load_image(source), cast(CompactSpotting, self._spotting(self._threads))
        height, width = pixels.shape[:2]
        lines = []
        for number, polygon in enumerate(given, start=1):
            if (polygon.max(axis=0) <= 0).any() or (polygon.min(axis=0) >= (width, height)).any():
                raise OptionError(f"polygon {number} lies outside the {width}×{height} picture.")
            spotted = spotting.read_polygon(pixels, polygon)
            word = _to_word(spotted, width, height) if spotted else Word("", 0, (), 0)
            lines.append(Line((replace(word, polygon=tuple(map(tuple, polygon.tolist()))),)))
        return Result(tuple(lines), width, height)

    def pages(self, source: Source) -> Iterator[Result]:
        """Read each page of a PDF or TIFF in turn. Any other picture is one page. Raises ImageError."""
        return self._pages(source, self._threads)

    def read_many(self, sources: Iterable[Source]) -> Iterator[list[Result] | ImageError]:
        """Read many sources at once, one on each core.

        Gives each source's pages, in the order of the sources, or the error that kept it from being read.
        """
        pool = ThreadPoolExecutor(self._threads)
        queue: deque[Future[list[Result] | ImageError]] = deque()
        remaining = iter(sources)
        first = list(islice(remaining, 2))
        threads = self._threads if len(first) == 1 else 1  # a lone source has every core to itself
        try:
            for source in chain(first, remaining):
                queue.append(pool.submit(self._pages_or_error, source, threads))
                if len(queue) >= _QUEUED_PER_THREAD * self._threads:
                    yield queue.popleft().result()
            while queue:
                yield queue.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _pages_or_error(self, source: Source, threads: int) -> list[Result] | ImageError:
        pages: list[Result] = []
        try:
            for page in self._pages(source, threads):
                pages.append(page)
        except ImageError as error:
            error.pages_read = tuple(pages)
            return error
        return pages

    def _pages(self, source: Source, threads: int) -> Iterator[Result]:
        for page, pixels in enumerate(load_pages(source), start=1):
            yield self._read(pixels, page, threads)

    def _read(self, pixels: Pixels, page: int, threads: int) -> Result:
        height, width = pixels.shape[:2]
        kept = [word for word in self._spotting(threads)(pixels) if word.score >= self._settings.min_score]
        lines = (Line(tuple(_to_word(word, width, height) for word in line)) for line in arrange(kept))
        return Result(tuple(lines), width, height, page)

    def _spotting(self, threads: int) -> Spotting:
        with self._lock:
            if threads not in self._by_threads:
                spotting = resolve_name(FAMILIES[self._info.family].spotting)
                runners = self._engine.runners(threads)
                self._by_threads[threads] = spotting(runners, self._settings, Alphabet(self._info.alphabet))
            shared = self._by_threads[threads]
        return cast(CompactSpotting, shared).under(self._constraint) if self._constraint else shared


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
