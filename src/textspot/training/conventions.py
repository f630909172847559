"""What a user's labels take for one word. Five minutes of training cannot unlearn ours, so settings follow theirs."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from textspot.data.dataset import LabelledImage
from textspot.data.scene import Outlines
from textspot.reading.order import find_successors

logger = logging.getLogger(__name__)

_LINE = re.compile(r"\s|[\u3040-\u9fff]{2}")
_LINE_SHARE = 0.2  # of the labels, past which they are taken for lines
_JOINT = re.compile(r"(?<=\w)[-/](?=\w)")  # other marks often stand before a space, so a break there says nothing
_TOUCHING = 0.1  # in heights
_FEWEST_BREAKS, _BREAKS_PER_JOINT = 10, 1.5


def settings_for(images: Sequence[LabelledImage]) -> dict[str, Any]:
    """Changes to a compact model's settings."""
    words = lines = 0
    joints: Counter[str] = Counter()
    breaks: Counter[str] = Counter()
    for outlines in filter(lambda outlines: outlines.texts, map(Outlines.of, images)):
        texts = outlines.texts
        words, lines = words + len(texts), lines + sum(bool(_LINE.search(text)) for text in texts)
        joints.update(_JOINT.findall(" ".join(texts)))
        for first, second in find_successors(outlines.ribbons, _TOUCHING).items():
            breaks.update(_JOINT.findall(texts[first][-2:] + texts[second][0]))
    if lines > _LINE_SHARE * words:
        logger.info("The labels are of whole lines, so the model will give lines")
        return {"by_line": True, "breaks_after": ""}
    usual = (mark for mark, count in breaks.items() if count >= max(_FEWEST_BREAKS, _BREAKS_PER_JOINT * joints[mark]))
    if marks := "".join(sorted(usual)):
        logger.info("The labels end a word at each %s, so the model will too", " or ".join(marks))
    return {"by_line": False, "breaks_after": marks}
