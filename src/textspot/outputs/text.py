"""Results as plain text."""

from collections.abc import Sequence

from textspot.core.result import Result


def as_text(image: str, pages: Sequence[Result], *, named: bool) -> str:
    """A line for each line of text. A heading gives the file where `named`, and the page where there are several."""
    lines = []
    for result in pages:
        if named or len(pages) > 1:
            lines.append(f"==> {image}, page {result.page} <==" if len(pages) > 1 else f"==> {image} <==")
        lines += [line.text for line in result.lines]
    return "".join(line + "\n" for line in lines)
