"""The options that `eval` and `submission` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textspot.data.dataset import LabelledImage

if TYPE_CHECKING:
    from textspot.scoring import Lexicon, Options

BENCHMARKS = "total-text, ctw1500, icdar2015, icdar2015-spotting, vintext or rects"
LexiconOption = Annotated[
    Path | None, typer.Option(metavar="FILE|DIR", help="A lexicon, or a folder with one for each image.")
]
PairsOption = Annotated[Path | None, typer.Option(metavar="FILE|DIR", help="The lexicon's official pair list.")]
DeleteAtOption = Annotated[
    str | None,
    typer.Option(metavar="N|never", help="The lexicon deletes a word at this many edits from it. By default, 2."),
]
MinScoreOption = Annotated[float | None, typer.Option(min=0, max=1, help="Set aside less sure predictions.")]


def refuse_overwriting(output: Path, *inputs: Path | None) -> None:
    """Of a folder, the inputs are its text files, as those of a strong lexicon are."""
    for given in filter(None, inputs if output.exists() else ()):
        files = given.glob("*.[tT][xX][tT]") if given.is_dir() else [given]
        if any(file.exists() and file.samefile(output) for file in files):
            raise typer.BadParameter(f"{output} is an input, and would be overwritten. Give another name")


def gather_options(
    images: Sequence[LabelledImage],
    min_score: float | None,
    lexicon: "Path | Lexicon | None",
    pairs: Path | None,
    delete_at: str | None,
) -> "Options":
    from textspot.scoring import Options, read_lexicon
    from textspot.scoring.options import DELETE_AT

    if pairs and not isinstance(lexicon, Path):
        raise typer.BadParameter("--pairs needs --lexicon")
    if delete_at and not lexicon:
        raise typer.BadParameter("--delete-at needs a lexicon")
    entries = read_lexicon(lexicon, images, pairs=pairs) if isinstance(lexicon, Path) else lexicon
    try:
        distance = None if delete_at == "never" else int(delete_at or DELETE_AT)
    except ValueError:
        raise typer.BadParameter(f"--delete-at takes a whole number or never, not {delete_at!r}") from None
    return Options(min_score=min_score, lexicon=entries, delete_at=distance)
