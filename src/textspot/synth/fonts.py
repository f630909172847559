"""Fonts, and their glyphs drawn once and kept: drawing each anew would take longer than learning from it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
from fontTools import agl
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from textspot.core.arrays import Pixels, Random
from textspot.core.errors import TrainingError
from textspot.synth.chance import pick

_SUFFIXES = (".ttf", ".otf", ".ttc")  # of a collection, the first font is used
_PROBE_SIZE = 64
_RARER_STYLES = ("italic", "oblique", "thin", "light", "hairline")  # most files, but few signs

# Arial, Times, Courier, Calibri, Cambria and Verdana, as their open stand-ins are named.
_EVERYDAY_FAMILIES = ("Liberation", "Nimbus", "Free", "DejaVu", "Carlito", "Caladea", "Roboto", "Open Sans")


@dataclass(frozen=True, slots=True)
class Glyph:
    mask: Pixels
    left: int  # from the pen
    top: int  # from the baseline; negative above it
    advance: float


class Font:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            family, style = self.face(_PROBE_SIZE).getname()
        except OSError as error:
            raise TrainingError(f"{path}: not a readable font ({error}). Remove it from the folder.") from error
        self.family = family or path.stem
        self.is_plain = not any(word in f"{family} {style}".lower() for word in _RARER_STYLES)

    def face(self, size: float) -> ImageFont.FreeTypeFont:
        return _face(self.path, size)

    @cached_property
    def characters(self) -> frozenset[str]:
        """The characters that this font draws as themselves."""
        with TTFont(self.path, lazy=True, fontNumber=0) as tables:
            names = tables.getBestCmap() or {}
        # A symbol font maps letters to glyphs that are named for something else.
        if any(agl.toUnicode(names.get(ord(letter), letter)).lower() not in (letter, "") for letter in "abn"):
            return frozenset()
        characters = frozenset(map(chr, names))
        return frozenset(c for c in characters if not c.islower()) if self._has_only_capitals else characters

    @property
    def _has_only_capitals(self) -> bool:
        (_, x_top, _, _), (_, h_top, _, _) = (self.face(_PROBE_SIZE).getbbox(c, anchor="ls") for c in "xh")
        return x_top <= 0.93 * h_top  # a real "h" rises well above "x"

    @cached_property
    def em_per_cap(self) -> float:
        cap_height = -self.face(_PROBE_SIZE).getbbox("H", anchor="ls")[1]
        return _PROBE_SIZE / max(cap_height, _PROBE_SIZE / 4)

    def draws(self, text: str, cap_height: int) -> bool:
        """Whether every character has a glyph with ink: some fonts list characters that they leave blank."""
        return self.characters.issuperset(text) and all(c == " " or glyph(self, c, cap_height).mask.size for c in text)


@lru_cache(maxsize=4096)
def _face(path: Path, size: float, layout: ImageFont.Layout = ImageFont.Layout.BASIC) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=layout)


@lru_cache(maxsize=600_000)
def glyph(font: Font, character: str, cap_height: int) -> Glyph:
    return _drawn(font.face(round(cap_height * font.em_per_cap)), character)


@lru_cache(maxsize=4096)
def shaped_word(font: Font, word: str, cap_height: int) -> Glyph:
    """A word whose letters join, as one glyph."""
    return _drawn(_face(font.path, round(cap_height * font.em_per_cap), ImageFont.Layout.RAQM), word)


def _drawn(face: ImageFont.FreeTypeFont, text: str) -> Glyph:
    left, top, right, bottom = map(int, face.getbbox(text, anchor="ls"))
    picture = Image.new("L", (max(right - left, 0), max(bottom - top, 0)))
    ImageDraw.Draw(picture).text((-left, -top), text, 255, face, anchor="ls")
    ink = picture.getbbox() or (0, 0, 0, 0)
    return Glyph(np.array(picture.crop(ink)), left + ink[0], top + ink[1], face.getlength(text))


class Fonts:
    """The fonts that come through pip, and those in any folders given. Fonts are chosen family first."""

    def __init__(self, folders: Sequence[Path] = (), *, packaged: bool = True) -> None:
        families: dict[str, list[Font]] = defaultdict(list)
        for path in [
            *(_packaged_fonts() if packaged else ()),
            *(path for folder in folders for path in _fonts_in(folder)),
        ]:
            font = Font(path)
            families[font.family].append(font)
        if not families:
            raise TrainingError("No fonts found. Give a folder of .ttf or .otf files.")
        self.families = dict(sorted(families.items()))
        self._choices = [fonts + 3 * [f for f in fonts if f.is_plain] for fonts in self.families.values()]
        self._everyday = [fonts for fonts in self._choices if fonts[0].family.startswith(_EVERYDAY_FAMILIES)]
        self._covering = {"": self._choices}

    def choose(self, random: Random, *, everyday: bool = False, covering: str = "") -> Font:
        """With `everyday`, from the few families that most documents are set in, if any of them is at hand."""
        return pick(random, pick(random, self._everyday if everyday and self._everyday else self.covering(covering)))

    def covering(self, text: str) -> list[list[Font]]:
        """By family, the fonts that have these characters."""
        if text not in self._covering:
            able = ([font for font in fonts if font.characters.issuperset(text)] for fonts in self._choices)
            self._covering[text] = list(filter(None, able))
        return self._covering[text]


def _packaged_fonts() -> list[Path]:
    points = [*entry_points(group="fonts_ttf"), *entry_points(group="fonts_otf")]
    return sorted({Path(file) for point in points for file in point.load().values()})


def _fonts_in(folder: Path) -> list[Path]:
    paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in _SUFFIXES and not p.name.startswith("."))
    if not paths:
        raise TrainingError(f"{folder}: no .ttf or .otf files there. Give a folder of fonts.")
    return paths
