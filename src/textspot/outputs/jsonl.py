"""Results as prediction lines."""

import json
from collections.abc import Sequence

from textspot.core.result import Result


def as_jsonl(image: str, pages: Sequence[Result]) -> str:
    return "".join(json.dumps({"image": image} | result.to_dict(), ensure_ascii=False) + "\n" for result in pages)
