"""A recogniser in PaddleOCR's format, to read what our detector finds and straightens."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from textspot.core import strips
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Indices, Pixels
from textspot.core.cores import Device
from textspot.core.errors import ModelError
from textspot.reading.compact.transcribe import Transcriber
from textspot.reading.runner import onnx_runner

_USUAL_HEIGHT = 48
_WIDTH_MULTIPLE, _WIDEST = 16, 3200
_EXPECTED = "a PaddleOCR recogniser in ONNX, which maps (N, 3, height, any width) to (N, steps, classes)"


@dataclass(frozen=True)
class PaddleReader:
    path: Path
    height: int
    alphabet: Alphabet
    columns: Indices  # of its output, for each of the alphabet's classes

    @classmethod
    def open(cls, path: Path) -> "PaddleReader":
        """Its characters come from its metadata, or else from the .txt file of its name. Raises ModelError."""
        if not path.is_file():
            raise ModelError(f"{path}: No such file.")
        try:
            options = onnxruntime.SessionOptions()
            options.log_severity_level, options.intra_op_num_threads = 4, 1
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            (given,) = session.get_inputs()
            height = given.shape[2] if type(given.shape[2]) is int else _USUAL_HEIGHT
            _, _, class_count = session.run(None, {given.name: np.zeros((1, 3, height, 96), np.float32)})[0].shape
        except Exception as error:  # ONNX Runtime's errors share no base
            raise ModelError(f"{path}: not {_EXPECTED}.") from error
        entries = ["", *_entries(path, session.get_modelmeta().custom_metadata_map.get("character")), " "]
        if class_count not in (len(entries), len(entries) - 1):  # the space is optional
            raise ModelError(f"{path}: it has {class_count} classes, but {len(entries) - 2} characters are listed.")
        # Our classes are single characters, each once. The lists have a few emoji and repeats besides.
        columns = {entry: index for index, entry in reversed(list(enumerate(entries[:class_count]))) if len(entry) == 1}
        return cls(path, height, Alphabet("".join(columns)), np.array([0, *columns.values()]))

    def cut(self, pixels: Pixels, framed: Floats) -> Iterator[Floats]:
        """For each ribbon, BGR in [-1, 1], (3, height, W)."""
        widths = np.round(strips.aspect(framed) * self.height / _WIDTH_MULTIPLE).clip(2) * _WIDTH_MULTIPLE
        for ribbon, width in zip(framed, widths.tolist(), strict=True):
            colours = strips.straighten(pixels, ribbon, int(min(width, _WIDEST)), self.height)
            yield colours.transpose(2, 0, 1)[::-1] / np.float32(127.5) - 1

    def transcriber(self, threads: int, device: Device) -> Transcriber:
        run = onnx_runner(self.path, threads, device)
        return Transcriber(lambda batch: run(batch)[0][..., self.columns], self.alphabet, self.cut)


def _entries(path: Path, stored: str | None) -> list[str]:
    listing = path.with_suffix(".txt")
    try:
        return (stored or listing.read_text(encoding="utf-8-sig")).removesuffix("\n").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise ModelError(
            f"{path}: it does not list its characters. Save its dictionary as {listing}, in UTF-8."
        ) from error
