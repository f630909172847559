"""ImageNet weights for a backbone, from the model hub or from a file."""

from pathlib import Path

import timm
from torch import nn

from textspot.core.errors import ModelError


def pretrained(usual_name: str, source: str) -> nn.Module:
    """timm's model with trained weights. `source` is "imagenet" for `usual_name`, another name of timm's, or a file."""
    is_file = Path(source).is_file()
    name = usual_name if is_file or source == "imagenet" else source
    try:
        return timm.create_model(name, pretrained=True, pretrained_cfg_overlay={"file": source} if is_file else None)
    except Exception as error:  # the hub's client and the file readers each have errors of their own
        shown = source if is_file else name
        raise ModelError(
            f"{shown}: neither a file of {usual_name}'s weights, nor on the model hub ({error})."
        ) from error
