"""Scores predictions under any protocol, and answers questions about the outcome."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from textspot.core.errors import LabelError, TextspotError
from textspot.data.dataset import LabelledImage
from textspot.scoring.bootstrap import paired_differences, with_intervals
from textspot.scoring.breakdowns import by_outline, by_vocabulary
from textspot.scoring.join import join
from textspot.scoring.matching import Judgement
from textspot.scoring.options import Options
from textspot.scoring.predictions import Predictions, as_images
from textspot.scoring.protocols import protocol_named
from textspot.scoring.tally import Tally
from textspot.scoring.threshold import best_threshold
from textspot.scoring.words import Words


@dataclass(frozen=True)
class Evaluation:
    protocol: str
    options: Options
    images: Sequence[LabelledImage]
    judgement: Judgement

    @property
    def detection(self) -> Tally:
        return Tally(*self.judgement.measures["detection"].totals())

    @property
    def end_to_end(self) -> Tally:
        return Tally(*self.judgement.measures["end_to_end"].totals())

    def to_dict(
        self,
        *,
        breakdowns: bool = False,
        training: Iterable[LabelledImage] | None = None,
        against: "Evaluation | None" = None,
    ) -> dict[str, Any]:
        """Figures with intervals, what was set aside, and the best thresholds, in plain Python types.

        `breakdowns` adds figures by shape and height, the `training` labels add those in and out of vocabulary, and
        `against` adds the paired differences from an evaluation of the same labels under the same protocol.
        """
        judgement, options = self.judgement, self.options
        summary = {
            "protocol": self.protocol,
            "unofficial": protocol_named(self.protocol).unofficial,
            "images": len(self.images),
            "min_score": options.min_score,
            "lexicon": None if options.lexicon is None else {"delete_at": options.delete_at},
            **with_intervals(judgement.measures),
        }
        set_aside, thresholds = {}, {}
        for name, matching in judgement.matchings.items():
            set_aside[name] = {"labels": matching.labels.set_aside, "predictions": matching.predictions.set_aside}
            if best := best_threshold(matching, judgement.predictions):
                thresholds[name] = {"min_score": best[0], **best[1].to_dict()}
        summary |= {"set_aside": set_aside, "best_threshold": thresholds}
        groups = by_outline(judgement) if breakdowns else {}
        if training is not None:
            groups["vocabulary"] = by_vocabulary(judgement, training)
        if groups:
            summary["breakdowns"] = groups
        if against:
            if (against.protocol, against.images) != (self.protocol, self.images):
                raise TextspotError("A paired comparison needs the same labels and the same protocol on both sides.")
            summary["comparison"] = paired_differences(judgement.measures, against.judgement.measures)
        return summary


def evaluate(
    labels: Iterable[LabelledImage], predictions: Predictions, protocol: str = "plain", options: Options | None = None
) -> Evaluation:
    """Score prediction lines, or a mapping from each image's name to its `Result` or pages. Raises TextspotError."""
    rules, images, options = protocol_named(protocol), tuple(labels), options or Options()
    if not images:
        raise LabelError("There are no labels to score against.")
    names = [image.image for image in images]
    truths, guesses = zip(*join(images, as_images(predictions), strict=rules.benchmark), strict=True)
    judgement = rules.judge(Words(names, truths), Words(names, guesses, truncate=rules.benchmark), options)
    return Evaluation(protocol, options, images, judgement)
