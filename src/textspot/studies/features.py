"""Pictures as the pooled features of a pretrained network."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import timm
import torch

from textspot.core.arrays import Floats, Pixels
from textspot.core.cores import core_count
from textspot.core.errors import ModelError
from textspot.core.geometry import resize
from textspot.core.image import load_image
from textspot.data.dataset import Dataset, LabelledImage
from textspot.models.layers.checkpoint import load_strictly
from textspot.models.layers.pretrained import pretrained

Item = TypeVar("Item")


class Features:
    def __init__(self, name: str, weights: Path | None = None) -> None:
        """`name` is timm's. Its weights come from the model hub, unless a file is given. Raises ModelError."""
        if not timm.is_model(name):
            raise ModelError(f"{name}: timm has no network of this name.")
        self.name, self._network = name, timm.create_model(name, num_classes=0)
        load_strictly(self._network, pretrained(name, str(weights or "imagenet")), {})
        self._network.eval().to(memory_format=torch.channels_last)
        facts = timm.data.resolve_model_data_config(self._network)
        self._side, self._mean, self._spread = facts["input_size"][-1], facts["mean"], facts["std"]

    def __call__(self, pixels: Pixels) -> Floats:
        """The whole picture is squeezed into the network's square."""
        levels = (resize(pixels, self._side, self._side) / np.float32(255) - self._mean) / self._spread
        with torch.inference_mode():
            return self._network(torch.from_numpy(levels).float()[None].permute(0, 3, 1, 2))[0].numpy()


def sample_of(dataset: Dataset, count: int, seed: int = 0) -> list[LabelledImage]:
    """In a seeded random order."""
    return [dataset.images[index] for index in np.random.default_rng(seed).permutation(len(dataset.images))[:count]]


def thread_per_core() -> ThreadPoolExecutor:
    """PyTorch's own threads wait for one another at each small operation, which takes ages on a busy machine."""
    return ThreadPoolExecutor(core_count(), initializer=torch.set_num_threads, initargs=(1,))


def over_pictures(
    work: Callable[[LabelledImage, Pixels], Item], dataset: Dataset, images: Iterable[LabelledImage]
) -> Iterator[Item]:
    """`work` on each image, in order. Each core holds one decoded picture at a time."""

    def one(image: LabelledImage) -> Item:
        return work(image, load_image(dataset.path_of(image), page=image.page))

    queue: deque[Future[Item]] = deque()
    with thread_per_core() as pool:
        for image in images:
            queue.append(pool.submit(one, image))
            if len(queue) > 2 * core_count():
                yield queue.popleft().result()
        yield from (future.result() for future in queue)
