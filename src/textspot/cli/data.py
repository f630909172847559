"""`textspot data`: convert, check and show labels."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from textspot.cli.console import ModelOption, with_progress
from textspot.core.errors import LabelError
from textspot.core.files import replacing

data = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Convert, check and show labels.")

_SOURCE = "A folder, a file or a zip of labels, in any format."
Source = Annotated[Path, typer.Argument(help=_SOURCE)]
From = Annotated[str | None, typer.Option("--from", metavar="FORMAT", help="By default, it is found from the files.")]
Images = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A folder or zip of the pictures, if they are not near the labels.")
]


@data.command()
def convert(
    source: Source,
    output: Annotated[
        Path, typer.Argument(help="A new folder; or a new .jsonl, .json or .txt file, for labels alone.")
    ],
    to: Annotated[
        str,
        typer.Option(
            metavar="FORMAT", help="textspot, icdar2015, paddleocr, coco-polygons, coco-bezier or labelstudio."
        ),
    ] = "textspot",
    form: From = None,
    images: Images = None,
    script: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep this script, such as Latin. Other words become don't-care.")
    ] = None,
    alphabet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The characters that AdelaiDet's indexes stand for, in order.")
    ] = None,
) -> None:
    """Write labels or predictions in another format, with their pictures."""
    from textspot.data.convert import write_dataset, writer_for
    from textspot.data.scripts import only_script
    from textspot.data.sources import open_dataset

    writer_for(to, output)  # before a long read
    dataset = open_dataset(source, form=form, images=images, alphabet=alphabet)
    conversion = write_dataset(only_script(dataset, script) if script else dataset, output, to)
    print(f"Converted {dataset.form} to {to} in {output}: {conversion.summary}.")
    for loss, count in conversion.losses.items():
        print(f"Not kept: {loss}: {count}")


@data.command()
def check(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help=f"{_SOURCE} Several are compared.")],
    form: From = None,
    images: Images = None,
    model: ModelOption = None,
) -> None:
    """List the faults in labels and their pictures, by file and line. With any, the exit status is 1."""
    from textspot.core.alphabet import Alphabet
    from textspot.core.model_folder import SHIPPED, read_model
    from textspot.data.check import find_problems
    from textspot.data.sources import open_dataset

    alphabet = Alphabet(read_model(model or SHIPPED).info.alphabet)
    splits = [open_dataset(source, form=form, images=images) for source in sources]
    counts: Counter[str] = Counter()
    for problem in find_problems(splits, alphabet, track=lambda items: with_progress(items, len(items), printing=True)):
        print(problem)
        counts[problem.kind] += 1
    found = ", ".join(f"{kind} {count}" for kind, count in counts.most_common()) or "none"
    print(f"Images checked: {sum(len(split.images) for split in splits)}. Problems: {found}.")
    raise typer.Exit(int(bool(counts)))


@data.command()
def show(
    source: Source,
    output: Annotated[Path, typer.Argument(help="A new .png, .jpg or .webp file.")] = Path("sheet.png"),
    count: Annotated[int, typer.Option(min=1, max=100, help="How many images.")] = 12,
    start: Annotated[int, typer.Option(min=1, help="The number of the first image.")] = 1,
    form: From = None,
    images: Images = None,
) -> None:
    """Draw a contact sheet. A blue arrow is a reading direction that the label shows; an orange one is a guess."""
    from textspot.data.convert import refuse_existing
    from textspot.data.sheet import contact_sheet
    from textspot.data.sources import open_dataset

    if output.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise typer.BadParameter("OUTPUT must be a .png, .jpg or .webp file")
    refuse_existing(output)
    dataset = open_dataset(source, form=form, images=images)
    if not (chosen := dataset.images[start - 1 : start - 1 + count]):
        raise LabelError(f"{source}: there is no image {start}, as the labels name {len(dataset.images)}.")
    with replacing(output) as draft:
        contact_sheet(dataset, chosen).save(draft)
    print(f"Drew images {start} to {start + len(chosen) - 1} of {len(dataset.images)} in {output}")


@data.command()
def turn(
    source: Source,
    output: Annotated[Path, typer.Argument(help="A new folder.")],
    angle: Annotated[
        float | None, typer.Option(min=-360, max=360, help="Degrees clockwise. By default, random for each picture.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    form: From = None,
    images: Images = None,
) -> None:
    """Make a test set of turned pictures."""
    from textspot.data.sources import open_dataset
    from textspot.data.turned import write_turned

    turned = write_turned(open_dataset(source, form=form, images=images), output, angle_deg=angle, seed=seed)
    print(f"Wrote {len(turned.images)} turned pictures and their labels to {output}")
