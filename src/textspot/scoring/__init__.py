"""Predictions measured against labels."""

from textspot.scoring.evaluation import Evaluation, evaluate
from textspot.scoring.lexicon import Lexicon
from textspot.scoring.lexicon_files import read_lexicon
from textspot.scoring.options import Options
from textspot.scoring.protocols import full_lexicon
from textspot.scoring.report import write_report
from textspot.scoring.submission import write_submission

__all__ = [
    "Evaluation",
    "Lexicon",
    "Options",
    "evaluate",
    "full_lexicon",
    "read_lexicon",
    "write_report",
    "write_submission",
]
