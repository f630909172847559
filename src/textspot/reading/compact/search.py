"""Finds words of every size: one cheap look at the whole picture, then closer looks only where text is small."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, pairwise, product, repeat

import cv2
import numpy as np
import shapely

from textspot.core import compact
from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels
from textspot.core.geometry import resize, shapes_of
from textspot.reading.compact.outlines import Outline, chances_at_ends, find_outlines
from textspot.reading.runner import Runner

Box = tuple[int, int, int, int]  # left, top, right, bottom

FIRST_LOOK_SIDE = 480  # the first look has the area of a square of this side
_FIRST_LOOK_GREATEST_ZOOM = 1.5
_FIRST_LOOK_LEAST_ZOOM = 0.2  # or small print in a very large photo leaves no trace
_FIRST_LOOK_LEAST_BREADTH = 320  # a long screenshot would otherwise shrink until its text is lost
_CROP_BREADTH, _CROP_MARGIN = 96, 32  # the detector needs some room round a word, which a tight crop lacks
_FAR_LOOK_SHRINK = 3.5  # for words that fill much of the frame
_FAR_LOOK_LEAST_HEIGHT = 20
_CLOSER_ZOOM = 2.0
_GREATEST_ZOOM = 2.0
_SHARP_ENOUGH_ZOOM = 1.1  # past this, a closer look finds no more detail
_SMALL_TEXT_THRESHOLD = 0.25
_SMALL_TEXT_LEAST_CELLS = 4
_FAINT_TEXT_THRESHOLD, _FAINT_ZOOM = 0.06, 0.3  # so far shrunk, clear print leaves only a faint trace
# A word found so surely, and so tall, needs no closer look. Enlarging past the picture's own size gains less.
_SETTLED, _SETTLED_AT_FULL_SIZE, _FULL_SIZE_ZOOM = (0.8, 11.0), (0.7, 7.5), 0.9
_CONTEXT = 24  # pixels round small text, as the farther look saw it
_TILE, _TILE_MARGIN = 1024, 96
# The detector is at its best on words between these heights, and worse the further outside them.
_BEST_HEIGHTS = (16.0, 70.0)
_LENGTH_POWER = 0.3  # in a sighting's merit, so that a sure piece does not beat its whole word
_OVERLAP = 0.4


@dataclass(frozen=True, slots=True)
class _Sighting:
    outline: Outline  # in the picture's pixels
    merit: float
    look: int


def find_words(pixels: Pixels, detector: Runner) -> list[Outline]:
    if min(pixels.shape[:2]) >= _CROP_BREADTH:
        return _search(pixels, detector)
    framed = _padded(pixels, _CROP_MARGIN, _CROP_MARGIN, _CROP_MARGIN)
    return [replace(outline, ribbon=outline.ribbon - _CROP_MARGIN) for outline in _search(framed, detector)]


def _padded(pixels: Pixels, before: int, below: int, right: int) -> Pixels:
    fill = np.median(np.concatenate([pixels[-1, ::8], pixels[::8, -1]]), axis=0).tolist()
    return cv2.copyMakeBorder(pixels, before, below, before, right, cv2.BORDER_CONSTANT, value=fill)


def _search(pixels: Pixels, detector: Runner) -> list[Outline]:
    height, width = pixels.shape[:2]
    zoom = min(FIRST_LOOK_SIDE / np.sqrt(width * height), _FIRST_LOOK_GREATEST_ZOOM)
    zoom = max(zoom, min(_FIRST_LOOK_LEAST_BREADTH / min(width, height), 1), _FIRST_LOOK_LEAST_ZOOM)
    whole = (0, 0, width, height)
    far_zoom = zoom / _FAR_LOOK_SHRINK
    far = _look(pixels, whole, far_zoom, detector, 0)[0]
    sightings = [s for s in far if ribbons.height(s.outline.ribbon) * far_zoom > _FAR_LOOK_LEAST_HEIGHT]
    regions, look = [whole], 1
    while regions:
        closer = []
        for region in regions:
            found, small_text = _look(pixels, region, zoom, detector, look)
            sightings += found
            closer += small_text
        regions = _merge_boxes(closer) if zoom < _SHARP_ENOUGH_ZOOM or look == 1 else []
        zoom, look = min(zoom * _CLOSER_ZOOM, _GREATEST_ZOOM), look + 1
    return _best_of_each_word(sightings)


def _look(pixels: Pixels, box: Box, zoom: float, detector: Runner, look: int) -> tuple[list[_Sighting], list[Box]]:
    """The words in one part of the picture, and the parts of it that hold smaller text."""
    left, top, right, bottom = box
    size = np.maximum(np.round(np.array([right - left, bottom - top]) * zoom), 1).astype(int)
    core, geometry = _maps(resize(pixels[top:bottom, left:right], *size.tolist()), detector)
    step, corner, limit = (right - left, bottom - top) / size, np.array([left, top]), np.array(pixels.shape[1::-1])
    # A word that runs into an edge of this part, and not of the picture, may be cut.
    low, high = np.where(corner > 0, 1, -np.inf), np.where((right, bottom) < limit, size - 1, np.inf)
    found, confidence, upness = find_outlines(core, geometry)
    seen_heights, centres = ribbons.height(found) + 1e-6, ribbons.centre_line(found)
    fitness = np.minimum(seen_heights / _BEST_HEIGHTS[0], _BEST_HEIGHTS[1] / seen_heights).clip(max=1)
    runs_on = map(tuple, chances_at_ends(found, core).tolist())
    outlines = map(Outline, found * step + corner, confidence.tolist(), upness.tolist(), runs_on)
    merits = confidence * np.sqrt(fitness) * (ribbons.length(found) / zoom) ** _LENGTH_POWER
    everything = map(_Sighting, outlines, merits.tolist(), repeat(look))
    is_whole = np.asarray(((centres > low) & (centres < high)).all(axis=(1, 2)))
    sightings = list(compress(everything, is_whole))
    sure, tall = _SETTLED_AT_FULL_SIZE if look > 1 and zoom > _FULL_SIZE_ZOOM else _SETTLED
    settled = found[(confidence > sure) & (seen_heights > tall)]
    threshold = _FAINT_TEXT_THRESHOLD if zoom < _FAINT_ZOOM else _SMALL_TEXT_THRESHOLD
    boxes = _small_text_boxes(geometry[compact.SMALL_TEXT], threshold, settled).reshape(-1, 2, 2) * step + corner
    boxes = np.clip(boxes, 0, limit).astype(int).reshape(-1, 4).tolist()
    return sightings, [(x, y, far_x, far_y) for x, y, far_x, far_y in boxes if far_x > x and far_y > y]


def _maps(pixels: Pixels, detector: Runner) -> tuple[Floats, Floats]:
    """Core logits and geometry for a picture of any size. Tiles are joined as maps, so that no word is cut."""
    height, width = pixels.shape[:2]
    padded = _padded(pixels, 0, -height % compact.SIZE_MULTIPLE, -width % compact.SIZE_MULTIPLE)
    strides = (compact.CORE_STRIDE, compact.GEOMETRY_STRIDE)
    joined = [
        np.empty((channels, len(padded) // stride, padded.shape[1] // stride), np.float32)
        for channels, stride in zip((1, compact.GEOMETRY_CHANNELS), strides, strict=True)
    ]
    for (rows, y, end_y), (columns, x, end_x) in product(_tiles(len(padded)), _tiles(padded.shape[1])):
        outputs = detector(compact.detector_input(padded[None, rows, columns]))
        for whole, tile, stride in zip(joined, outputs, strides, strict=True):
            target = whole[:, y // stride : end_y // stride, x // stride : end_x // stride]
            kept = tile[0, :, (y - rows.start) // stride :, (x - columns.start) // stride :]
            target[:] = kept[:, : target.shape[1], : target.shape[2]]
    return joined[0][0, : -(-height // compact.CORE_STRIDE), : -(-width // compact.CORE_STRIDE)], joined[1]


def _tiles(size: int) -> Iterator[tuple[slice, int, int]]:
    """Along one side: what each tile sees, and where the part that is kept of it starts and ends."""
    count = -(-size // _TILE)
    cuts = (
        (np.linspace(0, size // compact.SIZE_MULTIPLE, count + 1).round() * compact.SIZE_MULTIPLE).astype(int).tolist()
    )
    for start, end in pairwise(cuts):
        yield slice(max(start - _TILE_MARGIN, 0), end + _TILE_MARGIN), start, end


def _small_text_boxes(logits: Floats, threshold: float, settled: Floats) -> Floats:
    """Round the small text that lies outside the settled ribbons."""
    small = (logits > np.log(threshold / (1 - threshold))).view(np.uint8)
    covered = np.zeros_like(small)
    for polygon in (ribbons.boundary(settled) / compact.GEOMETRY_STRIDE).astype(np.int32):
        cv2.fillPoly(covered, [polygon], 1)
    stats = cv2.connectedComponentsWithStats(cv2.subtract(small, cv2.dilate(covered, np.ones((3, 3), np.uint8))))[2][1:]
    stats = stats[stats[:, cv2.CC_STAT_AREA] >= _SMALL_TEXT_LEAST_CELLS]
    boxes = np.concatenate([stats[:, :2], stats[:, :2] + stats[:, 2:4]], axis=1) * compact.GEOMETRY_STRIDE
    return boxes + _CONTEXT * np.array([-1, -1, 1, 1])


def _merge_boxes(boxes: list[Box]) -> list[Box]:
    """Boxes that cover the given ones, none overlapping another."""
    while boxes:
        merged = shapely.bounds(shapely.get_parts(shapely.union_all(shapely.box(*np.transpose(boxes)))))
        if len(merged) == len(boxes):
            break
        boxes = [(left, top, right, bottom) for left, top, right, bottom in merged.astype(int).tolist()]
    return boxes


def _best_of_each_word(sightings: list[_Sighting]) -> list[Outline]:
    """Where looks at different scales found the same text, keep what the better look found."""
    sightings = sorted(sightings, key=lambda sighting: -sighting.merit)
    looks = np.array([sighting.look for sighting in sightings])
    if len(set(looks.tolist())) < 2:
        return [sighting.outline for sighting in sightings]
    shapes = shapes_of(list(ribbons.boundary(np.stack([sighting.outline.ribbon[:, ::3] for sighting in sightings]))))
    better, worse = shapely.STRtree(shapes).query(shapes)
    rivals = (better < worse) & (looks[better] != looks[worse])
    better, worse = better[rivals], worse[rivals]
    shared, areas = shapely.area(shapely.intersection(shapes[better], shapes[worse])), shapely.area(shapes)
    same = shared > _OVERLAP * np.minimum(areas[better], areas[worse])
    beaten = set()
    for winner, loser in sorted(zip(better[same].tolist(), worse[same].tolist(), strict=True)):
        if winner not in beaten:
            beaten.add(loser)
    return [sighting.outline for index, sighting in enumerate(sightings) if index not in beaten]
