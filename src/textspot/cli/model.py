"""`textspot model`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from textspot.cli.console import needing_extra
from textspot.core.files import replacing

model = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Import, export and describe models.")
Output = Annotated[Path, typer.Argument(help="The model folder to write.")]


@model.command("import")
def import_(
    checkpoint: Annotated[Path, typer.Argument(help="A SwinTextSpotter or TESTR file, as their authors save it.")],
    output: Output,
    preset: Annotated[
        str | None, typer.Option(metavar="BENCHMARK", help="Gives spelling, threshold and test size.")
    ] = None,
    alphabet: Annotated[Path | None, typer.Option(metavar="FILE", help="The characters, in class order.")] = None,
) -> None:
    """Make a model folder from a checkpoint of the papers' authors."""
    with needing_extra("train"):
        from textspot.training.importing import DEFAULT_PRESET, import_checkpoint

    imported = import_checkpoint(checkpoint, output, preset=preset or DEFAULT_PRESET, alphabet=alphabet)
    if not preset:
        print(f"Took the spelling, threshold and test size of {DEFAULT_PRESET}: see --preset.", file=sys.stderr)
    print(f"Wrote the {imported.info.family} model to {output}")


@model.command()
def export(folder: Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.")], output: Output) -> None:
    """Make a folder that the plain install reads, and check that it gives the same words."""
    with needing_extra("train"):
        from textspot.core.model_folder import read_model
        from textspot.training.export import export_model

    export_model(read_model(folder), output)
    print(f"Wrote the model to {output}; it reads as PyTorch does.")


@model.command()
def draw(
    folder: Annotated[Path, typer.Argument(metavar="MODEL", help="A SwinTextSpotter model folder.")],
    image: Annotated[Path, typer.Argument(help="A picture with words.")],
    output: Annotated[Path, typer.Argument(help="The PNG file to write.")],
) -> None:
    """Draw the alignment's attention and the conversion's masks, for each of the surest words."""
    with needing_extra("train"):
        from textspot.core.image import load_image
        from textspot.core.model_folder import read_model
        from textspot.models.swintextspotter.figures import draw_insides

    if output.suffix.lower() != ".png" or output.exists():
        raise typer.BadParameter("OUTPUT must be a new .png file")
    figure = draw_insides(read_model(folder), load_image(image))
    with replacing(output) as draft:
        figure.save(draft)


@model.command()
def info(
    folder: Annotated[Path | None, typer.Argument(metavar="MODEL", help="By default, the shipped model.")] = None,
    recipe: Annotated[Path | None, typer.Option(metavar="FILE", help="Describe this recipe's network instead.")] = None,
    height: Annotated[int, typer.Option(min=64, max=4096, help="Of the network's input, for the FLOPs.")] = 480,
    width: Annotated[int, typer.Option(min=64, max=4096)] = 640,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a model's settings, training data, parameters and FLOPs."""
    with needing_extra("train"):
        from textspot.core.alphabet import Alphabet
        from textspot.core.model_folder import SHIPPED, read_model
        from textspot.models.size import measure
        from textspot.training.recipe import read_recipe
        from textspot.training.start import first_settings

    if folder and recipe:
        raise typer.BadParameter("give MODEL or --recipe, not both")
    if recipe:
        plan = read_recipe(recipe)
        family, (settings, characters), origin = plan.family, first_settings(plan), {}
    else:
        stored = read_model(folder or SHIPPED).info
        family, settings, characters = stored.family, stored.settings, stored.alphabet
        origin = {"licence": stored.licence, "training_data": stored.training_data}
    size = measure(family, settings, Alphabet(characters), (height, width))
    facts = {"family": family, "characters": len(characters), **origin, "settings": asdict(settings)}
    facts |= {"parameters": size.parameters | {"total": sum(size.parameters.values())}, "flops": size.flops}
    print(json.dumps(facts) if as_json else "\n".join(_lines(facts)))
    if not as_json:
        print(f"FLOPs are for one call of each part, on a {width}×{height} picture or on two words.")


def _lines(facts: dict[str, object], indent: str = "") -> list[str]:
    lines = []
    for key, value in facts.items():
        if isinstance(value, dict):
            lines += [f"{indent}{key}:", *_lines(value, indent + "  ")]
        elif key == "training_data" and isinstance(value, tuple):
            lines += [f"{key}:", *(f"  {source}" for source in value)]
        else:
            lines.append(f"{indent}{key}: {f'{value:,}' if type(value) is int else value}")
    return lines
