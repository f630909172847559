"""Runs textspot, RapidOCR and Tesseract on the same images and cores, and prints accuracy, time and memory."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textspot.data.dataset import Dataset, Label, read_dataset
from textspot.data.turned import write_turned
from textspot.scoring.plain import score

CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Engine:
    name: str
    python: str
    arguments: tuple[str, str]  # of engines.py
    scored: bool = False  # the others are more ways to run a scored engine
    process_per_core: bool = False
    one_at_a_time: bool = False  # so the time between two results is one photo's wait


@dataclass(frozen=True)
class Run:
    words: list[list[Label]]
    arrivals: list[float]  # of each result, in seconds since launch
    megabytes: float


def run(engine: Engine, paths: list[Path], cores: list[int] = CORES) -> Run:
    pinned = ["taskset", "-c", ",".join(map(str, cores))]
    command = [*pinned, engine.python, str(Path(__file__).with_name("engines.py")), *engine.arguments]
    launched = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        json.dump(list(map(str, paths)), process.stdin)
        process.stdin.close()
        lines = [(line, time.perf_counter() - launched) for line in process.stdout]
    if process.returncode:
        raise SystemExit(f"{engine.name} failed")
    words = [[Label(word["polygon"], word["text"]) for word in json.loads(line)] for line, _ in lines[:-1]]
    return Run(words, [arrival for _, arrival in lines[:-1]], float(lines[-1][0]))


def measure(engine: Engine, paths: list[Path]) -> tuple[float, float, float, float]:
    """Photos a second once started, the 95th percentile of one photo's wait, peak megabytes, and launch time."""
    shares = [[core] for core in CORES] if engine.process_per_core else [CORES]

    def timed(index: int) -> tuple[float, float, float]:
        warm_up, mine = paths[: len(CORES)], paths[index :: len(shares)]
        done = run(engine, [*warm_up, *mine], shares[index])
        waits = np.diff(done.arrivals[len(warm_up) - 1 :])
        return len(mine) / waits.sum(), np.percentile(waits, 95), done.megabytes

    with ThreadPoolExecutor(len(shares)) as pool:
        rates, waits, megabytes = zip(*pool.map(timed, range(len(shares))), strict=True)
    return (
        sum(rates),
        max(waits) if engine.one_at_a_time else np.nan,
        sum(megabytes),
        run(engine, paths[:1]).arrivals[0],
    )


def print_accuracy(engines: list[Engine], datasets: dict[str, Dataset]) -> None:
    print("| Set | Engine | Detection F | End-to-end F | Words F | Words given |\n|---|---|---|---|---|---|")
    for name, dataset in datasets.items():
        for engine in (engine for engine in engines if engine.scored):
            found = run(engine, list(map(dataset.path_of, dataset.images))).words
            scores = score(zip((image.words for image in dataset.images), found, strict=True))
            figures = " | ".join(f"{100 * row['f']:.1f}" for row in scores.to_dict().values())
            print(f"| {name} | {engine.name} | {figures} | {sum(map(len, found))} |", flush=True)


def print_speed(engines: list[Engine], datasets: list[Dataset], count: int, rounds: int) -> None:
    """Rounds take the engines in turn, so that a slow spell of the machine falls on all alike."""
    paths = [d.path_of(image) for d in datasets for image in d.images[:: max(len(d.images) // count, 1)][:count]]
    medians = np.median([[measure(engine, paths) for engine in engines] for _ in range(rounds)], axis=0)
    firsts = [next(filter(np.isfinite, column), np.nan) for column in medians.T]
    names = " and ".join(name_of(dataset.folder) for dataset in datasets)
    print(f"\n{len(paths)} of {names}, {len(CORES)} cores, median of {rounds}; in brackets, as a ratio to the first\n")
    print("| Engine | A second | Wait, 95th percentile, s | Peak memory, MB | Launch to first result, s |")
    print("|---|---|---|---|---|")
    for engine, row in zip(engines, medians, strict=True):
        cells = zip(row, firsts, (".2f", ".3f", ".0f", ".2f"), strict=True)
        texts = (f"{value:{form}} ({value / first:.3g})" if np.isfinite(value) else "" for value, first, form in cells)
        print(f"| {engine.name} | {' | '.join(texts)} |", flush=True)


def name_of(folder: Path) -> str:
    return "/".join(folder.resolve().parts[-2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path, help="dataset folders to score and time")
    parser.add_argument("--also-score", nargs="+", type=Path, default=[], help="folders to score but not time")
    parser.add_argument("--also-time", nargs="+", type=Path, default=[], help="folders to time, each by itself")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--engines", default="", help="only those whose name matches this regular expression")
    parser.add_argument("--timed", type=int, default=25, help="photos to time from each dataset")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers-python", required=True, help="a Python that has RapidOCR")
    options = parser.parse_args()

    peers = options.peers_python
    engines = [
        Engine("textspot", sys.executable, ("textspot", "many"), scored=True),
        Engine("textspot, one photo at a time", sys.executable, ("textspot", "single"), one_at_a_time=True),
        Engine("RapidOCR, ONNX Runtime", peers, ("rapidocr", "onnxruntime"), scored=True, one_at_a_time=True),
        Engine("RapidOCR, OpenVINO", peers, ("rapidocr", "openvino"), one_at_a_time=True),
        Engine("RapidOCR, OpenVINO, a process a core", peers, ("rapidocr", "openvino"), process_per_core=True),
    ]
    if shutil.which("tesseract"):
        engines.append(Engine("Tesseract, a process a core", sys.executable, ("tesseract", ""), scored=True))
    else:
        print("Tesseract is left out: install it with `apt-get install tesseract-ocr`.", file=sys.stderr)
    engines = [engine for engine in engines if re.search(options.engines, engine.name)]

    if options.only != "speed":
        datasets = {name_of(path): read_dataset(path) for path in options.datasets + options.also_score}
        with tempfile.TemporaryDirectory() as scratch:
            name, first = next(iter(datasets.items()))
            print_accuracy(
                engines, {name: first, f"{name}, turned": write_turned(first, Path(scratch, "t"))} | datasets
            )
    if options.only != "accuracy":
        print_speed(engines, list(map(read_dataset, options.datasets)), options.timed, options.rounds)
        for folder in options.also_time:
            print_speed(engines, [read_dataset(folder)], options.timed, options.rounds)


if __name__ == "__main__":
    main()
