"""Words set in a font, as an ink mask with a box for each word."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from textspot.core.alphabet import spell
from textspot.core.arrays import Floats, Pixels, Random
from textspot.core.errors import TrainingError
from textspot.synth import words
from textspot.synth.chance import log_uniform, pick, pick_weighted
from textspot.synth.fonts import Font, Glyph, glyph, shaped_word
from textspot.synth.languages import SHAPED, UNSPACED
from textspot.synth.quirks import Quirk, choose_quirks
from textspot.synth.writing import Writing

CAP_HEIGHT = 24  # pixels; glyphs are kept at this size, and at LARGE_CAP_HEIGHT for text that would look soft
LARGE_CAP_HEIGHT = 56
_BOX_MARGIN = 0.16  # in cap heights: about what labellers leave round the ink
_ATTEMPTS = 200


@dataclass(frozen=True)
class Voice:
    """What neighbouring words share: font, spacing, language and case."""

    font: Font
    language: str
    case: Callable[[str], str]
    cap_height: int
    tracking: float  # extra room between letters, in cap heights
    space: float  # room between words, in cap heights
    prose: bool
    by_line: bool = False
    quirks: Sequence[Quirk | None] = ()  # for the first letters of each word
    technical: bool = False  # it has many paths and names from programs

    @classmethod
    def choose(cls, random: Random, writing: Writing, *, cap_height: int = CAP_HEIGHT, prose: bool = False) -> "Voice":
        case = pick_weighted(random, words.PROSE_CASES if prose else words.CASES)
        technical = prose and random.random() < 0.35
        everyday = 0.7 if technical else 0.5 if prose else 0.14
        language, font = writing.choose(random, everyday=random.random() < everyday)
        is_covered = language in writing.languages
        for _ in range(_ATTEMPTS):
            if is_covered or font.draws(case("hệ" if language == "vi" else "he"), cap_height):
                break
            if random.random() < 0.05:  # these fonts may have no such letters at all
                language, case = "en", str.upper
            font = writing.fonts.choose(random, everyday=random.random() < everyday)
        else:
            raise TrainingError("None of the fonts has Latin letters. Give a folder with some that do.")
        spread = not prose and random.random() < 0.25
        tracking = log_uniform(random, 0.05, 0.8) if spread else random.uniform(-0.06 if prose else -0.1, 0.06)
        space = random.uniform(0.26, 0.55 if prose else 0.75) + 1.5 * max(tracking, 0)
        space = max(space, 0.7 * glyph(font, " ", cap_height).advance / cap_height)  # fixed-width fonts need more
        if language in UNSPACED:  # a narrower gap would not end the line
            space += 1.5
        quirks = () if prose else choose_quirks(random, in_capitals=case is str.upper)
        return cls(font, language, case, cap_height, tracking, space, prose, writing.by_line, quirks, technical)

    def say(self, random: Random) -> str:
        """A word that the font can draw."""
        for _ in range(_ATTEMPTS):
            is_code = self.technical and self.language == "en" and random.random() < 0.5
            text = words.code(random) if is_code else words.token(random, self.language, self.case, prose=self.prose)
            if self.font.draws(text, self.cap_height):
                return text
        raise TrainingError(f"{self.font.path}: this font draws too few letters. Remove it from the folder.")

    @property
    def stacking(self) -> float:
        """How much more often than Latin letters this language stands in a column."""
        return 5 if self.language in UNSPACED else 0 if self.language in SHAPED else 1

    def glyphs(self, text: str) -> list[Glyph]:
        if self.language in SHAPED:
            return [shaped_word(self.font, text, self.cap_height)]
        if self.prose and self.tracking < 0 and "f" in text and self.font.draws("ﬁﬂ", self.cap_height):
            text = text.replace("fi", "ﬁ").replace("fl", "ﬂ")
        return [glyph(self.font, character, self.cap_height) for character in text]

    def lettering(self, text: str) -> list[Glyph]:
        shapes = self.glyphs(text)
        quirks = chain(self.quirks if text.isalpha() and len(shapes) > 2 else (), repeat(None))
        return [quirk(shape, self.cap_height) if quirk else shape for shape, quirk in zip(shapes, quirks, strict=False)]

    def width_of(self, text: str) -> float:
        shapes = self.glyphs(text)
        return sum(shape.advance for shape in shapes) + (self.tracking * len(shapes) + self.space) * self.cap_height


@dataclass(frozen=True)
class Block:
    mask: Pixels
    boxes: Floats  # (N, 4): left, top, right, bottom
    texts: tuple[str, ...]
    baselines: Floats  # (N,)


def set_lines(
    voice: Voice, lines: Sequence[Sequence[str]], *, leading: float = 1.6, align: float = 0, by_line: bool = False
) -> Block:
    """Set lines `leading` cap heights apart. `align` is 0 for left, 0.5 for centred and 1 for right.

    With `by_line`, a box holds a whole line.
    """
    by_line = by_line and voice.language not in UNSPACED
    cap = voice.cap_height
    placed: list[list[tuple[Glyph, int, int]]] = []
    baselines, texts = [], []
    for row, line in enumerate(lines):
        pen, baseline = -align * sum(map(voice.width_of, line)) if align else 0.0, round(row * leading * cap)
        for place, text in enumerate(line):
            if not (by_line and place):
                placed.append([])
                baselines.append(baseline)
                texts.append(" ".join(line) if by_line else text)
            for shape in voice.lettering(text):
                placed[-1].append((shape, round(pen) + shape.left, baseline + shape.top))
                pen += shape.advance + voice.tracking * cap
            pen += voice.space * cap
    boxes = np.array([_ink_box(word) for word in placed], float)
    # A box always spans baseline to cap height, so that "o" and "O" differ once straightened.
    boxes[:, 1] = np.minimum(boxes[:, 1], np.subtract(baselines, 0.9 * cap))
    boxes[:, 3] = np.maximum(boxes[:, 3], baselines)
    return _assemble(placed, boxes, texts, baselines, cap)


def set_stacked(random: Random, voice: Voice, text: str) -> Block:
    """Letters in a column, turned so that the column reads rightward like any other block."""
    pen, placed = 0, []
    gap = round(voice.cap_height * pick(random, [0.1, 0.15, 0.2, 0.3, 0.4, 0.55]))
    for character in text:
        mask = np.rot90(glyph(voice.font, character, voice.cap_height).mask)
        placed.append((Glyph(mask, 0, 0, 0), pen, -(len(mask) // 2)))
        pen += mask.shape[1] + gap
    return _assemble([placed], np.array([_ink_box(placed)], float), [text], [0], voice.cap_height)


def underline_some(random: Random, block: Block, cap_height: int) -> None:
    """As links are. The line runs on through the space after a word, and so joins it to the next."""
    thickness, share = pick(random, [1, 2, 3]), random.uniform(0.3, 1.3)
    for line in np.unique(block.baselines):
        if random.random() < share:
            boxes = block.boxes[block.baselines == line]
            first, last = np.sort(random.integers(len(boxes), size=2))
            top = int(line + pick(random, [0.08, 0.15]) * cap_height)
            block.mask[top : top + thickness, int(boxes[first, 0]) : int(boxes[last, 2])] = 255


def _ink_box(word: Sequence[tuple[Glyph, int, int]]) -> tuple[int, int, int, int]:
    extents = [(x, y, x + shape.mask.shape[1], y + shape.mask.shape[0]) for shape, x, y in word]
    lefts, tops, rights, bottoms = zip(*extents, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _assemble(
    placed: Sequence[Sequence[tuple[Glyph, int, int]]], boxes: Floats, texts: list[str], baselines: list[int], cap: int
) -> Block:
    border = cap // 2  # room for outlines and shadows
    left, top = int(boxes[:, 0].min()) - border, int(boxes[:, 1].min()) - border
    mask = np.zeros((int(boxes[:, 3].max()) + border - top, int(boxes[:, 2].max()) + border - left), np.uint8)
    for word in placed:
        for shape, x, y in word:
            under = mask[y - top : y - top + shape.mask.shape[0], x - left : x - left + shape.mask.shape[1]]
            np.maximum(under, shape.mask, out=under)
    margin = _BOX_MARGIN * cap
    shift = (-left - 0.7 * margin, -top - margin, -left + 0.7 * margin, -top + margin)
    return Block(mask, boxes + shift, tuple(map(spell, texts)), np.subtract(baselines, top))
