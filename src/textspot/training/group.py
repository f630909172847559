"""The processes that torchrun starts. Without it there is one, and all of this does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

from textspot.core.cores import Device
from textspot.models.layers.processes import rank_and_count

_PATIENCE = timedelta(hours=6)  # the others wait while the first prepares the photos


@contextmanager
def process_group(device: Device) -> Iterator[bool]:
    """Gives whether this is the first process."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield True
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device == "cuda" else "gloo", timeout=_PATIENCE)
    yield is_leader()
    wait_for_all()
    distributed.destroy_process_group()


def is_leader() -> bool:
    return rank_and_count()[0] == 0


def wait_for_all() -> None:
    if rank_and_count()[1] > 1:
        distributed.barrier()


@contextmanager
def leader_first() -> Iterator[None]:
    """The others enter once the first has left, and so find what it has prepared."""
    if not is_leader():
        wait_for_all()
    yield
    if is_leader():
        wait_for_all()
