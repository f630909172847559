"""Counts, and the figures that follow from them. A figure whose divisor is 0 is 0."""

from dataclasses import asdict, dataclass
from typing import Any

from textspot.core.arrays import Floats


@dataclass(frozen=True, slots=True)
class Tally:
    right: int = 0
    predicted: int = 0
    labelled: int = 0

    @property
    def precision(self) -> float:
        return self.right / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.labelled, 1)

    @property
    def f(self) -> float:
        return 2 * self.right / max(self.predicted + self.labelled, 1)

    def figures(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f": self.f}

    def to_dict(self) -> dict[str, float]:
        return self.figures() | asdict(self)


@dataclass(frozen=True, slots=True)
class EditCosts:
    """Normalised edit distances, summed over `items`: pairs, and words left unpaired."""

    cost: float
    items: float

    @property
    def one_minus_ned(self) -> float:
        return 1 - self.cost / self.items if self.items else 0.0

    def figures(self) -> dict[str, float]:
        return {"value": self.one_minus_ned}

    def to_dict(self) -> dict[str, float]:
        return self.figures() | {"cost": self.cost, "items": int(self.items)}


@dataclass(frozen=True)
class Measure:
    """The fields of a `kind` for each image, (I, fields). Figures come from their sums, never from means by image."""

    per_image: Floats
    kind: type[Tally] | type[EditCosts] = Tally

    def totals(self) -> list[Any]:
        return self.per_image.sum(axis=0).tolist()
