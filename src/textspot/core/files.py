"""Writing that leaves either the old file or the whole new one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name}")  # processes on other hosts may share the folder
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
