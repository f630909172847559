"""Keeping the words of one script."""

import logging
import unicodedata
from dataclasses import replace

from textspot.core.errors import LabelError
from textspot.data.dataset import Dataset, Label

logger = logging.getLogger(__name__)

# How Unicode's names for each script's letters begin.
_LETTERS = {
    "latin": ("LATIN", "MICRO"),
    "arabic": ("ARABIC",),
    "bangla": ("BENGALI",),
    "chinese": ("CJK", "IDEOGRAPHIC"),
    "cyrillic": ("CYRILLIC",),
    "greek": ("GREEK",),
    "hebrew": ("HEBREW",),
    "hindi": ("DEVANAGARI",),
    "japanese": ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA"),
    "korean": ("HANGUL",),
    "thai": ("THAI",),
}
NAMED_IN_LABELS = frozenset({*_LETTERS, "symbols", "mixed", "none"})


def only_script(dataset: Dataset, script: str) -> Dataset:
    """The words of other scripts become don't-care. Were they deleted, training would learn them as background."""
    wanted = script.lower()
    known = {*_LETTERS, *(word.script.lower() for image in dataset.images for word in image.words if word.script)}
    if wanted not in known:
        raise LabelError(f"{script!r} is not one of these scripts: {', '.join(sorted(known))}.")
    images, count = [], 0
    for image in dataset.images:
        words = tuple(w if w.ignore or _is_in(w, wanted) else replace(w, text="", ignore=True) for w in image.words)
        count += sum(new is not old for new, old in zip(words, image.words, strict=True))
        images.append(replace(image, words=words))
    logger.warning("Words that are not %s, now don't-care: %d", script, count)
    return replace(dataset, images=tuple(images))


def _is_in(word: Label, script: str) -> bool:
    """By the script that the label names; without one that we know, by its letters. Digits belong to every script."""
    named = (word.script or "").lower()
    if named == script or named in NAMED_IN_LABELS or script not in _LETTERS:
        return named == script
    letters = (unicodedata.normalize("NFKC", c)[0] if c != "µ" else c for c in word.text if c.isalpha())
    return all(unicodedata.name(letter, "").startswith(_LETTERS[script]) for letter in letters)
