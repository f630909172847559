"""One strip holds several words where the reader saw spaces that the detector did not."""

import re
from collections.abc import Iterator

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core import strips
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats
from textspot.core.compact import CompactSettings
from textspot.reading.compact.decoder import IN_A_WORD, WordDecoder
from textspot.reading.compact.transcribe import Transcript

Span = tuple[int, int]

_FAINT_SPACE = 0.05


class Splitter:
    def __init__(self, settings: CompactSettings, alphabet: Alphabet) -> None:
        breaks = "".join(rf"|(?<=\w{re.escape(mark)})(?=\w)" for mark in settings.breaks_after)
        word = rf"{IN_A_WORD}+?(?:(?!{IN_A_WORD}){breaks})|\S"
        self._unit = re.compile(r"\S(?:.*\S)?" if settings.by_line else word)
        self._space = alphabet.encode(" ")[0] if alphabet.covers(" ") else None

    def __call__(self, ribbon: Floats, transcript: Transcript, decoder: WordDecoder) -> Iterator[tuple[Floats, Span]]:
        """Each word's part of the ribbon, and of the text."""
        matches = self._unit.finditer(transcript.text)
        spans = [span for match in matches for span in self._parted(transcript, decoder, *match.span())]
        if len(spans) < 2:
            yield from ((ribbon, span) for span in spans)
            return
        margin = strips.end_margin(ribbon)
        positions = np.clip(transcript.positions * (1 + 2 * margin) - margin, 0, 1)
        for number, (start, end) in enumerate(spans):
            first = 0 if number == 0 else 0.7 * positions[start - 1] + 0.3 * positions[start]
            last = 1 if number == len(spans) - 1 else 0.7 * positions[end] + 0.3 * positions[end - 1]
            yield ribbons.section(ribbon, (first, last)), (start, end)

    def _parted(self, transcript: Transcript, decoder: WordDecoder, start: int, end: int) -> list[Span]:
        """Letters that make no word are two words, if the reader saw a faint space that leaves two common ones."""
        text = transcript.text
        if end - start > 3 and self._space and not decoder.lead_of(text[start:end]):
            steps = transcript.steps[start:end]
            spaces = np.maximum.reduceat(transcript.chances[: steps[-1], self._space], steps[:-1])
            cut = start + 1 + int(spaces.argmax())
            is_faint_space = spaces.max() > _FAINT_SPACE and text[cut - 1 : cut + 1].isalpha()
            if is_faint_space and decoder.is_common(text[start:cut]) and decoder.is_common(text[cut:end]):
                return [(start, cut), (cut, end)]
        return [(start, end)]
