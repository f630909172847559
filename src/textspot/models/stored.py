"""Networks from model folders, and networks as runners."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import safetensors.torch
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats
from textspot.core.errors import ModelError
from textspot.core.model_folder import TENSORS_FILE, Model, ModelInfo, write_model
from textspot.models.family import Part, networks_of
from textspot.models.layers.checkpoint import load_strictly
from textspot.reading.runner import Runner

HALF = ".half"  # ends the name of an ONNX tensor that is stored in half precision


def stored_tensors(model: Model) -> dict[str, Tensor]:
    """From the tensors file or, for a family whose graphs keep their tensors' names, from those."""
    if TENSORS_FILE in model.info.sha256:
        return safetensors.torch.load_file(model.folder / TENSORS_FILE)
    return {f"{part}.{name}": tensor for part, path in model.graphs.items() for name, tensor in _initialisers(path)}


def _initialisers(path: Path) -> list[tuple[str, Tensor]]:
    stored = onnx.load(path).graph.initializer
    return [(tensor.name.removesuffix(HALF), torch.tensor(numpy_helper.to_array(tensor))) for tensor in stored]


def tensors_file(network: nn.Module) -> bytes:
    return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()})


def write_tensors(folder: Path, info: ModelInfo, network: nn.Module) -> Model:
    """A model folder that is read through PyTorch."""
    return write_model(folder, info, {TENSORS_FILE: tensors_file(network)})


def restore(model: Model) -> nn.Module:
    with torch.random.fork_rng(devices=[]):  # the caller's random numbers are not ours to use up
        network = networks_of(model.info.family).build(model.info.settings, Alphabet(model.info.alphabet))
    try:
        load_strictly(network, stored_tensors(model), {})
    except ModelError as error:
        raise ModelError(f"{model.folder}: the weights do not fit the settings: {error}") from error
    return network.eval()


def torch_runner(module: nn.Module, device: str = "cpu", threads: int | None = None) -> Runner:
    module.to(device).eval()

    def run(*arrays: Floats) -> Sequence[Floats]:
        if threads:
            torch.set_num_threads(threads)  # OpenMP keeps this for each calling thread
        with torch.inference_mode():
            outputs = module(*(torch.as_tensor(array, device=device) for array in arrays))
        return [output.cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs])]

    return run


def torch_runners(parts: Mapping[str, Part], device: str = "cpu", threads: int | None = None) -> dict[str, Runner]:
    return {name: torch_runner(part.module, device, threads) for name, part in parts.items()}


class TorchEngine:
    """Runs a model folder that has not been exported."""

    def __init__(self, model: Model, device: str) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise ModelError("PyTorch finds no CUDA device here. Read on the CPU instead.")
        self._parts, self._device = networks_of(model.info.family).parts(restore(model)), device

    def runners(self, threads: int) -> dict[str, Runner]:
        return torch_runners(self._parts, self._device, threads)
