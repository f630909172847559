"""Files of polygons to read inside."""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from textspot.core.errors import ImageError, OptionError
from textspot.data.dataset import read_dataset
from textspot.data.fields import Polygon, polygon
from textspot.reading.many import EVERY_PAGE, Polygons, Task

MOST_POLYGONS = 10_000
_EXPECTED = "a JSON list of polygons, like [[[10, 10], [90, 10], [90, 40], [10, 40]]]"


def parse_polygons(text: str | bytes, name: str) -> Polygons:
    """From a JSON list. Raises OptionError."""
    try:
        listed = json.loads(text)
        if type(listed) is not list or any(type(points) is not list for points in listed):
            raise ValueError("this is something else")
        polygons = list(map(polygon, listed))
        if any(len(points) < 4 for points in polygons):
            raise ValueError("a polygon has 4 points or more")
    except (ValueError, RecursionError) as error:
        raise OptionError(f"{name}: {error}. Expected {_EXPECTED}.") from error
    if len(polygons) > MOST_POLYGONS:
        raise OptionError(f"{name}: there are over {MOST_POLYGONS:,} polygons, which is the limit.")
    return polygons


def read_polygon_file(path: Path) -> Callable[[Task], Task]:
    """A function that gives a task its polygons, from one list for all, or from lines of labels or predictions."""
    if not path.is_dir() and not (content := path.read_bytes()).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        every_page = {EVERY_PAGE: parse_polygons(content, str(path))}
        return lambda task: replace(task, polygons=every_page)
    dataset = read_dataset(path)
    by_image: dict[str, dict[int, Polygons]] = defaultdict(dict)
    sizes: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
    spellings: dict[str, set[str]] = defaultdict(set)
    for image in dataset.images:
        if image.page in by_image[image.image]:
            raise OptionError(f"{image.where()}: a second line for {image.image}, page {image.page}. Keep one.")
        by_image[image.image][image.page] = [_of_four_points_or_more(word.polygon) for word in image.words]
        if image.width and image.height:
            sizes[image.image][image.page] = image.width, image.height
        for spelling in (os.path.abspath(dataset.path_of(image)), os.path.basename(image.image)):
            spellings[spelling].add(image.image)

    def with_polygons(task: Task) -> Task:
        if isinstance(task.source, ImageError):
            return task
        name = task.shown
        loosely = spellings.get(os.path.abspath(name)) or spellings.get(os.path.basename(name), set())
        images = {name} if name in by_image else loosely
        if len(images) != 1:
            return Task(
                ImageError(f"{name}: {path} has {'several images of this name' if images else 'no line for it'}.")
            )
        return replace(task, polygons=by_image[min(images)], sizes=sizes[min(images)])

    return with_polygons


def _of_four_points_or_more(points: Polygon) -> Polygon:
    """A label may have fewer. It then reads as empty, and the picture's other words are not lost with it."""
    return points + points[-1:] * (4 - len(points))
