"""From scene to document: one layout model, run on each OCR source in turn and scored by region AP."""

import contextlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from textspot.core.errors import LabelError
from textspot.core.files import replacing
from textspot.data import fields
from textspot.data.dataset import Dataset, Label, LabelledImage
from textspot.data.label_file import LabelFile
from textspot.data.pictures import size_of
from textspot.outputs.pictures import plain_stem
from textspot.scoring.join import join
from textspot.studies.layout_model import LayoutModel, Page, Region, enclosing

_EXPECTED = 'FUNSD\'s {"form": [{"label": "question", "words": [{"text": "Date", "box": [0, 0, 40, 12]}]}]}'
_MOST_REGIONS = 1000  # on a page; COCO's 100 is too few for a form


def read_forms(dataset: Dataset) -> tuple[list[Page], list[list[Region]]]:
    """The true words and regions of each image, from `annotations/NAME.json` in its dataset. Raises LabelError."""
    forms = [_form(dataset, image) for image in dataset.images]
    if not any(regions for _, regions in forms):
        raise LabelError(f"{dataset.folder}: there are no regions in its annotations.")
    return [page for page, _ in forms], [regions for _, regions in forms]


def _form(dataset: Dataset, image: LabelledImage) -> tuple[Page, list[Region]]:
    file = LabelFile(dataset.folder / "annotations" / f"{Path(image.image).stem}.json")
    words: list[Label] = []
    regions = []
    with file.expecting(_EXPECTED):
        for entity in file.each("entity", fields.field(file.json(), "form", list)):
            listed = fields.field(entity, "words", list)
            labels = [Label(fields.box(fields.field(w, "box", list)), fields.field(w, "text", str)) for w in listed]
            if labels := [label for label in labels if label.text.strip()]:  # no OCR could give an empty word
                numbers = list(range(len(words), len(words) + len(labels)))
                regions.append(Region(enclosing(_boxes(labels)), fields.field(entity, "label", str), numbers))
                words += labels
    size = size_of(dataset.path_of(image), image.page)
    return Page([word.text for word in words], _boxes(words), (size.width, size.height)), regions


def _boxes(words: Sequence[Label]) -> np.ndarray:
    return np.reshape([(*np.min(word.polygon, axis=0), *np.max(word.polygon, axis=0)) for word in words], (-1, 4))


def pages_from(predictions: Iterable[LabelledImage], dataset: Dataset, true_pages: Sequence[Page]) -> list[Page]:
    found = (words for _, words in join(dataset.images, list(predictions), strict=False))
    return [
        Page([word.text for word in words], _boxes(words), page.size_wh)
        for words, page in zip(found, true_pages, strict=True)
    ]


def compare(model: LayoutModel, sources: Mapping[str, Sequence[Page]], truth: list[list[Region]]) -> dict[str, Any]:
    return {name: average_precision(truth, list(map(model, pages))) for name, pages in sources.items()}


def average_precision(truth: list[list[Region]], found: list[list[Region]]) -> dict[str, Any]:
    """COCO's, from 0 to 1: over IoU 0.5 to 0.95, at 0.5, at 0.75, and by class."""
    kinds = sorted({region.kind for regions in truth for region in regions})
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_as_coco(truth, kinds), _as_coco(found, kinds), "bbox")
        evaluation.params.maxDets = [_MOST_REGIONS]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"][..., 0, 0].mean(axis=1)  # (IoU thresholds, classes)
    by_class = dict(zip(kinds, precision.mean(axis=0).tolist(), strict=True))
    return {"ap": precision.mean(), "ap50": precision[0].mean(), "ap75": precision[5].mean(), "classes": by_class}


def _as_coco(pages: list[list[Region]], kinds: list[str]) -> COCO:
    placed = [(page, region) for page, regions in enumerate(pages) for region in regions if region.kind in kinds]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": page} for page in range(len(pages))],
        "categories": [{"id": number} for number in range(len(kinds))],
        "annotations": [
            {"id": number, "image_id": page, "category_id": kinds.index(region.kind), "score": region.score}
            | {"bbox": [*region.box_xyxy[:2], *(region.box_xyxy[2:] - region.box_xyxy[:2])], "area": 1, "iscrowd": 0}
            for number, (page, region) in enumerate(placed, start=1)
        ],
    }
    coco.createIndex()
    return coco


def for_layoutlm(page: Page) -> dict[str, Any]:
    """The arguments of LayoutLMv3's processor when its own OCR is off: boxes run from 0 to 1000."""
    boxes = (1000 * page.boxes_xyxy / np.tile(page.size_wh, 2)).clip(0, 1000).astype(int)
    return {"words": list(page.texts), "boxes": boxes.tolist()}


def for_layoutparser(page: Page) -> dict[str, Any]:
    """What `layoutparser.load_dict` takes."""
    blocks = [
        dict(zip(("x_1", "y_1", "x_2", "y_2"), box, strict=True))
        | {"block_type": "rectangle", "text": text, "id": number}
        for number, (text, box) in enumerate(zip(page.texts, page.boxes_xyxy.tolist(), strict=True))
    ]
    return {"page_data": {"width": page.size_wh[0], "height": page.size_wh[1]}, "blocks": blocks}


def export_words(sources: Mapping[str, Sequence[Page]], dataset: Dataset, folder: Path) -> None:
    """For each source and each of the two, a file with a JSON line for each page."""
    for number, (name, pages) in enumerate(sources.items(), start=1):
        for form, convert in (("layoutlmv3", for_layoutlm), ("layoutparser", for_layoutparser)):
            records = (
                {"image": image.image} | convert(page) for image, page in zip(dataset.images, pages, strict=True)
            )
            with replacing(folder / f"{number}-{plain_stem(name).replace(' ', '-')}.{form}.jsonl") as draft:
                draft.write_text("".join(json.dumps(record) + "\n" for record in records))
