"""Joins words into lines along their own direction, and puts the lines in reading order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Indices
from textspot.core.geometry import lengths, unit, upward

# Two words are neighbours in a line within these bounds, in word heights.
_WIDEST_GAP, _DEEPEST_OVERLAP, _GREATEST_STEP = 1.3, 0.7, 0.5
_GREATEST_HEIGHT_RATIO = 2.0
_LEAST_ALIGNMENT = 0.6  # cosine between the end of one word and the start of the next
_COLUMN_GAP_DISCOUNT = 0.5  # a gutter must be twice as wide as the gaps between rows to be cut first


@dataclass(frozen=True, slots=True)
class Spotted:
    """A word as a model family gives it."""

    ribbon: Floats
    text: str
    score: float
    outline: Floats | None = None  # clockwise, from a model with no direction; the ribbon then only orders the word


def arrange(words: Sequence[Spotted]) -> list[list[Spotted]]:
    """Lines of words, in reading order."""
    if not words:
        return []
    outlines = np.stack([word.ribbon for word in words])
    lines = chains(find_successors(outlines), outlines[:, 0, 0, 0])
    # Order is judged with the picture turned the way most of its text runs.
    chords = ribbons.chord(outlines)
    total = chords.sum(axis=0)
    forward = unit(total) if lengths(total) > 0.7 * lengths(chords).sum() else np.array([1.0, 0.0])
    middles = ribbons.middle(outlines, 0.5)  # lines that are set close overlap at their edges
    turned = middles @ np.stack([forward, -upward(forward)], axis=1)
    boxes = np.array([[turned[line].min(axis=(0, 1, 2)), turned[line].max(axis=(0, 1, 2))] for line in lines])
    return [[words[index] for index in lines[line]] for line in _cut_apart(boxes)]


def find_successors(outlines: Floats, widest_gap: float = _WIDEST_GAP) -> dict[int, int]:
    """For each of the ribbons that has one, the next in its line. `widest_gap` is in heights."""
    centres, heights = ribbons.centre_line(outlines), np.maximum(ribbons.height(outlines), 1e-6)
    starts, ends = centres[:, 0], centres[:, -1]
    entering, leaving = unit(centres[:, 1] - starts), unit(ends - centres[:, -2])
    tree = shapely.STRtree(shapely.points(starts))
    left, right = tree.query(shapely.points(ends), "dwithin", 2 * _WIDEST_GAP * heights)
    direction, height = unit(leaving[left] + entering[right]), (heights[left] + heights[right]) / 2
    jump = (starts[right] - ends[left]) / height[:, None]
    gap, step = (jump * direction).sum(axis=1), np.abs((jump * upward(direction)).sum(axis=1))
    fits = (left != right) & (gap > -_DEEPEST_OVERLAP) & (gap < widest_gap) & (step < _GREATEST_STEP)
    fits &= ((ends[right] - ends[left]) * direction).sum(axis=1) > 0
    fits &= (leaving[left] * entering[right]).sum(axis=1) > _LEAST_ALIGNMENT
    fits &= np.abs(np.log(heights[left] / heights[right])) < np.log(_GREATEST_HEIGHT_RATIO)
    successors, taken = {}, set()
    for _, word, following in sorted(
        zip((gap + 2 * step)[fits], left[fits].tolist(), right[fits].tolist(), strict=True)
    ):
        if word not in successors and following not in taken:
            successors[word] = following
            taken.add(following)
    return successors


def chains(successors: dict[int, int], lefts: Floats) -> list[list[int]]:
    """Follow each line from its first word. A line that closes a ring starts at its leftmost word."""
    followers, seen, lines = set(successors.values()), set(), []
    for first in sorted(range(len(lefts)), key=lambda word: (word in followers, lefts[word])):
        line, word = [], first
        while word not in seen:
            seen.add(word)
            line.append(word)
            word = successors.get(word, word)
        if line:
            lines.append(line)
    return lines


def _cut_apart(boxes: Floats) -> list[int]:
    """Order boxes (N, 2, 2) by cutting the page at its widest clear gaps, again and again."""
    order, pending = [], [np.arange(len(boxes))]
    while pending:
        group = pending.pop()
        (by_x, x_gaps), (by_y, y_gaps) = (_gaps(boxes, group, axis) for axis in (0, 1))
        widest_x, widest_y = x_gaps.max(initial=0), y_gaps.max(initial=0)
        if max(widest_x, widest_y) <= 0:
            order += by_y.tolist()
            continue
        ranked, gaps = (by_x, x_gaps) if _COLUMN_GAP_DISCOUNT * widest_x > widest_y else (by_y, y_gaps)
        pending += np.split(ranked, np.flatnonzero(gaps >= 0.8 * gaps.max()) + 1)[::-1]
    return order


def _gaps(boxes: Floats, group: Indices, axis: int) -> tuple[Indices, Floats]:
    """The group sorted along an axis, and the clear room after each box but the last."""
    ranked = group[np.argsort(boxes[group, 0, axis], kind="stable")]
    return ranked, boxes[ranked[1:], 0, axis] - np.maximum.accumulate(boxes[ranked[:-1], 1, axis])
