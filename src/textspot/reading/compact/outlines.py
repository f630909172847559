"""The detector's maps, turned into a ribbon for each word. All of a picture's words are traced at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from textspot.core import compact
from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Indices
from textspot.core.geometry import lengths, unit, upward

CORE_THRESHOLD = 0.33
_LEAST_CELLS = 3
_LEAST_CONFIDENCE = 0.5
_STRAIGHT_BULGE = 0.1  # in heights: a centre line that strays less than this from straight is straight
_ARC_COHERENCE = 0.85  # where directions agree less than this, the word turns by about 55° or more
# A centre line gets one more degree at each of these aspects: a short core's shape says little of its direction.
_DEGREE_ASPECTS = (0.9, 1.6, 4.0, 9.0)
_TERMS = np.arange(len(_DEGREE_ASPECTS) + 1)
_POWERS = np.vander(2 * ribbons.STATIONS - 1, len(_TERMS), increasing=True)
_TANGENTS = np.gradient(np.eye(ribbons.POINTS), axis=0, edge_order=2)


@dataclass(frozen=True, slots=True)
class Outline:
    ribbon: Floats
    confidence: float  # that this is a word
    upness: float  # from 0 to 1: how sure the detector is that the ribbon is not upside down
    runs_on: tuple[float, float] = (0, 0)  # the chance that it goes on past its start, and past its end

    def turned_over(self) -> "Outline":
        return replace(self, ribbon=ribbons.turned_over(self.ribbon), runs_on=self.runs_on[::-1])

    def joined(self, other: "Outline") -> "Outline":
        ribbon, confidence = ribbons.joined(self.ribbon, other.ribbon), max(self.confidence, other.confidence)
        return Outline(ribbon, confidence, self.upness, (self.runs_on[0], other.runs_on[1]))


@dataclass(frozen=True)
class _Cores:
    """The cells of N cores, one core after another."""

    sizes: Indices  # (N,)
    points: Floats  # (cells, 2)
    chances: Floats  # (cells,)
    features: Floats  # (cells, C)

    def only(self, kept: Indices) -> "_Cores":
        cells = self.spread(kept)
        return _Cores(self.sizes[kept], self.points[cells], self.chances[cells], self.features[cells])

    def spread(self, values: Floats) -> Floats:
        """(N, ...) -> (cells, ...)."""
        return values.repeat(self.sizes, axis=0)

    def reduce(self, how: np.ufunc, values: Floats) -> Floats:
        """(cells, ...) -> (N, ...)."""
        return how.reduceat(values, self.sizes.cumsum() - self.sizes)

    def mean(self, values: Floats) -> Floats:
        """(cells,) or (cells, K), weighted by each cell's chance."""
        return self.reduce(np.add, (values.T * self._weights).T)

    @cached_property
    def _weights(self) -> Floats:
        return self.chances / self.spread(self.reduce(np.add, self.chances))

    @cached_property
    def confidence(self) -> Floats:
        return self.reduce(np.add, self.chances) / self.sizes

    @cached_property
    def typical(self) -> Floats:
        """(N, C)."""
        return self.mean(self.features)

    @cached_property
    def heights(self) -> Floats:
        return compact.REFERENCE_HEIGHT * np.exp(self.typical[:, compact.LOG_HEIGHT])


@dataclass(frozen=True, slots=True)
class _Frame:
    """Each cell, measured along and across its core's guide: a line or a circle."""

    along: Floats
    across: Floats  # upward, for text that reads the way `along` grows
    up: Floats  # (cells, 2)
    place: Callable[[Floats, Floats], Floats]  # from along and across, each (N, P), back to points


def find_outlines(core_logits: Floats, geometry: Floats) -> tuple[Floats, Floats, Floats]:
    """From core logits (H/2, W/2) and geometry (C, H/4, W/4), the fields of each word's `Outline`.

    Ribbons are in the pixels that the detector saw.
    """
    cores = _find_cores(core_logits, geometry)
    if not len(cores.sizes):
        return np.empty((0, 2, ribbons.POINTS, 2)), np.empty(0), np.empty(0)
    found, upness, miss = _trace(cores, _line_frame(cores))
    coherence = lengths(cores.typical[:, compact.AXIS]) / (cores.mean(lengths(cores.features[:, compact.AXIS])) + 1e-6)
    if (bent := (coherence < _ARC_COHERENCE) & (ribbons.length(found) > 1.8 * cores.heights)).any():
        arcs = cores.only(bent)
        rounded, rounded_upness, rounded_miss = _trace(arcs, _circle_frame(arcs))
        better = rounded_miss < miss[bent]
        chosen = np.flatnonzero(bent)[better]
        found[chosen], upness[chosen] = rounded[better], rounded_upness[better]
    found[upness < 0] = ribbons.turned_over(found[upness < 0])
    return found, cores.confidence, np.minimum(np.abs(upness), 1)


def chances_at_ends(found: Floats, core_logits: Floats) -> Floats:
    """(N, 2). A core stops well short of its word's ends, so a trace of it there is a sign that the word was cut."""
    cells = ribbons.centre_line(found)[:, [0, -1]] // compact.CORE_STRIDE
    columns, rows = cells.clip(0, np.subtract(core_logits.shape[::-1], 1)).astype(int).transpose(2, 0, 1)
    return _chances(core_logits[rows, columns])


def _chances(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.astype(float)))


