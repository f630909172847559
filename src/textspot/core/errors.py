"""Errors that bad input causes. The command line shows each as one line."""

from textspot.core.result import Result


class TextspotError(Exception):
    """Something given to textspot cannot be used. The message says what, where and what to do."""


class ImageError(TextspotError):
    """A picture is missing, damaged, too large or not a picture."""

    pages_read: tuple[Result, ...] = ()  # from `Spotter.read_many`: the pages of a document before the bad one


class LabelError(TextspotError):
    """A file of labels or predictions is missing or malformed."""


class ModelError(TextspotError):
    """A model folder is missing, damaged or of a newer format."""


class OptionError(TextspotError):
    """A reading option, such as a pattern or a polygon, cannot be used."""


class TrainingError(TextspotError):
    """A recipe, its data or its output folder cannot be used."""
