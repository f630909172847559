"""Lexicons, which correct a reading to the nearest entry or delete it."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

_READINGS_AT_ONCE = 128  # their distances to 90,000 keys take 46 MB


class Lexicon:
    """Entries in order: each a word, or a key to search by and the replacement to give for it."""

    def __init__(self, entries: Iterable[str | tuple[str, str]]) -> None:
        pairs = ((entry, entry) if isinstance(entry, str) else entry for entry in entries)
        # A repeated key keeps its first place and its last replacement, as in the official scorer.
        self._replacements = {key.upper(): replacement for key, replacement in pairs}

    def correct(self, readings: Sequence[str], delete_at: int | None) -> list[str | None]:
        """The replacement of each reading's nearest key, the earliest on a tie; None at `delete_at` edits or more."""
        wanted = [reading.upper() for reading in readings]
        found, keys = dict(self._replacements), list(self._replacements)
        unknown = sorted(set(wanted) - found.keys(), key=len) if keys else []
        most = None if delete_at is None else delete_at - 1
        for start in range(0, len(unknown), _READINGS_AT_ONCE):
            some = unknown[start : start + _READINGS_AT_ONCE]
            distances = cdist(some, keys, scorer=Levenshtein.distance, score_cutoff=most, dtype=np.int32)
            for reading, row in zip(some, distances, strict=True):
                nearest = row.argmin()
                if most is None or row[nearest] <= most:
                    found[reading] = self._replacements[keys[nearest]]
        return [found.get(reading) for reading in wanted]


Lexicons = Lexicon | Mapping[str, Lexicon]  # one for all images, or one for each by its `image`
