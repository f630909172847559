"""ImageNet weights for a backbone, from the model hub or from a file."""

from collections.abc import Mapping
from pathlib import Path

import timm
from torch import Tensor

from textspot.core.errors import ModelError
from textspot.models.layers.checkpoint import read_state


def pretrained(usual_name: str, source: str) -> Mapping[str, Tensor]:
    """`source` is "imagenet" for timm's `usual_name`, another name of timm's, or a file. Raises ModelError."""
    if Path(source).is_file():
        return read_state(Path(source))
    name = usual_name if source == "imagenet" else source
    try:
        return timm.create_model(name, pretrained=True).state_dict()
    except Exception as error:  # the hub's client has errors of its own
        raise ModelError(f"{name}: neither a file, nor weights that the model hub gave ({error}).") from error
