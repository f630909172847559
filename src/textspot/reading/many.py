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
from textspot.core.image import Source, load_image, load_pages, name_of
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
    sizes: Mapping[int, tuple[int, int]] | None = None  # width and height, of the pages that the polygons were drawn on

    @property
    def shown(self) -> str:
        return self.name or name_of(self.source)

    def renamed(self, error: ImageError) -> ImageError:
        return ImageError(self.name + str(error).removeprefix(name_of(self.source))) if self.name else error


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
                page = Page(task.shown, result, result.page > 1 or not step.last)
                yield pictures.added_to(page) if pictures else page
            except ImageError as error:
                errors.append(error)
        errors += [step.error] if step.error else []
    if errors:
        raise errors[0]


def _works(task: Task, pool: Executor) -> Iterator[_Work]:
    if isinstance(task.source, ImageError):
        yield _Work(task, error=task.source)
    elif not isinstance(task.source, str | os.PathLike | bytes):
        try:  # now, as the caller may reuse an array or close a PIL image once the next is asked for
            yield _Work(task, load_image(task.source).copy())
        except ImageError as caught:
            yield _Work(task, error=task.renamed(caught))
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


def _may_have_pages(source: str | os.PathLike[str] | bytes) -> bool:
    if isinstance(source, str | os.PathLike):
        if not os.path.isfile(source):
            return True  # a pipe cannot be looked into first
        try:
            with open(source, "rb") as file:
                source = file.read(1024)
        except OSError:  # decoding says what is wrong
            return False
    return source.startswith(_TIFF_STARTS) or bool(pdf.SIGNATURE.match(source[:1024]))


def _step(work: _Work, read: PageReader, threads: int) -> Step:
    task = work.task
    if isinstance(task.source, ImageError) or (work.error and work.pixels is None):
        return Step(None, work.error)
    where = task.shown if work.page == 1 and work.last else f"{task.shown}: page {work.page}"
    try:
        pixels = load_image(task.source) if work.pixels is None else work.pixels
        return Step(read(pixels, work.page, _polygons(task, work.page, pixels), threads), work.error, work.last)
    except ImageError as error:
        return Step(None, task.renamed(error), work.last)
    except OptionError as error:
        return Step(None, ImageError(f"{where}: {error}"), work.last)
    except MemoryError:
        return Step(None, ImageError(f"{where}: there is not enough memory to read it."), work.last)


def _polygons(task: Task, page: int, pixels: Pixels) -> Polygons | None:
    if task.polygons is None:
        return None
    if page not in task.polygons and EVERY_PAGE not in task.polygons:
        raise OptionError("the file of polygons has no line for this page.")
    if (size := (task.sizes or {}).get(page)) and size != pixels.shape[1::-1]:
        raise OptionError("it is {}×{}, but its polygons are for {}×{}.".format(*pixels.shape[1::-1], *size))
    return task.polygons.get(page, task.polygons.get(EVERY_PAGE))
