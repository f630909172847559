"""The reader's batches: real and drawn strips, grouped by width so that none needs padding."""

import logging
from array import array
from dataclasses import dataclass

import cv2
import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core import strips
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Indices, Random
from textspot.core.compact import STRIP_HEIGHT, STRIP_WIDTH_MULTIPLE
from textspot.data.scene import Outlines
from textspot.reading.order import find_successors
from textspot.synth.backgrounds import clouds
from textspot.synth.chance import log_uniform, pick_weighted
from textspot.synth.strips import StripMaker, cross, jitter, jittered_width, still_legible, unevenly
from textspot.training.batches import Batches, Fields
from textspot.training.material import Material
from textspot.training.recipe import RealData, Schedule

logger = logging.getLogger(__name__)

_BATCHES_SORTED_TOGETHER = 12
_COLUMNS_PER_STRIP = 128
_WIDEST = 1024
_UPSIDE_DOWN_SHARE = 0.04  # labelled as empty, so that the wrong way up is never read with confidence
_READ_EITHER_WAY_UP = set("0689HIMNOSWXZbdlnopqsuxz .,:'-/()")
_PAIR_SHARE = 0.15  # the detector sometimes joins two words, and the reader must then see the space


@dataclass(frozen=True, slots=True)
class _Sample:
    strip: Floats
    text: str
    loose: bool = False


def _with_next_word(outlines: Outlines, first: int) -> tuple[Floats, str] | None:
    second = find_successors(outlines.ribbons, 0.5).get(first)  # a wider gap may hold something unlabelled
    if second is None or not outlines.directed[second]:
        return None
    return ribbons.joined(*outlines.ribbons[[first, second]]), f"{outlines.texts[first]} {outlines.texts[second]}"


def _evenly_thinned(count: int) -> list[int]:
    """To a count with four leading bits: each new shape of batch makes the convolutions plan their kernels anew."""
    spare_bits = max(count.bit_length() - 4, 0)
    return np.linspace(0, count - 1, count >> spare_bits << spare_bits).round().astype(int).tolist()


