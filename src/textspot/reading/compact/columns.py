"""Letters that stand upright in a column. The detector often gives such a word in pieces."""

from collections.abc import Sequence

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats
from textspot.core.geometry import unit
from textspot.reading.order import Spotted, chains, find_successors

_WIDEST_GAP = 0.6  # in letter widths
_FEWEST_LETTERS = 3
_ALIGNED = 0.9  # a cosine


def with_columns_joined(words: list[Spotted]) -> list[Spotted]:
    """Digits are left alone, as those of a grid are not one word. So is a letter that begins or ends a line."""
    if len(words) < 2 or not any(len(word.text) == 1 and word.text.isalpha() for word in words):
        return words
    in_lines = {index for pair in find_successors(np.stack([word.ribbon for word in words])).items() for index in pair}
    pieces = {i: piece for i, word in enumerate(words) if (piece := _downward(word, i in in_lines)) is not None}
    if len(pieces) < 2:
        return words
    numbers, outlines = list(pieces), np.stack(list(pieces.values()))
    joined: list[Spotted] = []
    used: set[int] = set()
    for column in chains(find_successors(outlines, _WIDEST_GAP), outlines[:, 0, 0, 1]):
        parts = [words[numbers[place]] for place in column]
        if _is_one_word(parts):
            used.update(numbers[place] for place in column)
            whole = outlines[column[0]]
            for place in column[1:]:
                whole = ribbons.joined(whole, outlines[place])
            joined.append(Spotted(whole, "".join(part.text for part in parts), min(part.score for part in parts)))
    return joined + [word for index, word in enumerate(words) if index not in used]


def _downward(word: Spotted, is_in_a_line: bool) -> Floats | None:
    """Its ribbon as a piece of a column, if it can be one."""
    rightward, downward = unit(ribbons.chord(word.ribbon))
    if not word.text.isalpha():
        return None
    if downward > _ALIGNED:
        return word.ribbon
    if len(word.text) > 1 or rightward < _ALIGNED or is_in_a_line:
        return None
    # As wide as it is tall, or a narrow letter would not pass for the neighbour of a wide one.
    middle, half = word.ribbon.mean(axis=(0, 1)), float(ribbons.height(word.ribbon)) / 2
    return ribbons.from_quads(middle + half * np.array([[0.8, -1], [0.8, 1], [-0.8, 1], [-0.8, -1]]))


def _is_one_word(parts: Sequence[Spotted]) -> bool:
    """Whole words that run downward are a line of turned text, unless upright letters stand among them."""
    has_upright = any(unit(ribbons.chord(part.ribbon))[0] >= _ALIGNED for part in parts)
    return len(parts) > 1 and has_upright and sum(len(part.text) for part in parts) >= _FEWEST_LETTERS
