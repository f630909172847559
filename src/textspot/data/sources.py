"""Labels in any format, from a folder, a file or a zip."""

from pathlib import Path

from textspot.data.dataset import Dataset, read_dataset


def open_dataset(path: Path) -> Dataset:
    """Read labels or predictions in any format. Raises LabelError, with file and line."""
    return read_dataset(path)