class StripBatches(Batches):
    group_size = _BATCHES_SORTED_TOGETHER

    def __init__(self, material: Material, schedule: Schedule, seed: int, alphabet: Alphabet) -> None:
        super().__init__(material, schedule, seed)
        self._alphabet = alphabet
        self._words = {data: words for data in material.photos if len(words := self._usable_words(data))}

    def _usable_words(self, data: RealData) -> Indices:
        """(N, 2): each word's image, and its number there."""
        words, undirected, unspellable = array("i"), 0, 0
        for image, outlines in enumerate(self.material.photos[data].outlines()):
            for word, text in enumerate(outlines.texts):
                if not outlines.directed[word]:
                    undirected += 1
                elif not self._alphabet.covers(text):
                    unspellable += 1
                else:
                    words.extend((image, word))
        pairs = np.reshape(words, (-1, 2))
        logger.log(
            logging.INFO if len(pairs) > undirected + unspellable else logging.WARNING,
            "%s: the reader learns from %d words, and leaves out %d whose reading direction is unknown and %d "
            "with characters outside the alphabet",
            *(data.path, len(pairs), undirected, unspellable),
        )
        return pairs

    def __getitem__(self, index: int) -> list[Fields]:
        return list(map(self._collate, self._group(np.random.default_rng([self.seed, 1, index]))))

    def _group(self, random: Random) -> list[list[_Sample]]:
        draw = StripMaker(random, self.material.writing, self.material.backgrounds)
        samples: list[_Sample] = []
        columns = self.schedule.batch_size * _COLUMNS_PER_STRIP * _BATCHES_SORTED_TOGETHER
        while columns > 0 or len(samples) < _BATCHES_SORTED_TOGETHER:
            is_real = self._words and random.random() < self.schedule.real_share
            sample = self._real(random) if is_real else _Sample(*draw())
            if random.random() < _UPSIDE_DOWN_SHARE and len(set(sample.text) - _READ_EITHER_WAY_UP) > 1:
                sample = _Sample(np.ascontiguousarray(sample.strip[::-1, ::-1]), "")
            if self._alphabet.covers(sample.text):
                samples.append(sample)
                columns -= sample.strip.shape[1]
        samples.sort(key=lambda sample: sample.strip.shape[1])
        # Between equal counts and equal columns: long strips are few, and alike widths need the least stretching.
        effort = np.cumsum([np.sqrt(sample.strip.shape[1]) for sample in samples])
        cuts = np.searchsorted(effort, np.linspace(0, effort[-1], _BATCHES_SORTED_TOGETHER + 1)[:-1]).tolist()
        spans = list(zip(cuts, [*cuts[1:], len(samples)], strict=True))
        return [samples[spans[i][0] : max(spans[i][1], spans[i][0] + 1)] for i in random.permutation(len(spans))]

    def _real(self, random: Random) -> _Sample:
        data = pick_weighted(random, {data: self.material.weight_of(data) for data in self._words})
        image, word = self._words[data][int(random.random() * len(self._words[data]))].tolist()
        scene = self.material.photos[data][image]
        ribbon, text = scene.outlines.ribbons[word], scene.outlines.texts[word]
        if random.random() < _PAIR_SHARE and (pair := _with_next_word(scene.outlines, word)):
            ribbon, text = pair
        ribbon = jitter(random, ribbons.smoothed(ribbon))
        ribbon = unevenly(random, ribbon) if random.random() < 0.35 else ribbon
        colours = strips.straighten(scene.pixels, ribbon, min(jittered_width(random, ribbon), _WIDEST))
        channel = strips.principal_channel(colours) if random.random() < 0.75 else colours @ random.dirichlet([1, 1, 1])
        spread = min(float(np.ptp(channel)), 255)
        levels = cv2.normalize(channel, channel, 0, 1, cv2.NORM_MINMAX).clip(0) ** log_uniform(random, 0.6, 1.6)
        strip = (levels * spread + (255 - spread) / 2).astype(np.uint8)
        if random.random() < 0.2:  # glare or a reflection
            glare = clouds(random, strip.shape[1], STRIP_HEIGHT, log_uniform(random, 4, 30))
            strip = cv2.add(strip, glare * (spread * random.uniform(0.04, 0.2)), dtype=cv2.CV_8U)
        if random.random() < 0.15:
            cross(random, strip)
        if random.random() < 0.65:  # small words are soft enough already
            softness = min(float(ribbons.height(ribbon)) / 11, 0.24 * strip.shape[1] / len(text), 4)
            strip = still_legible(random, strip, softness)
        # A labeller who typed punctuation was copying the picture closely.
        return _Sample(strip, text, data.spelling == "loose" and text.replace(" ", "").isalnum())

    def _collate(self, samples: list[_Sample]) -> dict[str, Floats]:
        samples = [samples[index] for index in _evenly_thinned(len(samples))]
        typical = samples[len(samples) * 2 // 3].strip.shape[1]
        width = max(round(typical / STRIP_WIDTH_MULTIPLE), 2) * STRIP_WIDTH_MULTIPLE
        inputs = np.stack([strips.standardise(cv2.resize(sample.strip, (width, STRIP_HEIGHT))) for sample in samples])
        inputs[::12] *= -1  # the rule that makes ink bright is sometimes wrong
        sizes = np.array([len(sample.text) for sample in samples])
        classes = np.zeros((len(samples), max(sizes.max(), 1)), np.int64)
        for row, sample in zip(classes, samples, strict=True):
            row[: len(sample.text)] = self._alphabet.encode(sample.text)
        loose = np.array([sample.loose for sample in samples])
        return {"input": inputs[:, None], "classes": classes, "lengths": sizes, "loose": loose}
