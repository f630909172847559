"""Finds and reads every word in a photo: curved, turned, slanted or plain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textspot.core.errors import ImageError, LabelError, ModelError, OptionError, TextspotError, TrainingError
from textspot.core.result import Line, Result, Word
from textspot.core.version import __version__

if TYPE_CHECKING:
    from textspot.outputs.export import export, word_crops
    from textspot.reading.spotter import Spotter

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
    "__version__",
    "export",
    "word_crops",
]
_LATE = {"Spotter": "reading.spotter", "export": "outputs.export", "word_crops": "outputs.export"}


def __getattr__(name: str) -> Any:
    """These are imported on first use, so that commands that read nothing start quickly."""
    if name in _LATE:
        return getattr(import_module(f"textspot.{_LATE[name]}"), name)
    raise AttributeError(f"module 'textspot' has no attribute {name!r}")
