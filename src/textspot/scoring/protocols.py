"""The protocols by name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from textspot.core.errors import TextspotError
from textspot.data.dataset import LabelledImage
from textspot.scoring import plain, rects
from textspot.scoring.lexicon import Lexicon
from textspot.scoring.matching import Judgement
from textspot.scoring.official import Official
from textspot.scoring.options import Options
from textspot.scoring.words import Words


@dataclass(frozen=True)
class Protocol:
    judge: Callable[[Words, Words, Options], Judgement]
    truth: Callable[[str], str]  # a label's text as a prediction should give it
    reading: Callable[[str], str]  # a prediction's text as it goes to a lexicon, or into a submission
    benchmark: bool = True  # truncates predicted coordinates, and refuses a predicted image that has no labels
    unofficial: bool = False


def _official(rules: Official) -> Protocol:
    return Protocol(rules.judge, rules.truth, rules.reading)


PROTOCOLS = {
    "plain": Protocol(plain.judge, plain.normalise, plain.normalise, benchmark=False),
    "total-text": _official(Official(word_spotting=True)),
    "ctw1500": _official(Official(word_spotting=False)),
    "icdar2015": _official(Official(word_spotting=False)),
    "icdar2015-spotting": _official(Official(word_spotting=True)),
    "vintext": _official(Official(word_spotting=True, ascii_only=False)),
    "rects": Protocol(rects.judge, rects.fold, str.strip, unofficial=True),
}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise TextspotError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[name]


def full_lexicon(labels: Iterable[LabelledImage], protocol: str = "plain") -> Lexicon:
    """Every legible label, in order, and in the form that the protocol compares."""
    texts = (word.text for image in labels for word in image.words if not word.ignore)
    return Lexicon(text for text in map(protocol_named(protocol).truth, texts) if text not in ("", "###"))
