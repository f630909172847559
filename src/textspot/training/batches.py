"""Training batches that depend on the seed and their step alone, so that a resumed run goes on with the same data."""

import os
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from textspot.models.layers.processes import rank_and_count
from textspot.training.material import Material
from textspot.training.recipe import Schedule

Fields = dict[str, Any]  # a batch; its arrays reach the loss as tensors


class Batches(Dataset[list[Fields]]):
    """A subclass maps an index to a group of batches that are made together."""

    group_size = 1

    def __init__(self, material: Material, schedule: Schedule, seed: int) -> None:
        self.material, self.schedule, self.seed = material, schedule, seed

    def starting_at(self, batch: int, workers: int = 0) -> Iterator[Fields]:
        """Each process of a distributed run gets groups of its own."""
        (first_group, done), (rank, processes) = divmod(batch, self.group_size), rank_and_count()
        groups = DataLoader(
            self,
            batch_size=None,
            sampler=count(first_group * processes + rank, processes),
            collate_fn=as_tensors,
            worker_init_fn=_yield_to_training,
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,  # which starts at once, with the fonts loaded
        )
        return islice(chain.from_iterable(groups), done, None)


def as_tensors(group: list[Fields]) -> list[Fields]:
    """Tensors leave a worker through shared memory; arrays would be pickled."""
    return [{k: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in batch.items()} for batch in group]


def _yield_to_training(_worker: int) -> None:
    os.nice(5)
