"""Tensor names in two layouts, from one table."""

import re
from collections.abc import Iterable


def renamed(name: str, pairs: Iterable[tuple[str, str]]) -> str:
    """With each pair's first text replaced by its second, in turn. `^` is the name's start, and `#` a number."""
    name = "^" + name
    for old, new in pairs:
        name = re.sub(re.escape(old).replace(r"\#", r"(\d+)"), new.replace("#", r"\1"), name)
    return name.removeprefix("^")
