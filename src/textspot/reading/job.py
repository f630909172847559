"""A reading job: files in, and results out to a stream or a folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from textspot.core.errors import ImageError, OptionError
from textspot.outputs.formats import FORMATS, FormatName
from textspot.outputs.page import Page
from textspot.reading.many import Reader, Step, Task, pages_of
from textspot.reading.output_folder import common_folder, entry_for, open_output_folder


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

    def to_folder(self, tasks: Sequence[Task], folder: Path, paths: Iterable[str], settings: str) -> int:
        """A file for each task. Returns how many an earlier job had done, from the same files and `settings`."""
        form, root = FORMATS[self.form], common_folder(paths)
        with open_output_folder(folder, form.suffix) as output:
            inputs = [task for task in tasks if not output.wrote(task.shown)]
            entries = ((task, entry_for(task, root, settings)) for task in inputs)
            left = [(task, entry) for task, entry in entries if not output.is_done(entry)]
            to_read = [task for task, _ in left]
            with closing(self.read(to_read)) as steps:
                for task, (_, entry) in zip(self.track(to_read), left, strict=True):
                    failures = self.failures
                    output.write(entry, form.write(self._pages(task, steps)))
                    if self.failures == failures:
                        output.mark_done(entry)
        return len(inputs) - len(left)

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
