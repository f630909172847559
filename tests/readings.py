"""Made-up outputs of the compact reader."""

import numpy as np

from textspot.core.alphabet import Alphabet

ALPHABET = Alphabet()


def chances(*steps, alphabet=ALPHABET):
    """A step is a character, or a dictionary of their chances. A blank follows each."""
    rows = np.full((2 * len(steps), alphabet.class_count), 1e-7)
    rows[1::2, 0] = 1
    for row, step in zip(rows[::2], steps, strict=True):
        for character, chance in (step if isinstance(step, dict) else {step: 1}).items():
            row[alphabet.encode(character)] = chance
    return rows
