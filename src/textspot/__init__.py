"""Finds and reads every word in a photo: curved, turned, slanted or plain."""

from typing import TYPE_CHECKING, Any

from textspot.core.errors import ImageError, LabelError, ModelError, OptionError, TextspotError, TrainingError
from textspot.core.result import Line, Result, Word

if TYPE_CHECKING:
    from textspot.reading.spotter import Spotter

__version__ = "0.1.0"
__all__ = [
    "ImageError",
    "LabelError",
    "Line",
    "ModelError",
    "OptionError",
    "Result",
    "Spotter",
    "TextspotError",
    "TrainingError",
    "Word",
]


def __getattr__(name: str) -> Any:
    """`Spotter` is imported on first use, so that commands that read nothing start quickly."""
    if name == "Spotter":
        from textspot.reading.spotter import Spotter

        return Spotter
    raise AttributeError(f"module 'textspot' has no attribute {name!r}")
