"""Runs textspot, RapidOCR and Tesseract on the same images and cores, and prints accuracy, time and memory."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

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


def throughput(engine: Engine, paths: list[Path]) -> tuple[float, float]:
    """Photos a second once started, and peak megabytes."""
    shares = [[core] for core in CORES] if engine.process_per_core else [CORES]

    def timed(index: int) -> tuple[float, float]:
        warm_up, mine = paths[: len(CORES)], paths[index :: len(shares)]
        done = run(engine, [*warm_up, *mine], shares[index])
        return len(mine) / (done.arrivals[-1] - done.arrivals[len(warm_up) - 1]), done.megabytes

    with ThreadPoolExecutor(len(shares)) as pool:
        rates, megabytes = zip(*pool.map(timed, range(len(shares))), strict=True)
    return sum(rates), sum(megabytes)


def print_accuracy(engines: list[Engine], datasets: dict[str, Dataset]) -> None:
    print("| Set | Engine | Detection F | End-to-end F | Words F |\n|---|---|---|---|---|")
    for name, dataset in datasets.items():
        for engine in (engine for engine in engines if engine.scored):
            found = run(engine, list(map(dataset.path_of, dataset.images))).words
            scores = score(zip((image.words for image in dataset.images), found, strict=True))
            figures = " | ".join(f"{100 * row['f']:.1f}" for row in scores.to_dict().values())
            print(f"| {name} | {engine.name} | {figures} |", flush=True)


def print_speed(engines: list[Engine], paths: list[Path], rounds: int) -> None:
    """Rounds take the engines in turn, so that a slow spell of the machine falls on all alike."""
    measured = [[(*throughput(e, paths), run(e, paths[:1]).arrivals[0]) for e in engines] for _ in range(rounds)]
    medians = [list(map(median, zip(*runs, strict=True))) for runs in zip(*measured, strict=True)]
    print(
        f"\n{len(paths)} photos, {len(CORES)} cores, median of {rounds} rounds; in brackets, as a ratio to the first\n"
    )
    print("| Engine | Photos a second | Peak memory, MB | Launch to first result, s |\n|---|---|---|---|")
    for engine, row in zip(engines, medians, strict=True):
        cells = zip(row, medians[0], (".1f", ".0f", ".2f"), strict=True)
        print(f"| {engine.name} | " + " | ".join(f"{v:{form}} ({v / ours:.2f})" for v, ours, form in cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path, help="dataset folders to score and time")
    parser.add_argument("--also-score", nargs="+", type=Path, default=[], help="folders to score but not time")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--engines", default="", help="only those whose name starts with this")
    parser.add_argument("--timed", type=int, default=25, help="photos to time from each dataset")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers-python", required=True, help="a Python that has RapidOCR")
    options = parser.parse_args()

    peers = options.peers_python
    engines = [
        Engine("textspot", sys.executable, ("textspot", "many"), scored=True),
        Engine("textspot, one photo at a time", sys.executable, ("textspot", "single")),
        Engine("RapidOCR, ONNX Runtime", peers, ("rapidocr", "onnxruntime"), scored=True),
        Engine("RapidOCR, OpenVINO", peers, ("rapidocr", "openvino")),
        Engine("RapidOCR, OpenVINO, a process a core", peers, ("rapidocr", "openvino"), process_per_core=True),
    ]
    if shutil.which("tesseract"):
        engines.append(Engine("Tesseract, a process a core", sys.executable, ("tesseract", ""), scored=True))
    else:
        print("Tesseract is left out: install it with `apt-get install tesseract-ocr`.", file=sys.stderr)
    engines = [engine for engine in engines if engine.name.startswith(options.engines)]

    datasets = {
        "/".join(path.resolve().parts[-2:]): read_dataset(path) for path in options.datasets + options.also_score
    }
    if options.only != "speed":
        with tempfile.TemporaryDirectory() as scratch:
            name, first = next(iter(datasets.items()))
            print_accuracy(
                engines, {name: first, f"{name}, turned": write_turned(first, Path(scratch, "t"))} | datasets
            )
    if options.only != "accuracy":
        timed = list(datasets.values())[: len(options.datasets)]
        spread = [
            (d, image) for d in timed for image in d.images[:: max(len(d.images) // options.timed, 1)][: options.timed]
        ]
        print_speed(engines, [dataset.path_of(image) for dataset, image in spread], options.rounds)


if __name__ == "__main__":
    main()
