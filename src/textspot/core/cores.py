"""Where work runs: on which kind of device, and on how many cores."""

import os
from typing import Literal

Device = Literal["cpu", "cuda"]


def core_count() -> int:
    """The cores that this process may run on, which can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
