"""`textspot read`."""

import hashlib
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from textspot import __version__
from textspot.cli.console import (
    DeviceOption,
    ModelOption,
    ReaderOption,
    ThreadsOption,
    complain,
    needing_extra,
    open_spotter,
    with_progress,
)
from textspot.outputs.formats import FORMATS, FormatName


def read(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Pictures, PDFs, folders, or - for stdin.")],
    form: Annotated[FormatName, typer.Option("--format", help="jsonl has outlines and scores.")] = "text",
    output: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a file for each input here. Run it again to resume.")
    ] = None,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save pictures of the results here.")] = None,
    crops: Annotated[Path | None, typer.Option(metavar="DIR", help="Save each word here, straightened.")] = None,
    allow: Annotated[str | None, typer.Option(metavar="CHARACTERS", help="Read only these characters.")] = None,
    pattern: Annotated[str | None, typer.Option(metavar="REGEX", help="Read only words that match this.")] = None,
    lexicon: Annotated[Path | None, typer.Option(metavar="FILE", help="Read only the words in this list.")] = None,
    polygons: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Read inside these, without detection: JSON, or labels.")
    ] = None,
    model: ModelOption = None,
    reader: ReaderOption = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, help="Leave out less sure words.")] = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on Ray: local, auto, or HOST:PORT.")
    ] = None,
) -> None:
    """Read the words in pictures. A bad file is named, the rest are read, and the exit status is 1."""
    from textspot.core.model_folder import INFO_FILE, SHIPPED
    from textspot.reading.job import Job
    from textspot.reading.many import Reader

    _check_destination(form, output)
    words = lexicon and _words_in(lexicon)
    options = {"allow": allow, "pattern": pattern, "lexicon": words, "reader": reader and reader.absolute()}
    # With a cluster, this one only checks the options, on a machine that may have no GPU.
    steps: Reader = open_spotter(model, threads, min_score, "cpu" if cluster else device, **options).steps
    if cluster:
        with needing_extra("cluster"):
            from textspot.reading.cluster import steps_on_ray
        opener = partial(open_spotter, model and model.absolute(), 1, min_score, device, **options)
        steps = partial(steps_on_ray, open_spotter=opener, address=cluster, workers=threads, gpu=device == "cuda")
    pictures = {kind: folder for kind, folder in (("drawings", draw), ("crops", crops)) if folder}
    job = Job(steps, form, complain, lambda some: with_progress(some, len(some), printing=not output), pictures)
    tasks = job.inputs(paths)
    if polygons:
        from textspot.reading.polygon_files import read_polygon_file

        tasks = list(map(read_polygon_file(polygons), tasks))
    if output:
        files = ((model or SHIPPED) / INFO_FILE, polygons, reader, reader and reader.with_suffix(".txt"))
        digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file and file.is_file()]
        settings = ascii([__version__, digests, options, min_score, pictures])
        job.to_folder(tasks, output, paths, hashlib.sha256(settings.encode()).hexdigest())
    else:
        job.to_stream(tasks, sys.stdout.buffer, named=[task.shown for task in tasks] != paths[:1])
    raise typer.Exit(int(job.failures > 0))


def _check_destination(form: FormatName, output: Path | None) -> None:
    if output is None and FORMATS[form].pictured and sys.stdout.isatty():
        raise typer.BadParameter(f"{form} is not text. Add --output DIR, or send it to a file with >")
    if output and not output.is_dir() and any(f.suffix == output.suffix.lower() for f in FORMATS.values()):
        raise typer.BadParameter(f"--output names a folder. For one file, leave it out and add: > {output}")


def _words_in(path: Path) -> list[str]:
    from textspot.scoring.lexicon_files import lines_in

    return [line for _, line in lines_in(path)]
