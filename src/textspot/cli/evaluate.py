"""`textspot eval`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from textspot.cli.console import ModelOption, ThreadsOption, open_spotter, with_progress
from textspot.core.errors import ImageError, LabelError
from textspot.core.result import DEFAULT_MIN_SCORE, Word
from textspot.data.dataset import Dataset, Label, LabelledImage, read_dataset

if TYPE_CHECKING:
    from textspot.reading.spotter import Spotter

_NAMES = {"detection": "detection", "end_to_end": "end to end", "words": "words"}


def evaluate(
    labels: Annotated[Path, typer.Argument(help="A dataset folder, or its labels.jsonl.")],
    predictions: Annotated[
        Path | None, typer.Argument(help="A JSON Lines file. Without it, the images are read.")
    ] = None,
    protocol: Annotated[Literal["plain"], typer.Option(help="The rules of scoring.")] = "plain",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with figures from 0 to 1.")] = False,
    model: ModelOption = None,
    threads: ThreadsOption = None,
) -> None:
    """Score predictions, or a model, against labels."""
    from textspot.scoring.join import join
    from textspot.scoring.plain import score

    if predictions and model:
        raise typer.BadParameter("give PREDICTIONS or --model, not both")
    dataset = read_dataset(labels)
    if not dataset.images:
        raise LabelError(f"{labels}: there are no labels to score against.")
    if predictions:
        figures = score(join(dataset.images, read_dataset(predictions).images)).to_dict()
    else:
        figures = score(_read(dataset, open_spotter(model, threads, DEFAULT_MIN_SCORE))).to_dict()
    if as_json:
        print(json.dumps({"protocol": protocol, "images": len(dataset.images), **figures}))
        return
    print(f"{f'{protocol}, {len(dataset.images)} images':24}{'precision':>10}{'recall':>10}{'F':>10}")
    for key, row in figures.items():
        print(f"{_NAMES[key]:24}" + "".join(f"{100 * row[column]:10.1f}" for column in ("precision", "recall", "f")))


def _read(dataset: Dataset, spotter: "Spotter") -> Iterator[tuple[Sequence[Label], Sequence[Word]]]:
    by_file: dict[Path, list[LabelledImage]] = {}
    for image in dataset.images:
        by_file.setdefault(dataset.path_of(image), []).append(image)
    for images, pages in zip(by_file.values(), with_progress(spotter.read_many(by_file), len(by_file)), strict=True):
        if isinstance(pages, ImageError):
            raise pages
        for image in images:
            if not 1 <= image.page <= len(pages):
                raise LabelError(f"{dataset.path_of(image)}: it has no page {image.page}, but the labels name one.")
            result = pages[image.page - 1]
            dataset.check_size(image, result.width, result.height)
            yield image.words, result.words
