"""A dataset as training draws from it: a file with a record for each image, so that memory holds none of them."""

import hashlib
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Indices, Pixels
from textspot.core.cores import core_count
from textspot.core.errors import LabelError
from textspot.core.files import replacing
from textspot.core.geometry import resize, scaling
from textspot.data.dataset import Dataset, LabelledImage
from textspot.data.pictures import pixels_of
from textspot.data.scene import Outlines, Scene

Amendment = Callable[[Outlines, Callable[[], Pixels]], Outlines]

# A decoded photo is scaled down as far as it keeps both of these, which spares most of a phone photo's 36 MB.
_AMPLE_WORD_HEIGHT, _AMPLE_SIDE = 48, 1280


@dataclass(frozen=True)
class Photos:
    file: Path
    places: Indices  # (N, 3): where each record's description, ribbons and pixels start

    @classmethod
    def prepare(
        cls,
        parts: Callable[[], Iterable[Dataset]],
        folder: Path,
        *,
        decoded: bool = True,
        amend: Amendment = lambda outlines, _: outlines,
        amender: str = "",
    ) -> "Photos":
        """Write the records into `folder`, unless they are there from before. Raises LabelError and ImageError.

        `parts` gives the dataset in pieces. With `decoded`, the records hold the pixels too. `amend` may change each
        image's outlines, and `amender` tells one such function from another.
        """
        file = folder / f"{fingerprint(parts(), f'{decoded} {amender}')}.photos"
        if not (index := file.with_suffix(".npy")).exists():
            with replacing(file) as draft, draft.open("wb") as stream:
                places = np.fromiter((_write(stream, r) for r in _records(parts(), decoded, amend)), (np.int64, 3))
            with replacing(index) as draft:
                np.save(draft, places)
        return cls(file, np.load(index))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> Scene:
        record, outlines = self._read(index)
        if shape := record["shape"]:  # mapped for the moment, so that only the part in use is read
            pixels = np.memmap(self.file, np.uint8, "r", int(self.places[index, 2]), tuple(shape))
            return Scene(np.asarray(pixels), outlines)
        image = LabelledImage(record["path"], (), *record["size_and_page"])
        return Scene(pixels_of(Dataset(Path(), ()), image), outlines)

    def outlines(self) -> Iterator[Outlines]:
        return (self._read(index)[1] for index in range(len(self)))

    def part(self, fraction: float, seed: int) -> "Photos":
        return replace(self, places=self.places[chosen_part(len(self), fraction, seed)])

    def _read(self, index: int) -> tuple[dict[str, Any], Outlines]:
        start, middle, end = self.places[index].tolist()
        with self.file.open("rb") as stream:
            stream.seek(start)
            record, found = json.loads(stream.read(middle - start)), np.frombuffer(stream.read(end - middle))
        found, ignored = found.reshape(-1, 2, ribbons.POINTS, 2), tuple(map(np.array, record["ignored"]))
        return record, Outlines(found, tuple(record["texts"]), np.array(record["directed"], bool), ignored)


def chosen_part(count: int, fraction: float, seed: int) -> Indices:
    """With one seed, a smaller part lies within a larger."""
    return np.sort(np.random.default_rng(seed).permutation(count)[: math.ceil(fraction * count)])


def fingerprint(parts: Iterable[Dataset], salt: str = "") -> str:
    """Changes when a label or an image does. Raises LabelError for a missing image, or if there is none at all."""
    digest, count, folder = hashlib.sha256(salt.encode()), 0, Path()
    for part in parts:
        count, folder = count + len(part.images), part.folder
        for image in part.images:
            try:
                status = (path := part.path_of(image)).stat()
            except OSError as error:
                raise LabelError(f"{path}: {error.strerror}, but the labels name this image.") from error
            words = [(word.polygon, word.text, word.ignore) for word in image.words]
            facts = os.path.abspath(path), status.st_size, status.st_mtime_ns, image.width, image.height, image.page
            digest.update(ascii((facts, words)).encode())
    if not count:
        raise LabelError(f"{folder}: the dataset has no images.")
    return digest.hexdigest()[:24]


def _records(parts: Iterable[Dataset], decoded: bool, amend: Amendment) -> Iterator[list[bytes]]:
    """Made on all cores, a few at a time."""
    with ThreadPoolExecutor(core_count()) as pool:
        for part in parts:
            for start in range(0, len(part.images), at_once := 4 * core_count()):
                yield from pool.map(partial(_record, part, decoded, amend), part.images[start : start + at_once])


def _record(part: Dataset, decoded: bool, amend: Amendment, image: LabelledImage) -> list[bytes]:
    load = cache(partial(pixels_of, part, image))
    outlines, pixels = amend(Outlines.of(image), load), None
    load()  # even where it is not kept, so that a bad image does not end a run days later
    if decoded:
        pixels, outlines = _ample(load(), outlines)
    record = {
        "path": os.path.abspath(part.path_of(image)),
        "size_and_page": (image.width, image.height, image.page),
        "shape": None if pixels is None else pixels.shape,
        "texts": outlines.texts,
        "directed": outlines.directed.tolist(),
        "ignored": [polygon.tolist() for polygon in outlines.ignored],
    }
    content = b"" if pixels is None else pixels.tobytes()
    return [json.dumps(record).encode(), outlines.ribbons.astype(float).tobytes(), content]


def _write(stream: BinaryIO, pieces: list[bytes]) -> tuple[int, ...]:
    places = []
    for piece in pieces:
        places.append(stream.tell())
        stream.write(piece)
    return tuple(places)


def _ample(pixels: Pixels, outlines: Outlines) -> tuple[Pixels, Outlines]:
    size = np.array(pixels.shape[1::-1])
    smallest = max(ribbons.height(outlines.ribbons).min(initial=np.inf), 1)
    if (scale := max(_AMPLE_WORD_HEIGHT / smallest, _AMPLE_SIDE / np.sqrt(size.prod()))) >= 1:
        return pixels, outlines
    smaller = np.ceil(size * scale).astype(int)
    return resize(pixels, *smaller.tolist()), outlines.moved(scaling(*smaller / size))
