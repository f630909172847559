"""`textspot train`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from textspot.cli.console import Device, needing_extra

# For the training processes. Each step frees and takes back hundreds of megabytes, which glibc would otherwise return
# to the system and fault in again; and strips come in more shapes than oneDNN keeps kernels for by default.
_TUNING = {
    "MALLOC_TRIM_THRESHOLD_": str(1 << 31),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "8192",
    "LRU_CACHE_CAPACITY": "8192",
    "OPENBLAS_NUM_THREADS": "1",
}


def train(
    output: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    dataset: Annotated[Path | None, typer.Argument(help="Labelled photos, in any known format.")] = None,
    recipe: Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML recipe, in place of fine-tuning.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.01, help="A limit on training time; 10 to fine-tune.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoints in the output folder.")] = False,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="The model folder to start from.")] = None,
    device: Annotated[Device | None, typer.Option(help="By default, a CUDA GPU if there is one.")] = None,
) -> None:
    """Fine-tune a model on a dataset, or follow a recipe. With both, the dataset replaces the last stage's."""
    with needing_extra("train"):
        from textspot.core.model_folder import SHIPPED, read_model
        from textspot.training import run
        from textspot.training.fine_tuning import fine_tuning
        from textspot.training.recipe import read_recipe

    if recipe:
        plan = read_recipe(recipe)
        plan = plan.on(dataset) if dataset else plan
        plan = replace(plan, start=str(model.absolute()), backbone=None) if model else plan
    elif dataset:
        plan = fine_tuning(dataset, read_model(model.absolute() if model else SHIPPED))
    else:
        raise typer.BadParameter("give a DATASET or a --recipe")
    os.environ.update(_TUNING | dict(os.environ))
    run.train(plan.within(minutes) if minutes else plan, output, resume=resume, device=device)
    print(f"Wrote the model to {output}")
