"""Where one core's time goes in reading, and how long the networks' arithmetic alone would take on it."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from textspot import Spotter
from textspot.core.alphabet import Alphabet
from textspot.core.model_folder import SHIPPED, read_model
from textspot.data.dataset import read_dataset
from textspot.models.family import networks_of
from textspot.models.size import measure
from textspot.reading import runner, spotter
from textspot.reading.compact import search, transcribe

FUNCTIONS = {"Decoding": (spotter, "load_image"), "Resizing": (search, "resize"), "Outlines": (search, "find_outlines")}
STAGES = ("Decoding", "Resizing", "Detector", "Outlines", "Straightening", "Reader")
seconds, values = Counter(), Counter()  # by stage; the second counts what each network was given


def timed(stage: str, function: Callable) -> Callable:
    def call(*arguments):
        start, result = time.thread_time(), function(*arguments)
        seconds[stage] += time.thread_time() - start
        values[stage] += getattr(arguments[0], "size", 0)
        return result

    return call


def peak_flops() -> float:
    """Of float32 matrix products, which is about the best that a core does."""
    matrix, times = np.random.default_rng(0).random((1024, 1024), np.float32), []
    for _ in range(10):
        start, _ = time.thread_time(), matrix @ matrix
        times.append(time.thread_time() - start)
    return 2 * 1024**3 / min(times)


def flops_per_value() -> dict[str, float]:
    info, size_hw = read_model(SHIPPED).info, (480, 480)
    family, alphabet = networks_of(info.family), Alphabet(info.alphabet)
    flops = measure(info.family, info.settings, alphabet, size_hw).flops
    parts = family.parts(family.build(info.settings, alphabet))
    return {name.capitalize(): flops[name] / part.example(*size_hw)[0].numel() for name, part in parts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Run it with OMP_NUM_THREADS=1.")
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--timed", type=int, default=25, help="pictures from each dataset")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    peak, costs, opened, cut = peak_flops(), flops_per_value(), runner.onnx_runner, transcribe._cut
    print(f"Milliseconds a picture, on one core that does {peak / 1e9:.0f} GFLOP/s\n")
    print(f"| Set | {' | '.join(STAGES)} | The rest | All | Arithmetic alone |\n{'|---' * 10}|")
    with ExitStack() as stack:
        for stage, (module, name) in FUNCTIONS.items():
            stack.enter_context(mock.patch.object(module, name, timed(stage, getattr(module, name))))
        stack.enter_context(mock.patch.object(transcribe, "_cut", timed("Straightening", lambda *a: list(cut(*a)))))
        stack.enter_context(
            mock.patch.object(runner, "onnx_runner", lambda path, *a: timed(path.stem.capitalize(), opened(path, *a)))
        )
        read = timed("All", Spotter(threads=1))
        for dataset in map(read_dataset, options.datasets):
            images = dataset.images[:: max(len(dataset.images) // options.timed, 1)][: options.timed]
            read(dataset.path_of(images[0]))
            seconds.clear()
            values.clear()
            for image in images:
                read(dataset.path_of(image))
            row = [seconds[stage] for stage in STAGES]
            row += [
                seconds["All"] - sum(row),
                seconds["All"],
                sum(values[n] * cost for n, cost in costs.items()) / peak,
            ]
            cells = " | ".join(f"{cell:.0f}" for cell in np.multiply(row, 1000 / len(images)))
            print(f"| {'/'.join(dataset.folder.resolve().parts[-2:])} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
