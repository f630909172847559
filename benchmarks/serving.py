"""Times the same photos through the command line, HTTP and Ray; and how memory and time grow with the job."""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil
from PIL import Image, ImageDraw, ImageFont

from textspot import Spotter
from textspot.core.drawing import FONT_FILE
from textspot.data.dataset import read_dataset

TEXTSPOT = [sys.executable, "-m", "textspot"]
CLIENTS, WARM_UP = 8, 16
WORDS = "garden window silver market yellow bridge pocket winter orange castle simple travel".split()


def watch(paths: list[Path], *options: str) -> tuple[list[float], list[float]]:
    """When each result of `textspot read` came, and its resident megabytes then."""
    with psutil.Popen([*TEXTSPOT, "read", *paths, "--format", "jsonl", *options], stdout=subprocess.PIPE) as job:
        seen = [(time.perf_counter(), job.memory_info().rss / 1e6) for _ in job.stdout]
    assert (job.returncode, len(seen)) == (0, len(paths))
    return [moment for moment, _ in seen], [megabytes for _, megabytes in seen]


def command_rate(paths: list[Path], *options: str) -> float:
    arrivals, _ = watch(paths[:WARM_UP] + paths, *options)
    return len(paths) / (arrivals[-1] - arrivals[WARM_UP - 1])


def http_rate(paths: list[Path]) -> float:
    with subprocess.Popen([*TEXTSPOT, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        address = server.stderr.readline().split()[-1]
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client, ThreadPoolExecutor(CLIENTS) as pool:

            def post(path: Path) -> None:
                client.post("/read", files={"file": path.read_bytes()}).raise_for_status()

            list(pool.map(post, paths[:WARM_UP]))
            start = time.perf_counter()
            list(pool.map(post, paths))
            seconds = time.perf_counter() - start
        server.terminate()
    return len(paths) / seconds


def page(lines: int, size: tuple[int, int], text_size: int = 20) -> bytes:
    """A JPEG with ten words in each line."""
    picture, file, face = Image.new("RGB", size, "white"), io.BytesIO(), ImageFont.truetype(FONT_FILE, text_size)
    for row in range(lines):
        text = " ".join(islice(cycle(WORDS), row * 5, row * 5 + 10))
        ImageDraw.Draw(picture).text((20, 20 + row * (size[1] - 40) // lines), text, "black", face)
    picture.save(file, "JPEG", quality=90)
    return file.getvalue()


def print_throughput(paths: list[Path]) -> None:
    rates = {
        "Command line": command_rate(paths),
        f"HTTP, {CLIENTS} clients": http_rate(paths),
        "Ray, local": command_rate(paths, "--cluster", "local"),
    }
    print(f"| {len(paths)} photos, once started | Photos a second | Ratio |\n|---|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:.1f} | {rate / rates['Command line']:.2f} |", flush=True)


def print_growth() -> None:
    spotter = Spotter()
    spotter(page(2, (800, 100)))
    print("\n| Page | Words read | Seconds |\n|---|---|---|")
    for lines in (20, 200):
        picture, start = page(lines, (800, 32 * lines + 40)), time.perf_counter()
        count = len(spotter(picture).words)
        print(f"| {10 * lines} words | {count} | {time.perf_counter() - start:.2f} |", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "large.jpg")).write_bytes(page(20, (8660, 5774), 30))
        start = time.perf_counter()
        peak = "import sys, textspot; textspot.Spotter()(sys.argv[1]); print(open('/proc/self/status').read())"
        status = subprocess.run([sys.executable, "-c", peak, path], capture_output=True, text=True, check=True).stdout
        megabytes = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        print(f"\n50 megapixels: {time.perf_counter() - start:.1f} s from launch, and {megabytes:.0f} MB at the peak")


def print_memory(paths: list[Path]) -> None:
    _, megabytes = watch(list(islice(cycle(paths), 2010)))
    around = {count: max(megabytes[count - 100 : count]) for count in (200, 1000, 2000)}
    print("\nMost resident MB in the 100 images before the", ", ".join(f"{n}th: {mb:.0f}" for n, mb in around.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--timed", type=int, default=200, help="photos in all")
    parser.add_argument("--only", choices=["throughput", "growth", "memory"])
    options = parser.parse_args()
    lists = [list(map(dataset.path_of, dataset.images)) for dataset in map(read_dataset, options.datasets)]
    longest = max(map(len, lists))
    mixed = [path for paths in zip(*(islice(cycle(paths), longest) for paths in lists), strict=True) for path in paths]
    if options.only in (None, "throughput"):
        print_throughput(mixed[: options.timed])
    if options.only in (None, "growth"):
        print_growth()
    if options.only in (None, "memory"):
        print_memory(mixed)


if __name__ == "__main__":
    main()
