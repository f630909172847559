"""The detector can cut a word in pieces, most often at an underscore, a point or a widely set letter."""

from collections.abc import Sequence

import numpy as np

from textspot.reading.compact.outlines import Outline
from textspot.reading.order import chains, find_successors

_WIDEST_GAP = 0.5  # in heights
_LEAST_TRACE = 0.03  # of a core, where the word should have ended


def possible_words(outlines: Sequence[Outline]) -> list[list[Outline]]:
    """Each outline alone, or with the neighbours that it may run on into, in their order."""
    if not outlines:
        return []
    stack = np.stack([outline.ribbon for outline in outlines])
    following = {
        first: second
        for first, second in find_successors(stack, _WIDEST_GAP).items()
        if max(outlines[first].runs_on[1], outlines[second].runs_on[0]) > _LEAST_TRACE
    }
    return [[outlines[index] for index in chain] for chain in chains(following, stack[:, 0, 0, 0])]
