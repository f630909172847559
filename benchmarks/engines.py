"""Runs one OCR engine on the image paths that standard input lists, and prints a JSON line for each as it is read.

The last line has the process's peak memory. This file runs in the peers' environment too, so it imports late.
"""

import json
import os
import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Words = list[dict[str, object]]


def textspot(paths: list[str], mode: str) -> Iterator[Words]:
    from textspot import ImageError, Spotter

    spotter = Spotter()
    for pages in spotter.read_many(paths) if mode == "many" else ([spotter(path)] for path in paths):
        if isinstance(pages, ImageError):
            raise pages
        yield pages[0].to_dict()["words"]


def rapidocr(paths: list[str], backend: str) -> Iterator[Words]:
    from rapidocr import EngineType, RapidOCR

    settings = {f"{stage}.engine_type": EngineType(backend) for stage in ("Det", "Cls", "Rec")}
    engine = RapidOCR(params=settings | {"Global.log_level": "critical"})
    for path in paths:
        result = engine(path, return_word_box=True)
        lines = result.word_results if getattr(result, "txts", None) else ()
        yield [
            {"polygon": [[float(x), float(y)] for x, y in box], "text": text}
            for line in lines
            for text, _, box in line
            if box is not None
        ]


def tesseract(paths: list[str], _mode: str) -> Iterator[Words]:
    from textspot.core.image import load_image
    from textspot.studies.tesseract import tesseract_words

    def read(path: str) -> Words:
        return [{"polygon": word.polygon, "text": word.text} for word in tesseract_words(load_image(path))]

    # A process for each core is its fastest way.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(read, paths)


def peak_megabytes() -> float:
    """Of this process or its largest child. Our own `ru_maxrss` would count the parent's memory too."""
    own = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return max(int(own.split()[1]), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024


if __name__ == "__main__":
    engine = {"textspot": textspot, "rapidocr": rapidocr, "tesseract": tesseract}[sys.argv[1]]
    for found in engine(json.load(sys.stdin), sys.argv[2]):
        print(json.dumps(found), flush=True)
    print(peak_megabytes())
