"""Where a line's coordinates end and its text begins, when only a comma parts them and the text may be a number."""

import math
import re
from collections.abc import Sequence

from textspot.data import fields

NUMBER = r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
AMOUNT = r"\d{1,3}(?:,\d{2,3}){0,2},\d{3}(?!\d)[^,]*"  # 1,000,000 won, or in India 10,00,000

_IS_NUMBER = re.compile(rf"\s*{NUMBER}\s*").fullmatch
# How far opposite edges of a word's quadrilateral may differ, as a share of its diagonal. A box gives 0, four points
# along one edge 1, and the first four corners of a gabled box over 0.5.
_MAX_SKEW = 0.4
_REMEDY = "Put #### before each text, and read the files as ctw1500-txt"


def starts_with_quad(parts: Sequence[str]) -> bool:
    """Whether the first four points could go round a whole word."""
    a, b, c, d = (complex(float(x), float(y)) for x, y in zip(parts[:8:2], parts[1:8:2], strict=True))
    return abs(a + c - b - d) <= _MAX_SKEW * max(abs(a - c), abs(b - d))


def may_be_outline(parts: Sequence[str]) -> bool:
    return len(parts) % 2 == 0 and all(map(_IS_NUMBER, parts))


def are_outlines(lines: Sequence[Sequence[str]]) -> bool:
    """Whether a file has no texts."""
    return all(may_be_outline(parts) and not _cannot_be_point(parts, len(parts) - 2) for parts in lines)


def may_be_quad_and_price(parts: Sequence[str]) -> bool:
    return len(parts) == 10 and starts_with_quad(parts)


def ambiguity(parts: Sequence[str], start: int) -> ValueError:
    return ValueError(f"{','.join(parts[start : start + 2])} may be a point or belong to the text. {_REMEDY}")


def count_coordinates(parts: Sequence[str]) -> int:
    """For a line that has a text. Raises ValueError if it can be read in two ways."""
    count = next((n for n, part in enumerate(parts[:-1]) if not _IS_NUMBER(part)), len(parts) - 1)
    if may_be_outline(parts):  # the text is like 4,50, or else it is missing
        count -= 1
        if not (_cannot_be_point(parts, count) or may_be_quad_and_price(parts)):
            raise ambiguity(parts, count)
    if count >= 10 and count % 2 == 0 and re.fullmatch(AMOUNT, ",".join(parts[count - 2 :]).strip()):
        if _cannot_be_point(parts, count - 2):
            return count - 2
        if may_be_quad_and_price(parts[:count]):
            raise ambiguity(parts, 8)
    return count


def _cannot_be_point(parts: Sequence[str], start: int) -> bool:
    """Whether these two numbers are spelt as in 1,000, or lie far from the outline before them."""
    if start < 8:
        return False
    if re.match(r"0\d", parts[start + 1]) and not any(re.match(r"0\d", part) for part in parts[:start]):
        return True
    *outline, point = fields.polygon(parts[: start + 2])
    low, high = (tuple(map(extreme, zip(*outline, strict=True))) for extreme in (min, max))
    return min(math.dist(point, other) for other in outline) > math.dist(low, high)
