"""Networks as functions from arrays to arrays."""

from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

import onnxruntime

from textspot.core.arrays import Floats
from textspot.core.cores import Device
from textspot.core.errors import ModelError
from textspot.core.model_folder import Model

Runner = Callable[..., Sequence[Floats]]

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_TORCH_ENGINE = "textspot.models.stored:TorchEngine"


class Engine(Protocol):
    def runners(self, threads: int) -> dict[str, Runner]: ...


def onnx_runner(graph: Path | bytes, threads: int, device: Device = "cpu") -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # a plan is kept for each input size, and sizes rarely repeat
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads leave the cores to others
    session = onnxruntime.InferenceSession(graph, options, providers=[_PROVIDERS[device]])
    if _PROVIDERS[device] not in session.get_providers():
        raise ModelError("ONNX Runtime could not start CUDA. Check the GPU's driver and libraries, or read on the CPU.")
    names = [given.name for given in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))


class _OnnxEngine:
    def __init__(self, model: Model, device: Device) -> None:
        if _PROVIDERS[device] not in onnxruntime.get_available_providers():
            raise ModelError("this ONNX Runtime has no CUDA provider. Install onnxruntime-gpu in place of onnxruntime.")
        self._graphs, self._device = model.graphs, device

    def runners(self, threads: int) -> dict[str, Runner]:
        return {part: onnx_runner(graph, threads, self._device) for part, graph in self._graphs.items()}


def engine_for(model: Model, device: Device) -> Engine:
    """ONNX Runtime where the folder has graphs, and PyTorch where it has only tensors."""
    if device not in _PROVIDERS:
        raise ValueError(f"device must be 'cpu' or 'cuda', got {device!r}")
    if model.graphs:
        return _OnnxEngine(model, device)
    try:
        return resolve_name(_TORCH_ENGINE)(model, device)
    except ModuleNotFoundError as error:
        raise ModelError(
            f"{model.folder}: this model needs {error.name} until `textspot model export` has been run on it. "
            "In a clone of textspot, run: pip install '.[train]'"
        ) from error
