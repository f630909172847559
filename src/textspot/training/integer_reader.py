"""The compact reader in 8-bit integers, which is half as fast again, wherever it then reads the same."""

import logging

import numpy as np

from textspot.core.alphabet import Alphabet
from textspot.reading.compact.transcribe import own_transcriber
from textspot.reading.runner import onnx_runner
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.writing import Writing
from textspot.training.material import Material
from textspot.training.quantise import quantised
from textspot.training.recipe import Schedule
from textspot.training.strip_batches import StripBatches

logger = logging.getLogger(__name__)

_SURE = np.log(0.7)
_FEWEST_SURE = 40  # of about 200 drawn strips
_CHANGED_SHARE = 0.02


def fastest_alike(reader: bytes, alphabet: Alphabet) -> bytes:
    """The graph as it is, unless drawn words show that integers lose nothing."""
    drawn = StripBatches(Material({}, Writing(), Backgrounds()), Schedule(steps=1, batch_size=16), 0, Alphabet())
    examples, trials = ([batch["input"] for batch in drawn[group]] for group in (0, 1))
    strips = [strip for batch in trials for strip in batch]
    readings = zip(strips, own_transcriber(onnx_runner(reader, 1), alphabet).read(strips), strict=True)
    sure = [(strip, reading.text) for strip, reading in readings if reading.log_chance > _SURE]
    if len(sure) < _FEWEST_SURE:
        return reader
    rounded = quantised(reader, examples)
    again = own_transcriber(onnx_runner(rounded, 1), alphabet).read([strip for strip, _ in sure])
    changed = sum(reading.text.lower() != text.lower() for reading, (_, text) in zip(again, sure, strict=True))
    logger.info("In 8-bit integers, %d of %d sure readings change", changed, len(sure))
    return rounded if changed <= _CHANGED_SHARE * len(sure) else reader
