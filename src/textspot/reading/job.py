"""A reading job: files in, and results out to a stream or a folder."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from textspot.core.errors import ImageError, OptionError
from textspot.outputs.formats import FORMATS, FormatName
from textspot.outputs.page import Page
from textspot.reading.files import find_pictures
from textspot.reading.many import Reader, Step, Task, pages_of
from textspot.reading.output_folder import common_folder, entry_for, open_output_folder

logger = logging.getLogger(__name__)


@dataclass
class Job:
    """A bad file is reported and counted, and the rest are read."""

    read: Reader
    form: FormatName
    report: Callable[[ImageError], None]
    track: Callable[[Sequence[Task]], Iterable[Task]] = iter
    pictures: dict[str, Path] = field(default_factory=dict)  # "drawings" or "crops", and the folder for them
    failures: int = 0

    def to_stream(self, tasks: Sequence[Task], stream: BinaryIO, *, named: bool) -> None:
        """All results as one file. `named` puts each file's name above its plain text."""
        if self.form == "alto" and len(tasks) > 1:
            raise OptionError("an ALTO file describes one input. For several, add --output DIR.")
        with closing(self.read(tasks)) as steps:
            pages = chain.from_iterable(self._pages(task, steps) for task in self.track(tasks))
            for piece in FORMATS[self.form].write(pages, **({"named": named} if self.form == "text" else {})):
                stream.write(piece)
                stream.flush()

    def to_folder(self, tasks: Sequence[Task], folder: Path, paths: Collection[str], settings: str) -> None:
        """A file for each task, unless an earlier job made it from the same input and `settings`."""
        form, root = FORMATS[self.form], common_folder(paths)
        with open_output_folder(folder, form.suffix) as output:
            inputs = _without_own(tasks, paths, output.wrote)
            entries = ((task, entry_for(task, root, settings)) for task in inputs)
            left = [(task, entry) for task, entry in entries if not output.is_done(entry)]
            if done := len(inputs) - len(left):
                logger.info("%s: %d files had been read before, and were left as they were", folder, done)
            to_read = [task for task, _ in left]
            with closing(self.read(to_read)) as steps:
                for task, (_, entry) in zip(self.track(to_read), left, strict=True):
                    failures = self.failures
                    with output.draft() as file:
                        file.writelines(form.write(self._pages(task, steps)))
                        output.keep(file, entry, is_whole=self.failures == failures)

    def inputs(self, paths: Collection[str]) -> list[Task]:
        """The pictures at these paths, but for the drawings and crops that such a job has left among them."""
        folders = {os.path.realpath(folder) for folder in self.pictures.values()}

        def is_own(path: str) -> bool:
            outer = os.path.dirname(path) if os.path.dirname(path).endswith(".crops") else path
            return outer.endswith((".crops", ".words.png")) and os.path.realpath(os.path.dirname(outer)) in folders

        return _without_own(list(find_pictures(paths)), paths, is_own)

    def _pages(self, task: Task, steps: Iterator[Step]) -> Iterator[Page]:
        try:
            for page in pages_of(task, steps, pictured=FORMATS[self.form].pictured or bool(self.pictures)):
                self._save_pictures(page)
                yield page
        except ImageError as error:
            self.failures += 1
            self.report(error)

    def _save_pictures(self, page: Page) -> None:
        for kind, folder in self.pictures.items():
            from textspot.outputs.pictures import crop_files, drawing_files, save_files

            save_files(crop_files if kind == "crops" else drawing_files, page, folder)


def _without_own(tasks: Sequence[Task], paths: Collection[str], is_own: Callable[[str], bool]) -> list[Task]:
    """A file that was named by itself is always read."""
    named = set(paths)
    kept = [task for task in tasks if task.shown in named or not is_own(task.shown)]
    if len(kept) < len(tasks):
        logger.info("Passed over %d files that an earlier job wrote", len(tasks) - len(kept))
    return kept
