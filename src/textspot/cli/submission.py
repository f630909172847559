"""`textspot submission`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from textspot.cli.scoring_options import (
    BENCHMARKS,
    DeleteAtOption,
    LexiconOption,
    MinScoreOption,
    PairsOption,
    gather_options,
    refuse_overwriting,
)
from textspot.data.dataset import read_dataset


def submission(
    predictions: Annotated[Path, typer.Argument(help="A JSON Lines file.")],
    output: Annotated[Path, typer.Argument(help="The .zip to write; for rects, a .txt file.")],
    protocol: Annotated[str, typer.Option(metavar="ID", help=f"The benchmark: {BENCHMARKS}.")],
    lexicon: LexiconOption = None,
    pairs: PairsOption = None,
    delete_at: DeleteAtOption = None,
    min_score: MinScoreOption = None,
) -> None:
    """Write predictions in a benchmark's own submission layout."""
    from textspot.scoring import write_submission
    from textspot.scoring.matching import RULES

    refuse_overwriting(output, predictions, lexicon, pairs)
    images = read_dataset(predictions).images
    left_out = write_submission(output, images, protocol, gather_options(images, min_score, lexicon, pairs, delete_at))
    for rule, count in left_out.items():
        if count:
            print(f"Left out {count} predictions: {RULES[rule]}.", file=sys.stderr)
