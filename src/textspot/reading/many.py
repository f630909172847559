"""Reading many files and long documents: a page on each core, results in order, memory bounded."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from itertools import chain, count, islice

from textspot.core import pdf
from textspot.core.arrays import Pixels
from textspot.core.errors import ImageError, OptionError
from textspot.core.image import Source, load_image, load_pages
from textspot.core.result import Result
from textspot.outputs.page import Page, Pictures

Polygons = Sequence[Sequence[Sequence[float]]]
PageReader = Callable[[Pixels, int, Polygons | None, int], Result]  # pixels, page, given polygons, threads

EVERY_PAGE = 0
_QUEUED_PER_THREAD = 8  # enough that one slow file does not leave the other threads idle
_TIFF_STARTS = (b"II", b"MM")


@dataclass(frozen=True)
class Task:
    """A file to read, or the error that stands in its place."""

    source: Source | ImageError
    name: str | None = None  # what results and errors call it, where that is not its path
    polygons: Mapping[int, Polygons] | None = None  # read without detection, by page or for EVERY_PAGE

    @property
    def shown(self) -> str:
        return self.name or self._door_name

    @property
    def _door_name(self) -> str:
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else "the picture"

    def renamed(self, error: ImageError) -> ImageError:
        return ImageError(self.name + str(error).removeprefix(self._door_name)) if self.name else error


@dataclass(frozen=True)
class Step:
    """A page that was read, an error, or a page and the error that followed it. Every task gives one or more."""

    result: Result | None
    error: ImageError | None = None
    last: bool = True  # of its task


Reader = Callable[[Sequence[Task]], Generator[Step, None, None]]


@dataclass(frozen=True)
class _Work:
    task: Task
    pixels: Pixels | None = None  # of a document's page. Other pictures are decoded by the thread that reads them
    page: int = 1
    error: ImageError | None = None
    last: bool = True


def read_steps(
    tasks: Iterable[Task], read: PageReader, pool: Executor, threads: int, *, shared: bool = False
) -> Generator[Step, None, None]:
    """Every task's steps, in order. All the work is done in `pool`, which has this many threads.

    Unless the pool is shared with other callers, a lone page has every core to itself.
    """
    queue: deque[Future[Step]] = deque()
    works = chain.from_iterable(_works(task, pool) for task in tasks)
    first = deque(islice(works, 2))
    each = threads if len(first) == 1 and not shared else 1
    try:
        while work := first.popleft() if first else next(works, None):
            queue.append(pool.submit(_step, work, read, each))
            while queue and (queue[0].done() or len(queue) >= _QUEUED_PER_THREAD * threads):
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
    finally:
        for future in queue:
            future.cancel()


def own_steps(steps: Iterator[Step]) -> Iterator[Step]:
    """The steps of the next task, and no more."""
    for step in steps:
        yield step
        if step.last:
            return


def pages_of(task: Task, steps: Iterator[Step], *, pictured: bool) -> Iterator[Page]:
    """Takes the next task's steps, and gives them to a writer. Raises the first ImageError after the last page."""
    source, errors = task.source, []
    pictures = Pictures(source, task.shown) if pictured and not isinstance(source, ImageError) else None
    for step in own_steps(steps):
        if result := step.result:
            try:
                pixels = pictures.of(result) if pictures else None
                yield Page(task.shown, result, result.page > 1 or not step.last, pixels)
            except ImageError as error:
                errors.append(error)
        errors += [step.error] if step.error else []
    if errors:
        raise errors[0]


def _works(task: Task, pool: Executor) -> Iterator[_Work]:
    if isinstance(task.source, ImageError):
        yield _Work(task, error=task.source)
    elif not _may_have_pages(task.source):
        yield _Work(task)
    else:
        # A page is decoded only when a thread is free, so decoded pages do not pile up.
        pages, pixels = load_pages(task.source), None
        for number in count():
            try:
                following, error = pool.submit(next, pages, None).result(), None
            except ImageError as caught:
                following, error = None, task.renamed(caught)
            if pixels is not None or error:
                yield _Work(task, pixels, number, error, last=following is None)
            if following is None:
                return
            pixels = following


def _may_have_pages(source: Source) -> bool:
    if isinstance(source, str | os.PathLike):
        if not os.path.isfile(source):
            return True  # a pipe cannot be looked into first
        try:
            with open(source, "rb") as file:
                source = file.read(1024)
        except OSError:  # decoding says what is wrong
            return False
    return isinstance(source, bytes) and (source.startswith(_TIFF_STARTS) or bool(pdf.SIGNATURE.match(source[:1024])))


def _step(work: _Work, read: PageReader, threads: int) -> Step:
    task = work.task
    if isinstance(task.source, ImageError) or (work.error and work.pixels is None):
        return Step(None, work.error)
    polygons = None if task.polygons is None else task.polygons.get(work.page, task.polygons.get(EVERY_PAGE, ()))
    try:
        pixels = load_image(task.source) if work.pixels is None else work.pixels
        return Step(read(pixels, work.page, polygons, threads), work.error, work.last)
    except ImageError as error:
        return Step(None, task.renamed(error), work.last)
    except OptionError as error:
        return Step(None, ImageError(f"{task.shown}: {error}"), work.last)
