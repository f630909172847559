"""Writes two dataset folders for compare.py: `no-text`, and `12-megapixels`. Needs scikit-image and scikit-learn."""

import argparse
import shutil
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from textspot.core.image import load_image
from textspot.data.dataset import Dataset, LabelledImage, read_dataset, write_labels

# Those of the two libraries' sample pictures that show no lettering.
SAMPLES = {
    "skimage.data": """brick.png camera.png cell.png chelsea.png chessboard_GRAY.png clock_motion.png coffee.png
    color.png grass.png gravel.png horse.png hubble_deep_field.jpg ihc.png microaneurysms.png moon.png phantom.png
    retina.jpg rocket.jpg""".split(),
    "sklearn.datasets.images": ["china.jpg", "flower.jpg"],
}
LARGE_COUNT = 20


def write_without_text(folder: Path) -> None:
    folder.mkdir(parents=True)
    copies = [shutil.copy(files(package) / name, folder) for package, names in SAMPLES.items() for name in names]
    write_labels(folder, (LabelledImage(Path(copy).name, ()) for copy in copies))


def write_large(dataset: Dataset, folder: Path) -> None:
    """For timing alone. The noise gives each file the size, and so the decoding time, of a phone's."""
    folder.mkdir(parents=True)
    random, images = np.random.default_rng(0), dataset.images[:: len(dataset.images) // LARGE_COUNT][:LARGE_COUNT]
    for number, image in enumerate(images):
        pixels = load_image(dataset.path_of(image))
        zoom = np.sqrt(12e6 / pixels[..., 0].size)
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        noisy = pixels + 4 * random.standard_normal((*pixels.shape[:2], 1), np.float32)
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg", quality=92)
    write_labels(folder, (LabelledImage(f"{number}.jpg", ()) for number in range(len(images))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="the photos to enlarge")
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    write_without_text(options.output / "no-text")
    write_large(read_dataset(options.dataset), options.output / "12-megapixels")
