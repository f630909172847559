"""What drawn text is written in: its fonts and languages, and whether it is labelled by word or by line."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from textspot.core.alphabet import spell
from textspot.core.arrays import Random
from textspot.core.errors import TrainingError
from textspot.synth.chance import pick_weighted
from textspot.synth.fonts import Font, Fonts
from textspot.synth.languages import LATIN_LANGUAGES, LATIN_MIX, UNSPACED, check_language, letters
from textspot.synth.words import FULL_WIDTH_MARKS

_TELLING_LETTERS = 25  # a font that has this many of a language's commonest can write it


@dataclass(frozen=True)
class Writing:
    """Raises TrainingError for a language that cannot be drawn, or that none of the fonts can write."""

    fonts: Fonts = field(default_factory=Fonts)
    languages: Mapping[str, float] = field(default_factory=lambda: {LATIN_MIX: 1.0})  # and how often each is used
    by_line: bool = False

    def __post_init__(self) -> None:
        for language in self.languages:
            check_language(language)
            if language != LATIN_MIX and not self.fonts.covering(sample := _sample(language)):
                raise TrainingError(f"No font has the letters of {language!r}, such as {sample[:8]}. Add --fonts DIR.")

    def choose(self, random: Random, *, everyday: bool) -> tuple[str, Font]:
        """A language and a font. For one that only the Latin mix brings, the font may yet lack its accents."""
        if (language := pick_weighted(random, self.languages)) == LATIN_MIX:
            language = pick_weighted(random, LATIN_LANGUAGES)
        if language not in self.languages:
            return language, self.fonts.choose(random, everyday=everyday)
        return language, self.fonts.choose(random, covering=_sample(language))

    @property
    def characters(self) -> set[str]:
        """What its languages need, beyond the Latin alphabet's digits and signs."""
        own = "".join(letters(language) for language in self.languages if language != LATIN_MIX)
        marks = FULL_WIDTH_MARKS if any(language in UNSPACED for language in self.languages) else ""
        return set(spell(own + own.upper() + marks))

    @property
    def commonest_letters(self) -> str:
        """Every word list also has stray letters from other languages."""
        return "".join(_sample(language) for language in self.languages if language != LATIN_MIX)


def _sample(language: str) -> str:
    commonest = letters(language)[:_TELLING_LETTERS]
    accented = [letter for letter in letters(language) if not letter.isascii()][:_TELLING_LETTERS]
    return commonest + "".join(accented) if language == "vi" else commonest
