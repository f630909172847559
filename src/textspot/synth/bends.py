"""Ways to lay a flat block of text along a curve. Each maps points forward, for labels, and back, for pixels."""

from dataclasses import dataclass

import numpy as np

from textspot.core.arrays import Floats


@dataclass(frozen=True)
class Wave:
    """Rows rise and fall while letters stay upright. With no amplitude, the block stays straight."""

    amplitude: float = 0.0
    wavenumber: float = 0.0
    phase: float = 0.0

    def forward(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return x, y + self.amplitude * np.sin(self.wavenumber * x + self.phase)

    def back(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return x, y - self.amplitude * np.sin(self.wavenumber * x + self.phase)


@dataclass(frozen=True)
class Arc:
    """Rows run round a centre that lies `radius` below the origin, or above it where `radius` is negative."""

    radius: float

    def forward(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        angle, distance = x / self.radius, self.radius - y
        return distance * np.sin(angle), self.radius - distance * np.cos(angle)

    def back(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        side, above = (1 if self.radius > 0 else -1), self.radius - y
        return self.radius * np.arctan2(side * x, side * above), self.radius - side * np.sqrt(x * x + above * above)


Bend = Wave | Arc
STRAIGHT = Wave()
