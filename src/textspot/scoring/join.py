"""Pairs each labelled image with its predictions."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import PureWindowsPath

from textspot.core.errors import LabelError
from textspot.data.dataset import Label, LabelledImage

logger = logging.getLogger(__name__)

Key = tuple[str, int]  # image and page


def join(
    labels: Sequence[LabelledImage], predictions: Sequence[LabelledImage], *, strict: bool = False
) -> list[tuple[Sequence[Label], Sequence[Label]]]:
    """Join on `image`, or else on its end or a file name that is unique. An image without predictions is all missed.

    A predicted image without labels is left out, or if `strict` is an error.
    """
    labelled, unused = _by_key(labels, "labels"), _by_key(predictions, "predictions")
    joined = {key: unused.pop(key) for key in labelled if key in unused}
    # `read DATASET` names each image by a longer path than its labels do.
    endings = {key: next((ending for ending in _endings(key) if ending in labelled), None) for key in unused}
    claims = Counter(endings.values())
    joined |= {end: unused.pop(key) for key, end in endings.items() if end and claims[end] == 1 and end not in joined}
    label_names, names = Counter(map(_name, labelled)), Counter(map(_name, unused))
    by_name = {_name(key): key for key in unused}
    for key in labelled:
        if key not in joined and (name := _name(key)) in names:
            if label_names[name] > 1 or names[name] > 1:
                raise LabelError(
                    f"Several images are named {name[0]}. Give `image` in the predictions as the labels do."
                )
            joined[key] = unused.pop(by_name[name])
    if predictions and not joined:
        raise LabelError(f"No prediction is for a labelled image: the first is for {predictions[0].image}.")
    if unused and strict:
        raise LabelError(
            f"{len(unused)} predicted images have no labels, such as {next(iter(unused))[0]}. "
            "This protocol forbids that: remove their lines."
        )
    if missing := [key for key in labelled if key not in joined]:
        logger.warning(
            "%d labelled images have no predictions and count as missed, such as %s", len(missing), missing[0][0]
        )
    if unused:
        logger.warning(
            "%d predicted images have no labels and are left out, such as %s", len(unused), next(iter(unused))[0]
        )
    return [(image.words, joined[key].words if key in joined else ()) for key, image in labelled.items()]


def stem_of(image: str) -> str:
    """The file name without its suffix, after which benchmarks name an image's other files."""
    return PureWindowsPath(image).stem  # takes either kind of slash


def _by_key(images: Sequence[LabelledImage], kind: str) -> dict[Key, LabelledImage]:
    keyed: dict[Key, LabelledImage] = {}
    for image in images:
        key = unicodedata.normalize("NFC", image.image).replace("\\", "/"), image.page
        if keyed.setdefault(key, image) is not image:
            raise LabelError(f"The {kind} have two lines for {image.image}, page {image.page}. Keep one.")
    return keyed


def _endings(key: Key) -> list[Key]:
    """The path without its first folder, its first two, and so on."""
    parts = key[0].split("/")
    return [("/".join(parts[start:]), key[1]) for start in range(1, len(parts))]


def _name(key: Key) -> Key:
    return key[0].rpartition("/")[2], key[1]
