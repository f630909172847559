"""The detector can cut a word in pieces, most often at an underscore, a point or a widely set letter."""

from collections.abc import Sequence

import numpy as np

from textspot.reading.compact.decoder import WordDecoder
from textspot.reading.compact.outlines import Outline
from textspot.reading.compact.transcribe import UNSURE, Transcript
from textspot.reading.order import chains, find_successors

_WIDEST_GAP = 0.5  # in heights
_LEAST_TRACE = 0.015  # of a core, where the word should have ended
_LEAD_WEIGHT, _JOINT_FAVOUR, _WORST_PIECE = 0.3, 1.5, -2.0  # in weighing a whole against its pieces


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


def is_doubted(whole: Transcript, count: int) -> bool:
    """Whether the pieces that were read as this whole are worth reading singly."""
    return count > 1 and (whole.log_chance < UNSURE or _may_be_a_grid(whole, count))


def are_better(whole: Transcript, pieces: Sequence[Transcript], decoder: WordDecoder) -> bool:
    def merit(transcript: Transcript) -> float:
        return transcript.log_chance + _LEAD_WEIGHT * decoder.lead_of(transcript.text)

    joints = max(len(pieces) - 1 - whole.text.count(" "), 0)
    apart = sum(max(merit(piece), _WORST_PIECE) for piece in pieces)
    return _may_be_a_grid(whole, len(pieces)) or apart >= merit(whole) + _JOINT_FAVOUR * joints


def _may_be_a_grid(whole: Transcript, count: int) -> bool:
    """Digits that were found one by one: the reader cannot tell a grid's row from a number that is set wide."""
    return whole.text.isdigit() and len(whole.text) == count
