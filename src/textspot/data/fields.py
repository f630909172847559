"""The values in label files, checked. Each function raises ValueError with the cause."""

import reprlib
from collections.abc import Sequence
from typing import Any

Polygon = tuple[tuple[float, float], ...]

_LARGEST = 1e9  # no picture is this wide; also keeps out NaN and infinity
_REQUIRED: Any = object()


def field(record: object, key: str, kind: type = object, default: Any = _REQUIRED) -> Any:
    """A value of a JSON object. Null counts as missing."""
    value = record.get(key) if isinstance(record, dict) else None
    if value is None:
        if default is _REQUIRED:
            raise ValueError(f'"{key}" is missing')
        return default
    if not isinstance(value, kind):
        raise ValueError(f'"{key}" must be {kind.__name__}, not {reprlib.repr(value)}')
    return value


def first_key(record: object, *keys: str) -> str:
    """The first of these that has a value, for formats that spell a key in several ways; else the first of all."""
    return next((key for key in keys if field(record, key, default=None) not in (None, [])), keys[0])


def text_field(record: object, key: str, default: Any = _REQUIRED) -> str:
    """Scripts and spreadsheets write a word such as 1996 as a number."""
    value = field(record, key, default=default)
    return str(value) if type(value) is int else field(record, key, str, default)


def flag(record: object, key: str, default: bool = False) -> bool:
    value = field(record, key, default=default)
    if (spelt := str(value).strip().lower()) not in ("true", "false", "1", "0", "1.0", "0.0"):
        raise ValueError(f'"{key}" must be true or false, not {reprlib.repr(value)}')
    return spelt[0] in "t1"


def number(value: Any) -> float:
    """From a number or its digits. A whole number stays an int, so that it is written back as it came."""
    found: Any
    try:
        found = (
            (int(value) if value.strip().lstrip("+-").isdecimal() else float(value)) if type(value) is str else value
        )
    except ValueError:
        found = None
    if type(found) not in (int, float) or not -_LARGEST < found < _LARGEST:
        raise ValueError(f"{reprlib.repr(value)} is not a finite number of a usable size")
    return found


def number_field(record: object, key: str, default: Any = _REQUIRED) -> float:
    return number(field(record, key, default=default))


def optional_number(record: object, key: str) -> float | None:
    value = field(record, key, default=None)
    return None if value is None else number(value)


def size(record: object, width_key: str = "width", height_key: str = "height") -> tuple[int | None, int | None]:
    """Width and height. Tools write 0 or -1 for one that they do not know."""
    width, height = (max(round(number_field(record, key, 0)), 0) or None for key in (width_key, height_key))
    return width, height


def polygon(values: Sequence[Any]) -> Polygon:
    """From [[x, y], ...] or from [x, y, x, y, ...]."""
    if values and type(values[0]) is list:
        if any(type(point) is not list or len(point) != 2 for point in values):
            raise ValueError("a polygon must be a list of [x, y] pairs")
        return tuple((number(x), number(y)) for x, y in values)
    numbers = list(map(number, values))
    if not numbers or len(numbers) % 2:
        raise ValueError(f"found {len(numbers)} coordinates, which do not make x,y pairs")
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def two_points(values: Sequence[Any]) -> Polygon:
    if len(points := polygon(values)) != 2:
        raise ValueError(f"a box has 4 numbers, not {2 * len(points)}")
    return points


def box(values: Sequence[Any]) -> Polygon:
    """Clockwise from the top left, from any two opposite corners."""
    (left, right), (top, bottom) = map(sorted, zip(*two_points(values), strict=True))
    return (left, top), (right, top), (right, bottom), (left, bottom)


def outline(values: Sequence[Any]) -> Polygon:
    """A polygon, in formats where two points stand for a box."""
    points = polygon(values)
    return box(values) if len(points) == 2 else points
