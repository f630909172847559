"""Gathers the commands, and turns errors into single lines."""

import io
import sys
from typing import Annotated

import typer

from textspot import __version__
from textspot.cli.console import complain
from textspot.cli.data import data
from textspot.cli.evaluate import evaluate
from textspot.cli.model import model
from textspot.cli.read import read
from textspot.cli.serve import serve
from textspot.cli.study import study
from textspot.cli.submission import submission
from textspot.cli.synth import synth
from textspot.cli.train import train
from textspot.core.errors import TextspotError
from textspot.core.progress import show_progress

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(read)
app.command()(serve)
app.command("eval")(evaluate)
app.command()(submission)
app.add_typer(data, name="data")
app.command()(synth)
app.command()(train)
app.add_typer(model, name="model")
app.add_typer(study, name="study")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"textspot {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find and read every word in a photo: curved, turned, slanted or plain."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # file names need not be valid text
    show_progress()
    try:
        app(prog_name="textspot")
    except (TextspotError, OSError) as error:
        complain(error)
        sys.exit(1)
