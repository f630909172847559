"""`textspot eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from textspot.cli.console import DeviceOption, ModelOption, ReaderOption, ThreadsOption, open_spotter, with_progress
from textspot.cli.scoring_options import (
    BENCHMARKS,
    DeleteAtOption,
    LexiconOption,
    MinScoreOption,
    PairsOption,
    gather_options,
    refuse_overwriting,
)
from textspot.core.errors import LabelError
from textspot.data.dataset import read_dataset


def evaluate(
    labels: Annotated[Path, typer.Argument(help="A dataset folder, or labels in any known format.")],
    predictions: Annotated[
        Path | None, typer.Argument(help="A JSON Lines file. Without it, the images are read.")
    ] = None,
    protocol: Annotated[str, typer.Option(metavar="ID", help=f"The rules: plain, {BENCHMARKS}.")] = "plain",
    lexicon: LexiconOption = None,
    pairs: PairsOption = None,
    full_lexicon: Annotated[bool, typer.Option("--full-lexicon", help="Make the lexicon from the labels.")] = False,
    delete_at: DeleteAtOption = None,
    min_score: MinScoreOption = None,
    breakdowns: Annotated[bool, typer.Option("--breakdowns", help="Add figures by word shape and height.")] = False,
    training: Annotated[
        list[Path] | None, typer.Option(metavar="LABELS", help="Add figures for words in and not in these labels.")
    ] = None,
    against: Annotated[Path | None, typer.Option(metavar="PREDICTIONS", help="Add a paired comparison.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with the worst images and confusions.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with figures from 0 to 1.")] = False,
    model: ModelOption = None,
    reader: ReaderOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Score predictions, or a model, against labels."""
    from textspot import scoring
    from textspot.data.sources import open_dataset
    from textspot.scoring.predictions import predict
    from textspot.scoring.tables import heading, tables

    if predictions and (model or reader):
        raise typer.BadParameter("give PREDICTIONS or --model, not both")
    if lexicon and full_lexicon:
        raise typer.BadParameter("give --lexicon or --full-lexicon, not both")
    not_labels = [path for path in (predictions, against, lexicon, pairs) if path]
    if report:
        if report.suffix.lower() not in (".html", ".htm"):
            raise typer.BadParameter("--report must be an .html file")
        refuse_overwriting(report, labels, *not_labels, *(training or ()))
    dataset = open_dataset(labels, exclude=not_labels)
    if not dataset.images:
        raise LabelError(f"{labels}: there are no labels to score against.")
    entries = scoring.full_lexicon(dataset.images, protocol) if full_lexicon else lexicon
    options = gather_options(dataset.images, min_score, entries, pairs, delete_at)
    seen = [image for path in training for image in open_dataset(path, exclude=not_labels).images] if training else None
    other = scoring.evaluate(dataset.images, read_dataset(against).images, protocol, options) if against else None
    if predictions:
        evaluation = scoring.evaluate(dataset.images, read_dataset(predictions).images, protocol, options)
    else:
        # The threshold judges rounded scores, so it needs those just below it too.
        spotter = open_spotter(model, threads, min_score and max(min_score - 0.001, 0), device, reader=reader)
        found = predict(dataset, lambda paths: with_progress(spotter.read_many(paths), len(paths)))
        evaluation = scoring.evaluate(dataset.images, found, protocol, options)
    summary = evaluation.to_dict(breakdowns=breakdowns or bool(report), training=seen, against=other)
    print(json.dumps(summary) if as_json else "\n\n".join([heading(summary), *(t.as_text() for t in tables(summary))]))
    if report:
        scoring.write_report(report, evaluation, dataset, summary)
