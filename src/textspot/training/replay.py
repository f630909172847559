"""A GPU learns faster than the cores can draw. Rather than wait for a new batch, it is shown a recent one again."""

import random
import threading
from collections import deque
from collections.abc import Iterator
from queue import Queue
from typing import TypeVar

Batch = TypeVar("Batch")

KEPT_BATCHES = 300  # enough that the network has moved on when one comes again
_READY_BATCHES = 24


def replayed(batches: Iterator[Batch], repeats: float, seed: int) -> Iterator[Batch]:
    """Each new batch as soon as it is made, and kept ones meanwhile: at most `repeats` for each new one, on average."""
    ready: Queue[Batch | Exception] = Queue(_READY_BATCHES)
    stopped = threading.Event()

    def make() -> None:
        try:
            while not stopped.is_set():
                ready.put(next(batches))
        except Exception as error:
            ready.put(error)

    maker = threading.Thread(target=make, daemon=True)
    maker.start()
    kept: deque[Batch] = deque(maxlen=KEPT_BATCHES)
    chance, allowed = random.Random(seed), 0.0
    try:
        while True:
            if ready.empty() and allowed >= 1:
                allowed -= 1
                yield chance.choice(kept)
            elif isinstance(batch := ready.get(), Exception):
                raise batch
            else:
                kept.append(batch)
                allowed = min(allowed + repeats, repeats * KEPT_BATCHES)
                yield batch
    finally:
        stopped.set()
        while not ready.empty():  # lets the maker finish its last batch
            ready.get()
