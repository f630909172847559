"""Checks a user's dataset before fine-tuning, and sets a part of it aside to judge by."""

import logging
import math
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from textspot.core.alphabet import Alphabet
from textspot.core.errors import LabelError
from textspot.data.check import Problem, find_problems
from textspot.data.dataset import Dataset, LabelledImage

logger = logging.getLogger(__name__)

_SHARE, _MOST_IMAGES = 0.15, 100
_FEWEST_GROUPS = 5
_FATAL = ("missing image", "unreadable image", "wrong size", "EXIF turn")
_ALIKE = ("duplicate entry", "duplicate image", "shared image")


def split(dataset: Dataset, alphabet: Alphabet) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """The images to learn from, and those to judge by: none if there are too few. Raises LabelError."""
    if not any(map(_has_words, dataset.images)):
        cause = "each is empty or marked as `ignore`" if dataset.images else "the dataset has no images"
        raise LabelError(f"{dataset.folder}: there is no word to learn from: {cause}.")
    problems = list(find_problems([dataset], alphabet, lookalikes=True))
    _report(problems)
    groups = [group for group in _groups(dataset, problems) if any(_has_words(dataset.images[i]) for i in group)]
    aside: set[int] = set()
    if len(groups) >= _FEWEST_GROUPS:
        wanted = min(math.ceil(_SHARE * len(dataset.images)), _MOST_IMAGES)
        for number in np.random.default_rng(0).permutation(len(groups))[1:]:
            if len(aside) + len(groups[number]) <= wanted:
                aside.update(groups[number])
    located = [replace(image, image=str(dataset.path_of(image).absolute())) for image in dataset.images]
    return [image for i, image in enumerate(located) if i not in aside], [located[i] for i in sorted(aside)]


def _has_words(image: LabelledImage) -> bool:
    return any(word.text.strip() and not word.ignore for word in image.words)


def _report(problems: list[Problem]) -> None:
    if fatal := [problem for problem in problems if problem.kind in _FATAL]:
        more = f" `textspot data check` lists {len(fatal) - 1} more." if fatal[1:] else ""
        raise LabelError(f"{str(fatal[0]).rstrip('.')}.{more}")
    # The alphabet will grow, and pictures that are alike stay on one side.
    counts = Counter(p.kind for p in problems if p.kind not in ("outside the alphabet", *_ALIKE))
    if counts:
        listed = ", ".join(f"{kind}: {count}" for kind, count in counts.items())
        logger.warning("The labels have faults (%s). `textspot data check` shows where.", listed)


def _groups(dataset: Dataset, problems: list[Problem]) -> list[list[int]]:
    """The pages of one file, and pictures that look the same, belong together."""
    files = DisjointSet(map(dataset.path_of, dataset.images))
    for problem in problems:
        if problem.pair:
            files.merge(*map(dataset.path_of, problem.pair))
    groups = defaultdict(list)
    for index, image in enumerate(dataset.images):
        groups[files[dataset.path_of(image)]].append(index)
    return list(groups.values())
