"""`textspot synth`."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from textspot.cli.console import needing_extra


def synth(
    output: Annotated[Path, typer.Argument(help="A new folder for the dataset.")],
    count: Annotated[int, typer.Option(min=1, help="How many pictures.")] = 100,
    kind: Annotated[
        Literal["mixed", "signs", "page", "screen", "empty", "strips"], typer.Option(help="What to draw.")
    ] = "mixed",
    width: Annotated[int, typer.Option(min=64, max=4096)] = 640,
    height: Annotated[int, typer.Option(min=64, max=4096)] = 480,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    fonts: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="A folder of more fonts. Repeatable.")] = None,
    packaged_fonts: Annotated[bool, typer.Option(help="Also use the fonts that come with the extra.")] = True,
    language: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="Such as vi, ru or zh. Repeatable. By default, a Latin mix."),
    ] = None,
    by_line: Annotated[bool, typer.Option("--by-line", help="Label lines, not words.")] = False,
    backgrounds: Annotated[
        Path | None, typer.Option(metavar="DATASET", help="Draw on the word-free parts of this dataset's photos.")
    ] = None,
) -> None:
    """Draw labelled pictures, as a dataset folder."""
    with needing_extra("train"):
        from textspot.data.photos import Photos
        from textspot.data.sources import in_parts
        from textspot.synth.backgrounds import Backgrounds
        from textspot.synth.fonts import Fonts
        from textspot.synth.write import write_dataset
        from textspot.synth.writing import Writing

    writing = Writing(Fonts(fonts or (), packaged=packaged_fonts), dict.fromkeys(language or ["latin"], 1), by_line)
    with tempfile.TemporaryDirectory() as cache:
        surfaces = Backgrounds([Photos.prepare(in_parts(backgrounds), Path(cache))] if backgrounds else [])
        write_dataset(output, writing, surfaces, count=count, content=kind, size_wh=(width, height), seed=seed)
    print(f"Wrote {count} pictures and their labels to {output}")
