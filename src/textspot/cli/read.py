"""`textspot read`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from textspot.cli.console import DeviceOption, ModelOption, ThreadsOption, complain, open_spotter, with_progress
from textspot.core.errors import ImageError
from textspot.outputs.jsonl import as_jsonl
from textspot.outputs.text import as_text


def read(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Pictures, PDFs, or folders of them.")],
    form: Annotated[Literal["text", "jsonl"], typer.Option("--format", help="jsonl has outlines and scores.")] = "text",
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save pictures of the results here.")] = None,
    model: ModelOption = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, help="Leave out less sure words.")] = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Read the words in pictures. A bad file is named, the rest are read, and the exit status is 1."""
    from textspot.reading.files import find_pictures

    spotter = open_spotter(model, threads, min_score, device)
    found = list(find_pictures(paths))
    outcomes = spotter.read_many(file for file in found if isinstance(file, str))
    failed = False
    for file in with_progress(found, len(found), printing=True):
        outcome = file if isinstance(file, ImageError) else next(outcomes)
        name, pages = str(file), outcome.pages_read if isinstance(outcome, ImageError) else outcome
        named = len(found) > 1 or name != paths[0]
        print(as_jsonl(name, pages) if form == "jsonl" else as_text(name, pages, named=named), end="", flush=True)
        try:
            if draw and pages:
                from textspot.outputs.drawings import save_drawings

                save_drawings(draw, name, pages)
            if isinstance(outcome, ImageError):
                raise outcome
        except ImageError as error:
            complain(error)
            failed = True
    raise typer.Exit(int(failed))