def _find_cores(core_logits: Floats, geometry: Floats) -> _Cores:
    inside = core_logits > np.log(CORE_THRESHOLD / (1 - CORE_THRESHOLD))
    _, labels = cv2.connectedComponents(inside.view(np.uint8), connectivity=4)
    cells = np.flatnonzero(inside)
    owners = labels.ravel()[cells]
    rows, columns = np.divmod(cells[np.argsort(owners, kind="stable")], inside.shape[1])
    chances = _chances(core_logits[rows, columns])
    points = (np.stack([columns, rows], axis=1) + 0.5) * compact.CORE_STRIDE
    ratio = compact.GEOMETRY_STRIDE // compact.CORE_STRIDE
    cores = _Cores(np.bincount(owners)[1:], points, chances, geometry[:, rows // ratio, columns // ratio].T)
    return cores.only((cores.sizes >= _LEAST_CELLS) & (cores.confidence >= _LEAST_CONFIDENCE))


def _trace(cores: _Cores, frame: _Frame) -> tuple[Floats, Floats, Floats]:
    """Each core's ribbon, how far the detector takes it to be the right way up, and its centre line's squared miss."""
    heights, slants = cores.heights, cores.typical[:, compact.SLANT]
    along = frame.along - cores.spread(slants) * frame.across
    starts = cores.reduce(np.minimum, along) - compact.CORE_STRIDE / 2
    spans = cores.reduce(np.maximum, along) + compact.CORE_STRIDE / 2 - starts
    position = (along - cores.spread(starts)) / cores.spread(spans)
    across, miss = _fit_centre_lines(cores, position, frame.across, spans / heights)
    centre = frame.place(starts[:, None] + spans[:, None] * ribbons.STATIONS, across)

    # Under perspective, one end is taller than the other.
    middles = cores.mean(position)
    offset = position - cores.spread(middles)
    taper = cores.mean(offset * cores.features[:, compact.LOG_HEIGHT]) / (cores.mean(offset**2) + 1e-6)
    steepest = np.minimum(0.12 * spans / heights, 0.8)  # a short core is too little to judge by
    growth = 1 + np.clip(taper, -steepest, steepest)[:, None] * (ribbons.STATIONS - middles[:, None])
    forward = unit(_TANGENTS @ centre)
    half = (heights[:, None] * growth / 2)[..., None] * (upward(forward) + slants[:, None, None] * forward)
    core = np.stack([centre + half, centre - half], axis=1)

    stubbiness = np.minimum(heights / (ribbons.length(core) + 1e-6), 1 / (1 - 2 * compact.CORE_END_TRIM))
    trim = compact.CORE_END_TRIM * stubbiness
    upness = cores.mean((cores.features[:, compact.UP] * frame.up).sum(axis=1))
    return ribbons.section(core, (-trim, 1 + trim)), upness, miss


def _line_frame(cores: _Cores) -> _Frame:
    cosine, sine = cores.typical[:, compact.AXIS].T
    forward = _direction(np.arctan2(sine, cosine) / 2)
    up, origins = upward(forward), cores.mean(cores.points)
    offsets, ups = cores.points - cores.spread(origins), cores.spread(up)

    def place(along: Floats, across: Floats) -> Floats:
        return origins[:, None] + along[..., None] * forward[:, None] + across[..., None] * up[:, None]

    return _Frame((offsets * cores.spread(forward)).sum(axis=1), (offsets * ups).sum(axis=1), ups, place)


def _circle_frame(cores: _Cores) -> _Frame:
    """Clockwise round the circle that fits best, so that up is outward."""
    origins = cores.mean(cores.points)
    offsets = cores.points - cores.spread(origins)
    scatter = cores.mean(offsets[:, [0, 0, 1, 1]] * offsets[:, [0, 1, 0, 1]]).reshape(-1, 2, 2)
    centres = origins + _solve(2 * scatter, cores.mean(offsets * (offsets**2).sum(axis=1, keepdims=True)))
    rays = cores.points - cores.spread(centres)
    distances, angles = lengths(rays), np.arctan2(rays[:, 1], rays[:, 0])
    radii = np.maximum(cores.mean(distances), 1)
    away_x, away_y = -cores.mean(unit(rays)).T  # the word starts and ends on the side where it is not
    firsts = np.arctan2(away_y, away_x)

    def place(along: Floats, across: Floats) -> Floats:
        outward = _direction(firsts[:, None] + along / radii[:, None])
        return centres[:, None] + (radii[:, None] + across)[..., None] * outward

    along = (angles - cores.spread(firsts)) % (2 * np.pi) * cores.spread(radii)
    return _Frame(along, distances - cores.spread(radii), unit(rays), place)


def _fit_centre_lines(cores: _Cores, position: Floats, across: Floats, aspects: Floats) -> tuple[Floats, Floats]:
    """How far across the guide each centre line lies, (N, P), and its mean squared miss."""
    powers = np.vander(2 * position - 1, 2 * len(_TERMS) - 1, increasing=True)
    gram, moments = cores.mean(powers)[:, _TERMS + _TERMS[:, None]], cores.mean(powers[:, _TERMS] * across[:, None])
    degrees = np.searchsorted(_DEGREE_ASPECTS, aspects)

    def fitted(degree: Indices) -> Floats:
        used = degree[:, None] >= _TERMS
        return _solve(gram * used[:, None] * used[..., None], moments * used)

    coefficients = fitted(degrees)
    curved, straight = coefficients @ _POWERS.T, fitted(np.minimum(degrees, 1)) @ _POWERS.T
    is_straight = np.abs(curved - straight).max(axis=1) < _STRAIGHT_BULGE * cores.heights
    miss = cores.mean(across**2) - (coefficients * moments).sum(axis=1)
    return np.where(is_straight[:, None], straight, curved), miss


def _solve(matrices: Floats, sides: Floats) -> Floats:
    return np.linalg.solve(matrices + 1e-6 * np.eye(sides.shape[1]), sides[..., None])[..., 0]


def _direction(angles: Floats) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)
