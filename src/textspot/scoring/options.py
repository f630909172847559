"""What the user may add to any protocol: a score threshold and a lexicon."""

from dataclasses import dataclass

from textspot.core.errors import LabelError, TextspotError
from textspot.scoring.lexicon import Lexicon, Lexicons
from textspot.scoring.matching import Sieve
from textspot.scoring.words import Words

DELETE_AT = 2  # as SwinTextSpotter and DeepSolo do


@dataclass(frozen=True, kw_only=True)
class Options:
    min_score: float | None = None  # keeps the predictions whose score, rounded to three decimals, is at least this
    lexicon: Lexicons | None = None
    delete_at: int | None = DELETE_AT  # edits from the nearest key at which a prediction is deleted; None for never

    def __post_init__(self) -> None:
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise TextspotError(f"The score threshold must lie from 0 to 1, not at {self.min_score}.")
        if self.delete_at is not None and self.delete_at < 1:
            raise TextspotError(f"The distance at which a lexicon deletes must be 1 or more, not {self.delete_at}.")

    def apply_threshold(self, predictions: Words, sieve: Sieve) -> Sieve:
        if self.min_score is None:
            return sieve
        return sieve.without("below_threshold", predictions.rounded_scores < self.min_score)

    def apply_lexicon(self, predictions: Words, readings: list[str], sieve: Sieve) -> tuple[list[str], Sieve]:
        """The corrected readings, and the sieve less the deleted ones."""
        if self.lexicon is None:
            return readings, sieve
        if isinstance(self.lexicon, Lexicon):
            corrected = self.lexicon.correct(readings, self.delete_at)
        else:
            corrected = []
            for name, span in zip(predictions.names, predictions.spans, strict=True):
                if name not in self.lexicon:
                    raise LabelError(f"There is no lexicon for {name}. Give one for each labelled image.")
                corrected += self.lexicon[name].correct(readings[span], self.delete_at)
        return [text or "" for text in corrected], sieve.without("not_in_lexicon", [text is None for text in corrected])
