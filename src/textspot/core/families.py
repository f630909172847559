"""The model families. Their code is named by import strings, so that it loads only when it is used."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

Settings = Any  # a family's frozen dataclass; each has `min_score`


@dataclass(frozen=True)
class Family:
    name: str
    reading_side: str  # see `spotting`
    torch_side: str  # a `models.family.Networks`

    @property
    def spotting(self) -> Any:
        """Called with runners, settings and an alphabet, it maps RGB pixels to `reading.order.Spotted` words."""
        return resolve_name(self.reading_side)

    @property
    def presets(self) -> Mapping[str, Settings]:
        """The first is the default."""
        return resolve_name(f"textspot.core.{self.name}:PRESETS")

    @property
    def default_settings(self) -> Settings:
        return next(iter(self.presets.values()))

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the graphs that reading runs."""
        return resolve_name(f"textspot.core.{self.name}:PARTS")

    @property
    def alphabet(self) -> str:
        return resolve_name(f"textspot.core.{self.name}:ALPHABET")


FAMILIES = {
    family.name: family
    for family in (
        Family("compact", "textspot.reading.compact.spot:CompactSpotting", "textspot.models.compact.family:Compact"),
        Family(
            "swintextspotter",
            "textspot.reading.swintextspotter.spot:SwinTextSpotterSpotting",
            "textspot.models.swintextspotter.family:SwinTextSpotterFamily",
        ),
        Family("testr", "textspot.reading.testr.spot:TESTRSpotting", "textspot.models.testr.family:TESTRFamily"),
    )
}
