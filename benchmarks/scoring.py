"""Times scoring on the workloads for which the official scorer's CPU times are known, and at ten times the size."""

import argparse
import json
import string
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from textspot.data.dataset import LabelledImage, read_dataset
from textspot.scoring import evaluate, read_lexicon

WORDS_AN_IMAGE = 20
# Protocol, points, and the CPU seconds of SwinTextSpotter v2's evaluator for 500 images on one AMD EPYC core.
WORKLOADS = (("total-text", 14, 5.5), ("icdar2015", 4, 1.9))
OFFICIAL_LEXICON_SECONDS = 19.3


def random_words(random: np.random.Generator, count: int) -> list[str]:
    letters = random.choice(list(string.ascii_uppercase), (count, 12)).tolist()
    return ["".join(row[:length]) for row, length in zip(letters, random.integers(3, 13, count), strict=True)]


def random_outlines(random: np.random.Generator, points: int) -> np.ndarray:
    """(words, points, 2): bent and turned words anywhere in a 1280×720 image, so that some overlap."""
    along = np.linspace(-1, 1, points // 2)
    length, height, bend, angle = random.uniform((30, 16, -15, -0.5), (100, 44, 15, 0.5), (WORDS_AN_IMAGE, 4)).T[
        ..., None
    ]
    centre = length * along + 1j * bend * along**2
    flat = np.hstack([centre - 0.5j * height, (centre + 0.5j * height)[:, ::-1]]) * np.exp(1j * angle)
    return np.stack([flat.real, flat.imag], axis=-1) + random.uniform((100, 70), (1180, 650), (WORDS_AN_IMAGE, 1, 2))


def write_workload(folder: Path, images: int, points: int) -> tuple[Path, Path]:
    """Every label has a prediction near it, and one in five of those is misread."""
    random = np.random.default_rng(0)
    paths = folder / "labels.jsonl", folder / "predictions.jsonl"
    with paths[0].open("w") as labels, paths[1].open("w") as predictions:
        for index in range(images):
            outlines, texts = random_outlines(random, points), random_words(random, WORDS_AN_IMAGE)
            moved = outlines + random.normal(0, 3, (WORDS_AN_IMAGE, 1, 2)) + random.normal(0, 0.7, outlines.shape)
            truths = [
                {"polygon": polygon, "text": text, "ignore": random.random() < 0.1}
                for polygon, text in zip(outlines.round().astype(int).tolist(), texts, strict=True)
            ]
            guesses = [
                {"polygon": polygon, "text": text + "S" * (random.random() < 0.2), "score": random.uniform(0.2, 1)}
                for polygon, text in zip(moved.round(1).tolist(), texts, strict=True)
            ]
            for file, words in ((labels, truths), (predictions, guesses)):
                print(json.dumps({"image": f"{index}.jpg", "words": words}), file=file)
    return paths


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return median(once() for _ in range(rounds))


def read_both(paths: tuple[Path, Path]) -> list[tuple[LabelledImage, ...]]:
    return [read_dataset(path).images for path in paths]


def time_scoring(paths: tuple[Path, Path], protocol: str, rounds: int) -> tuple[float, float, float]:
    """Seconds to read the two files, to get the figures, and to add intervals and best thresholds."""
    reading = cpu_seconds(partial(read_both, paths), rounds)
    labels, predictions = read_both(paths)
    scoring = cpu_seconds(lambda: evaluate(labels, predictions, protocol).end_to_end, rounds)
    return reading, scoring, cpu_seconds(evaluate(labels, predictions, protocol).to_dict, rounds)


def time_lexicon(path: Path, rounds: int) -> tuple[float, float]:
    """Seconds to read 90,000 entries, and to correct 200 words that are an edit or two from one."""
    entries = random_words(np.random.default_rng(0), 90_000)
    path.write_text("\n".join(entries))
    readings = [entry[:-1] + "1" * (1 + index % 2) for index, entry in enumerate(entries[::450])]
    correct = partial(read_lexicon(path).correct, readings, 2)
    return cpu_seconds(partial(read_lexicon, path), rounds), cpu_seconds(correct, rounds)


def print_row(name: str, official: float | None, reading: float, scoring: float, extras: float | None = None) -> None:
    ratios = [f"{official / scoring:.1f}", f"{official / (reading + scoring):.1f}"] if official else ["", ""]
    seconds = [f"{value:.3f}" if value else "" for value in (scoring, reading, extras)]
    print(f"| {name} | {official or ''} | {' | '.join(seconds + ratios)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--images", type=int, nargs="+", default=[500, 5000])
    options = parser.parse_args()
    print(f"CPU seconds, median of {options.rounds} rounds\n")
    print("| Work | Official | Scoring | Reading files | Intervals, thresholds | Times faster | With reading |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for protocol, points, official in WORKLOADS:
            for images in options.images:
                seconds = time_scoring(write_workload(Path(scratch), images, points), protocol, options.rounds)
                print_row(f"{images:,} images, {points} points", official if images == 500 else None, *seconds)
        seconds = time_lexicon(Path(scratch, "lexicon.txt"), options.rounds)
        print_row("200 words, 90,000 entries", OFFICIAL_LEXICON_SECONDS, *seconds)


if __name__ == "__main__":
    main()
