"""Results as prediction lines."""

import json
from collections.abc import Iterable, Iterator

from textspot.outputs.page import Page
from textspot.outputs.text import encode


def prediction(page: Page, **more: object) -> bytes:
    return encode(json.dumps({"image": page.image} | page.result.to_dict() | more, ensure_ascii=False))


def write_jsonl(pages: Iterable[Page]) -> Iterator[bytes]:
    return (prediction(page) + b"\n" for page in pages)
