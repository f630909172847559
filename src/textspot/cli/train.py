"""`textspot train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from textspot.cli.console import needing_extra
from textspot.core.cores import Device
from textspot.core.errors import TrainingError


def train(
    output: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    dataset: Annotated[Path | None, typer.Argument(help="Labelled photos, in any known format.")] = None,
    recipe: Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML recipe, in place of fine-tuning.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.01, help="A limit on training time; 10 to fine-tune.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoints in the output folder.")] = False,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="The model folder to start from.")] = None,
    device: Annotated[Device | None, typer.Option(help="By default, a CUDA GPU if there is one.")] = None,
    language: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="To fine-tune, also draw text in this. Repeatable.")
    ] = None,
    fonts: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="More fonts to draw in. Repeatable.")] = None,
) -> None:
    """Fine-tune a model on a dataset, or follow a recipe. With both, the dataset replaces the last stage's."""
    with needing_extra("train"):
        from textspot.core.model_folder import SHIPPED, read_model
        from textspot.training.fine_tuning import FineTuning
        from textspot.training.recipe import read_recipe
        from textspot.training.run import Run
        from textspot.training.run import train as follow

    run, start, more_fonts = Run(output, resume, device), model and model.absolute(), tuple(fonts or ())
    written = "the model"
    try:
        if recipe and not language:
            plan = read_recipe(recipe)
            plan = replace(plan.on(dataset) if dataset else plan, fonts=plan.fonts + more_fonts)
            plan = replace(plan, start=str(start), backbone=None) if start else plan
            if not follow(plan.within(minutes) if minutes else plan, run):
                return
        elif dataset and not recipe:
            job = FineTuning(dataset, read_model(start or SHIPPED), fonts=more_fonts, languages=tuple(language or ()))
            if not (verdict := replace(job, minutes=minutes or job.minutes)(run)):
                return
            print(*verdict.lines(), sep="\n")
            written = "the starting model" if verdict.is_worse else written
        else:
            raise typer.BadParameter("give a DATASET, or a --recipe, which names its own languages")
    except KeyboardInterrupt as error:
        raise TrainingError("Stopped. The same command with --resume goes on from the last checkpoint.") from error
    print(f"Wrote {written} to {output}")
