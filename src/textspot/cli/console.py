"""What the commands share: options, error lines, progress bars, and the hint for a missing extra."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from textspot.core.cores import Device
from textspot.core.errors import TextspotError

if TYPE_CHECKING:
    from textspot.reading.spotter import Spotter

Item = TypeVar("Item")
ModelOption = Annotated[Path | None, typer.Option(metavar="DIR", help="A model folder. By default, the shipped model.")]
DeviceOption = Annotated[Device, typer.Option(help="Where the networks run.")]
ReaderOption = Annotated[
    Path | None, typer.Option(metavar="FILE.onnx", help="A PaddleOCR recogniser, in place of the model's own.")
]
ThreadsOption = Annotated[int | None, typer.Option(min=1, max=1024, help="Cores to use. By default, all.")]


def complain(error: Exception) -> None:
    message = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else str(error)
    print("textspot:", " ".join(message.splitlines()), file=sys.stderr)


def with_progress(items: Iterable[Item], total: int, *, printing: bool = False) -> Iterable[Item]:
    """Show a bar on a terminal, unless what is being printed there shows the progress already."""
    if total < 2 or not sys.stderr.isatty() or (printing and sys.stdout.isatty()):
        return items
    return _tracked(items, total)


def _tracked(items: Iterable[Item], total: int) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(items, total, description="Reading")


def open_spotter(
    model: Path | None, threads: int | None, min_score: float | None, device: Device = "cpu", **more: Any
) -> "Spotter":
    import cv2

    from textspot.reading.spotter import Spotter

    warnings.filterwarnings("ignore", module="PIL")  # about faulty tags, which do not change the pixels
    cv2.setNumThreads(1)  # its own pool would go past --threads
    return Spotter(model, threads=threads, min_score=min_score, device=device, **more)


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise TextspotError(
            f"this command needs {error.name}. In a clone of textspot, run: pip install '.[{extra}]'"
        ) from error
