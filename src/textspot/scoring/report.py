"""The error report: the figures, the commonest confusions, and the worst images drawn."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from rapidfuzz.distance import Levenshtein

from textspot.core.errors import ImageError, LabelError
from textspot.data.dataset import Dataset
from textspot.data.pictures import pixels_of
from textspot.outputs import html
from textspot.outputs.table import Table
from textspot.scoring.evaluation import Evaluation
from textspot.scoring.matching import Judgement
from textspot.scoring.tables import Summary, heading, tables

logger = logging.getLogger(__name__)

_WORST_IMAGES = 12
_CONFUSIONS = 20
_LEGEND: tuple[tuple[html.Tone, str], ...] = (
    ("good", "right"),
    ("warning", "misread: label → reading"),
    ("bad", "missed label"),
    ("notice", "stray prediction"),
    ("muted", "don't-care label"),
)


def write_report(path: Path, evaluation: Evaluation, dataset: Dataset, summary: Summary | None = None) -> None:
    """`dataset` gives the pictures, and `summary`, from `evaluation.to_dict`, the tables."""
    summary = summary or evaluation.to_dict(breakdowns=True)
    confusions = list(map(html.table, _confusions(evaluation.judgement)))
    worst = list(_worst_images(evaluation, dataset))
    perfect = html.paragraph("There are none.")
    sections = [
        html.section("Figures", *map(html.table, tables(summary))),
        html.section("Commonest confusions", html.side_by_side(confusions) if confusions else perfect),
        html.section(
            "Images with most errors", *([html.legend(_LEGEND), html.side_by_side(worst)] if worst else [perfect])
        ),
    ]
    html.write_page(path, f"Scores: {heading(summary)}", sections)


def _confusions(judgement: Judgement) -> Iterator[Table]:
    words = [(judgement.truths[t], judgement.readings[p]) for t, p in judgement.end_to_end.wrong_pairs]
    characters = [
        ("" if edit.tag == "insert" else truth[edit.src_pos], "" if edit.tag == "delete" else reading[edit.dest_pos])
        for truth, reading in words
        for edit in Levenshtein.editops(truth, reading)
    ]
    for title, pairs in (("word", words), ("character", characters)) if words else ():
        rows = [[*map(_visible, pair), str(count)] for pair, count in Counter(pairs).most_common(_CONFUSIONS)]
        yield Table([title, "read as", "times"], rows, text_columns=2)


def _visible(text: str) -> str:
    return {"": "(nothing)", " ": "(space)"}.get(text, text)


def _worst_images(evaluation: Evaluation, dataset: Dataset) -> Iterator[Element]:
    right, predicted, labelled = evaluation.judgement.measures["end_to_end"].per_image.T
    errors = predicted + labelled - 2 * right
    failures = []
    for index in np.argsort(-errors, kind="stable")[: min(_WORST_IMAGES, np.count_nonzero(errors))]:
        image, marks = evaluation.images[index], list(_marks(evaluation.judgement, index))
        caption = image.image + (f", page {image.page}" if image.page != 1 else "")
        caption += f": {right[index]} right, of {labelled[index]} labels and {predicted[index]} predictions"
        try:
            pixels = pixels_of(dataset, image)
            yield html.figure(caption, (pixels.shape[1], pixels.shape[0]), marks, pixels)
        except (ImageError, LabelError) as error:
            failures.append(error)
            right_edge, bottom = np.concatenate([mark.polygon for mark in marks]).max(axis=0).clip(1).tolist()
            yield html.figure(f"{caption} (no picture)", (image.width or right_edge, image.height or bottom), marks)
    if failures:
        logger.warning("The report has only outlines for %d images, such as %s", len(failures), failures[0])


def _marks(judgement: Judgement, image: int) -> Iterator[html.Mark]:
    labels, predictions, matching = judgement.labels, judgement.predictions, judgement.end_to_end
    right, misread = dict(matching.correct_pairs), dict(matching.wrong_pairs)
    for label in np.flatnonzero(labels.image == image).tolist():
        if label in right:
            yield html.Mark(predictions.outlines.polygon(right[label]), "good")
        elif label in misread:
            text = f"{judgement.truths[label]} → {judgement.readings[misread[label]]}"
            yield html.Mark(predictions.outlines.polygon(misread[label]), "warning", text)
        elif matching.labels.kept[label]:
            yield html.Mark(labels.outlines.polygon(label), "bad", labels.texts[label])
        else:
            yield html.Mark(labels.outlines.polygon(label), "muted")
    counted = np.flatnonzero((predictions.image == image) & matching.predictions.kept)
    for stray in np.setdiff1d(counted, matching.pairs.prediction):
        yield html.Mark(predictions.outlines.polygon(stray), "notice", predictions.texts[stray])
