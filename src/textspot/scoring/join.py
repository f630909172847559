"""Pairs each labelled image with its predictions."""

import logging
import posixpath
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath

from textspot.core.errors import LabelError
from textspot.data.dataset import Label, LabelledImage

logger = logging.getLogger(__name__)

Key = tuple[str, int]  # image and page
Keyed = dict[Key, LabelledImage]


def join(
    labels: Sequence[LabelledImage], predictions: Sequence[LabelledImage], *, strict: bool = False
) -> list[tuple[Sequence[Label], Sequence[Label]]]:
    """Join on `image`, or else on its end or a file name that is unique, or else on those without their extension.

    An image without predictions is all missed. One without labels is left out, or if `strict` is an error.
    """
    labelled, unused = _by_key(labels, "labels"), _by_key(predictions, "predictions")
    joined = {key: unused.pop(key) for key in labelled if key in unused}
    _join_loosely(labelled, unused, joined, lambda key: key)
    # Labels that name no extension get a guessed one when their pictures are absent.
    _join_loosely(labelled, unused, joined, lambda key: (posixpath.splitext(key[0])[0], key[1]))
    for key, predicted in joined.items():
        _check_sizes(labelled[key], predicted)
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


def _join_loosely(labelled: Keyed, unused: Keyed, joined: Keyed, spelt: Callable[[Key], Key]) -> None:
    """Moves to `joined` the predictions that fit one image by the end of their path, or by their name."""
    paths, owners = Counter(map(spelt, labelled)), {spelt(key): key for key in labelled}
    # `read DATASET` names each image by a longer path than its labels do.
    endings = {key: next((ending for ending in _endings(spelt(key)) if ending in paths), None) for key in unused}
    claims = Counter(endings.values())
    for key, ending in endings.items():
        if ending and claims[ending] == paths[ending] == 1 and owners[ending] not in joined:
            joined[owners[ending]] = unused.pop(key)
    label_names, names = (Counter(_name(spelt(key)) for key in keys) for keys in (labelled, unused))
    by_name = {_name(spelt(key)): key for key in unused}
    for key in labelled:
        if key not in joined and (name := _name(spelt(key))) in names:
            if label_names[name] > 1 or names[name] > 1:
                raise LabelError(
                    f"Several images are named {name[0]}. Give `image` in the predictions as the labels do."
                )
            joined[key] = unused.pop(by_name[name])


def _check_sizes(labelled: LabelledImage, predicted: LabelledImage) -> None:
    sides = (labelled.width, predicted.width), (labelled.height, predicted.height)
    if any(ours and theirs and ours != theirs for ours, theirs in sides):
        raise LabelError(
            f"{predicted.where() or predicted.image}: the predictions are for a {predicted.width}×{predicted.height} "
            f"picture, but the labels of {labelled.image} are for {labelled.width}×{labelled.height}. "
            "Give both in the pixels of the same upright picture."
        )


def stem_of(image: str) -> str:
    """The file name without its suffix, after which benchmarks name an image's other files."""
    return PureWindowsPath(image).stem  # takes either kind of slash


def _by_key(images: Sequence[LabelledImage], kind: str) -> Keyed:
    keyed: Keyed = {}
    for image in images:
        key = unicodedata.normalize("NFC", image.image).replace("\\", "/"), image.page
        if keyed.setdefault(key, image) is not image:
            raise LabelError(f"The {kind} have two lines for {image.image}, page {image.page}. Keep one.")
    return keyed


def _endings(key: Key) -> list[Key]:
    """The whole path, then without its first folder, its first two, and so on."""
    parts = key[0].split("/")
    return [("/".join(parts[start:]), key[1]) for start in range(len(parts))]


def _name(key: Key) -> Key:
    return key[0].rpartition("/")[2], key[1]
