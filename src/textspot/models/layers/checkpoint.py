"""Other people's checkpoints: tensor-only reading, and strict loading."""

import pickle
import warnings
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

from textspot.core.errors import ModelError


def read_state(path: Path) -> dict[str, Tensor]:
    """The tensors of a `{"model": state}` file, a bare state dict or a safetensors file. No pickled code is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            stored = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or 'not a whole PyTorch checkpoint'}.") from error
    except pickle.UnpicklingError as error:
        raise ModelError(
            f"{path}: not a checkpoint of tensors alone. Loading other objects could run code, so it is refused."
        ) from error
    except Exception as error:  # a damaged archive or pickle can raise nearly anything
        raise ModelError(f"{path}: not a PyTorch checkpoint, or a damaged one.") from error
    state = stored.get("model", stored) if isinstance(stored, Mapping) else None
    if not isinstance(state, Mapping) or not any(isinstance(value, Tensor) for value in state.values()):
        raise ModelError(f'{path}: expected a state dict, alone or under the key "model".')
    return {str(name).removeprefix("module."): value for name, value in state.items() if isinstance(value, Tensor)}


def shape_of(state: Mapping[str, Tensor], name: str, rank: int) -> torch.Size:
    """For reading a size off a tensor that may be missing or mis-shaped."""
    if name not in state:
        raise ModelError(f"the tensor {name} is missing.")
    if state[name].ndim != rank:
        raise ModelError(f"the tensor {name} has shape {tuple(state[name].shape)}, expected {rank} dimensions.")
    return state[name].shape


def load_strictly(network: nn.Module, tensors: Mapping[str, Tensor], their_names: Mapping[str, str]) -> None:
    """Raises ModelError, with the checkpoint's own name for the first tensor that is missing or mis-shaped."""
    state = network.state_dict()
    for name, wanted in state.items():
        if name.endswith("num_batches_tracked"):
            continue
        shown = their_names.get(name, name)
        if name not in tensors:
            raise ModelError(f"the tensor {shown} is missing.")
        if tensors[name].shape != wanted.shape:
            raise ModelError(f"the tensor {shown} has shape {tuple(tensors[name].shape)}, not {tuple(wanted.shape)}.")
        state[name] = tensors[name]
    network.load_state_dict(state)
