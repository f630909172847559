"""Reading as a Ray Data job. It needs the [cluster] extra."""

import logging
import math
import os
import pickle
import socket
import sys
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any
from unittest import mock

import ray
import ray.data

from textspot.core.cores import core_count
from textspot.core.errors import OptionError, TextspotError
from textspot.reading.many import Step, Task
from textspot.reading.spotter import Spotter

LOCAL = "local"
_FILES_IN_A_BLOCK, _MOST_BLOCKS = 4, 10_000  # Ray schedules, and after a death repeats, a block at a time
_TRIES = 4  # without a limit, a file that kills every worker would hold the job for ever


def steps_on_ray(
    tasks: Sequence[Task],
    open_spotter: Callable[[], Spotter],
    address: str = LOCAL,
    *,
    workers: int | None = None,
    gpu: bool = False,
) -> Generator[Step, None, None]:
    """What `Spotter.steps` gives, from a file on each worker. Workers must see the files at the same paths.

    Args:
        open_spotter: Called once in each worker. Give its spotter one thread.
        address: "local" starts Ray for this job. Else HOST:PORT of a cluster, or "auto" for this machine's.
        workers: By default, one for each core of the cluster or, with `gpu`, for each GPU.

    Raises:
        TextspotError: The cluster cannot be reached, or the job failed.
    """
    if not tasks:
        return
    blocks = min(math.ceil(len(tasks) / _FILES_IN_A_BLOCK), _MOST_BLOCKS)
    try:
        with _connected(address, min(workers or core_count(), blocks)):
            resource = "GPU" if gpu else "CPU"
            size = min(workers or int(ray.cluster_resources().get(resource, 0)), blocks)
            if not size:
                raise OptionError(f"the Ray cluster has no {resource}. Give --threads to wait for that many.")
            files = ray.data.from_items(
                [{"task": pickle.dumps(_portable(t))} for t in tasks], override_num_blocks=blocks
            )
            files.context.execution_options.preserve_order = True
            files.context.enable_progress_bars = False
            read = files.map(
                _Worker,
                fn_constructor_args=[open_spotter],
                compute=ray.data.ActorPoolStrategy(size=size),
                num_cpus=1,
                num_gpus=int(gpu),
                ray_remote_args_fn=lambda: {"max_task_retries": _TRIES - 1},
            )
            for batch in read.iter_batches(batch_size=None, prefetch_batches=0):
                for steps in batch["steps"]:
                    yield from pickle.loads(steps)
    except ray.exceptions.RayError as error:
        raise TextspotError(f"the Ray job failed: {str(error).strip().splitlines()[-1]}") from error


class _Worker:
    def __init__(self, open_spotter: Callable[[], Spotter]) -> None:
        self._spotter = open_spotter()

    def __call__(self, row: dict[str, Any]) -> dict[str, bytes]:
        return {"steps": pickle.dumps(list(self._spotter.steps([pickle.loads(row["task"])])))}


def _portable(task: Task) -> Task:
    """A worker has a working folder of its own."""
    if isinstance(task.source, str | os.PathLike):
        return replace(task, source=os.path.realpath(task.source), name=task.shown)
    return task


@contextmanager
def _connected(address: str, local_cores: int) -> Iterator[None]:
    if ray.is_initialized():  # the caller's own connection
        yield
        return
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0", RAY_BACKEND_LOG_LEVEL="fatal"))
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints a worker's death among the results
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", ".*ray_remote_args")  # there is no other way yet to limit the tries
        stack.callback(ray.shutdown)
        options: dict[str, Any] = {}
        if address == LOCAL:
            # Whatever its name says, this keeps every port on loopback on Linux too.
            stack.enter_context(mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
            stack.enter_context(mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            # With no dashboard, that process only does usage statistics. Even when they are off, it asks the
            # metadata addresses of three clouds where it is running, and Ray has no setting against that.
            stack.enter_context(mock.patch("ray._private.node.Node.start_api_server"))
            options = {"num_cpus": local_cores, "include_dashboard": False}
        elif address != "auto":
            _check_reachable(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        for name in ("ray.data", "ray.data.exceptions"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        yield


def _check_reachable(address: str) -> None:
    """Ray itself would try for minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise OptionError(f"{address}: a Ray address is '{LOCAL}', 'auto' or HOST:PORT.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except OSError as error:
        raise OptionError(f"{address}: no Ray cluster answers there ({error.strerror or error}).") from error
