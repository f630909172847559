"""A layout model that sees only words and their boxes. One classifier joins neighbours, and another names regions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from textspot.core.arrays import Floats, Indices

_NEIGHBOURS = 6  # of each end of a word


@dataclass(frozen=True)
class Page:
    texts: Sequence[str]
    boxes_xyxy: Floats  # (N, 4)
    size_wh: tuple[int, int]


@dataclass(frozen=True)
class Region:
    box_xyxy: Floats
    kind: str
    words: Sequence[int]  # of its page
    score: float = 1.0


class LayoutModel:
    def __init__(self, pages: Sequence[Page], regions: Sequence[Sequence[Region]]) -> None:
        """Trains on pages whose every word is in one of their regions."""
        pair_rows, joined = [], []
        for page, its_regions in zip(pages, regions, strict=True):
            owners = np.zeros(len(page.texts), int)
            for number, region in enumerate(its_regions):
                owners[region.words] = number
            pairs = _neighbours(page)
            pair_rows.append(_pair_features(page, pairs))
            joined.append(owners[pairs[:, 0]] == owners[pairs[:, 1]])
        self._joiner = HistGradientBoostingClassifier(random_state=0).fit(np.vstack(pair_rows), np.hstack(joined))
        groups = [(page, region.words) for page, found in zip(pages, regions, strict=True) for region in found]
        texts, kinds = [_text(*group) for group in groups], [region.kind for found in regions for region in found]
        self._speller = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3)), LogisticRegression(C=5))
        # Out of fold, or the second classifier would trust the first too well.
        by_text = cross_val_predict(self._speller, texts, kinds, cv=3, method="predict_proba")
        self._speller.fit(texts, kinds)
        rows = np.hstack([by_text, [_region_features(*group) for group in groups]])
        self._namer = HistGradientBoostingClassifier(random_state=0).fit(rows, kinds)

    def __call__(self, page: Page) -> list[Region]:
        if not (count := len(page.texts)):
            return []
        pairs = _neighbours(page)
        chances = self._joiner.predict_proba(_pair_features(page, pairs))[:, 1]
        links = pairs[(chances > 0.5) & (pairs[:, 0] != pairs[:, 1])]
        owners = connected_components(coo_array((np.ones(len(links)), links.T), (count, count)), directed=False)[1]
        groups = [np.flatnonzero(owners == owner).tolist() for owner in range(owners.max() + 1)]
        by_text = self._speller.predict_proba([_text(page, words) for words in groups])
        named = self._namer.predict_proba(np.hstack([by_text, [_region_features(page, words) for words in groups]]))
        doubts = np.zeros(len(groups))  # of the least sure decision to join or part, for each group
        np.maximum.at(doubts, owners[pairs], np.minimum(chances, 1 - chances)[:, None])
        return [
            Region(enclosing(page.boxes_xyxy[words]), str(self._namer.classes_[row.argmax()]), words, row.max() * sure)
            for words, row, sure in zip(groups, named, 1 - doubts, strict=True)
        ]


def enclosing(boxes_xyxy: Floats) -> Floats:
    return np.concatenate([boxes_xyxy[:, :2].min(axis=0), boxes_xyxy[:, 2:].max(axis=0)])


def _neighbours(page: Page) -> Indices:
    """(M, 2): each word with those that start near its end or near its start. That includes itself."""
    left, top, right, bottom = page.boxes_xyxy.T
    starts, ends = (np.stack([x, (top + bottom) / 2], axis=1) for x in (left, right))
    ranks = range(1, min(_NEIGHBOURS, len(starts)) + 1)
    near = np.hstack([KDTree(starts).query(points, list(ranks))[1] for points in (starts, ends)])
    return np.unique(np.stack([np.arange(len(near)).repeat(near.shape[1]), near.ravel()], axis=1), axis=0)


def _spelling(text: str) -> list[float]:
    marks = (text[:1].isupper(), text.isupper(), text.endswith(":"), text.endswith("."), text.endswith(","))
    return [*marks, len(text), len(re.findall(r"\d", text)) / max(len(text), 1)]


def _pair_features(page: Page, pairs: Indices) -> Floats:
    """In page heights, and without the words' own: each OCR pads its boxes in its own way."""
    boxes, spellings = page.boxes_xyxy / page.size_wh[1], np.array(list(map(_spelling, page.texts)), float)
    first, second = boxes[pairs.T]
    middles = (second[:, 1] + second[:, 3] - first[:, 1] - first[:, 3]) / 2
    gaps = [second[:, 0] - first[:, 2], second[:, 0] - first[:, 0], second[:, 2] - first[:, 2], middles]
    return np.column_stack([*gaps, first[:, :2], *spellings[pairs.T]])


def _text(page: Page, words: Sequence[int]) -> str:
    return " ".join(page.texts[word] for word in words)


def _region_features(page: Page, words: Sequence[int]) -> list[float]:
    box = enclosing(page.boxes_xyxy[list(words)])
    left, top, right, bottom = page.boxes_xyxy.T
    in_row = np.abs((top + bottom - box[1] - box[3]) / 2) < (box[3] - box[1]) / 2
    before, after = np.flatnonzero(in_row & (right < box[0] + 2)), np.flatnonzero(in_row & (left > box[2] - 2))
    colon_before = len(before) and page.texts[before[right[before].argmax()]].endswith(":")
    rooms = box[0] - right[before].max(initial=0), left[after].min(initial=page.size_wh[0]) - box[2]
    sizes = np.array([*box, *(box[2:] - box[:2]), *rooms]) / page.size_wh[1]
    return [*sizes, len(words), len(before), len(after), colon_before, *_spelling(_text(page, words))]
