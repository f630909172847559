"""Settles which way labelled words read. Many tools let a polygon start anywhere and run either way."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Pixels
from textspot.core.geometry import unit
from textspot.core.model_folder import Model
from textspot.data.photos import Amendment
from textspot.data.scene import Outlines, Scene
from textspot.reading.compact.transcribe import Transcriber, own_transcriber
from textspot.reading.runner import engine_for

_RIGHTWARD = 0.7  # the cosine of about 45°
_CLEARLY_BETTER = 0.3  # in likeness to the label's text, which runs from 0 to 1


def direction_settler(model: Model | None) -> Amendment:
    """Most words run rightward, so believe those that do. For the rest, ask the model if there is one."""
    transcribe = model and own_transcriber(engine_for(model, "cpu").runners(1)["reader"], Alphabet(model.info.alphabet))

    def settle(outlines: Outlines, load: Callable[[], Pixels]) -> Outlines:
        rightward = unit(ribbons.chord(outlines.ribbons))[:, 0] > _RIGHTWARD
        outlines = replace(outlines, directed=outlines.directed | rightward)
        if transcribe and not rightward.all():
            return _as_read(Scene(load(), outlines), np.flatnonzero(~rightward).tolist(), transcribe)
        return outlines

    return settle


def _as_read(scene: Scene, words: list[int], transcribe: Transcriber) -> Outlines:
    found, directed = scene.outlines.ribbons.copy(), scene.outlines.directed.copy()
    for word in words:
        ways = [found[word].copy(), ribbons.turned_over(found[word]).copy()]
        if ribbons.is_straight(found[word]):  # a box can also start on either of its other two corners
            corners = ribbons.to_polygon(found[word])
            ways += [ribbons.from_quads(np.roll(corners, turn, axis=0)) for turn in (1, 3)]
        readings = transcribe(scene.pixels, ways)
        label = scene.outlines.texts[word].casefold()
        likeness = np.array([Levenshtein.normalized_similarity(r.text.casefold(), label) for r in readings])
        runner_up, best = np.argsort(likeness)[-2:]
        if likeness[best] - likeness[runner_up] >= _CLEARLY_BETTER:
            found[word], directed[word] = ways[best], True
    return replace(scene.outlines, ribbons=found, directed=directed)
