"""What a caller knows about the words in advance: their characters, their pattern, or a list of them."""

import logging
import math
import time
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable

import regex

from textspot.core.alphabet import Alphabet, spell
from textspot.core.errors import OptionError

logger = logging.getLogger(__name__)

LONGEST_PATTERN = 500
_MOST_REPEATS = 100_000  # counted repeats are unrolled when a pattern is compiled


class Constraint:
    """A word must meet all that is given. Raises OptionError."""

    def __init__(
        self,
        alphabet: Alphabet,
        allow: str | None,
        pattern: str | None,
        lexicon: Iterable[str] | None,
        earlier: "Constraint | None" = None,
    ) -> None:
        """What is not given is taken from `earlier`."""
        self._allow: str | None = earlier._allow if earlier and allow is None else allow
        allow, lexicon = self._allow, earlier._entries if earlier and lexicon is None else lexicon
        self.characters = frozenset(alphabet.characters if allow is None else _allowed(alphabet, allow)) - {" "}
        self._pattern: regex.Pattern[str] | None = (
            (earlier and earlier._pattern) if pattern is None else _compiled(pattern)
        )
        self._entries: list[str] | None = None if lexicon is None else _entries(lexicon, self.characters)

    def admits(self, text: str, deadline: float, *, whole: bool) -> bool:
        """Whether `text` is such a word or, unless `whole`, the start of one. `deadline` is a monotonic time."""
        if self._entries is not None:
            nearest = self._entries[min(bisect_left(self._entries, text), len(self._entries) - 1)]
            if not (nearest == text if whole else nearest.startswith(text)):
                return False
        if self._pattern is not None:
            try:
                if not self._pattern.fullmatch(text, partial=not whole, timeout=max(deadline - time.monotonic(), 0)):
                    return False
            except TimeoutError as error:
                raise OptionError("the pattern takes too long to match. Write it without nested repeats.") from error
        return self.characters.issuperset(text)


def _allowed(alphabet: Alphabet, allow: str) -> str:
    characters = "".join(spell(allow).split())
    if not characters:
        raise OptionError("allow has no characters. List them, such as 0123456789.")
    if unknown := "".join(sorted(set(characters) - set(alphabet.characters))):
        raise OptionError(f"allow has characters that this model cannot read: {unknown[:40]!r}.")
    return characters


def _compiled(pattern: str) -> "regex.Pattern[str]":
    if not 0 < len(pattern) <= LONGEST_PATTERN:
        raise OptionError(f"a pattern must have 1 to {LONGEST_PATTERN} characters.")
    counts = [(group, max(int(count), 1)) for group, count in regex.findall(r"([)}?+*]?)\s*\{\s*([0-9]+)", pattern)]
    innermost = max((count for group, count in counts if not group), default=1)
    if innermost * math.prod(count for group, count in counts if group) > _MOST_REPEATS:
        raise OptionError(f"the pattern's nested repeat counts multiply to over {_MOST_REPEATS:,}.")
    if regex.search(r"( |\\s)(?![?*]|\{0)", regex.sub(r"\[.*?\]|\([^()]*\)[?*]", "x", pattern)):
        raise OptionError("the pattern needs a space, but it is matched against one word at a time. Use | for each.")
    try:
        return regex.compile(unicodedata.normalize("NFC", pattern), cache_pattern=False)
    except (regex.error, RecursionError, ValueError) as error:
        raise OptionError(f"the pattern is not a regular expression: {error}.") from error


def _entries(lexicon: Iterable[str], characters: frozenset[str]) -> list[str]:
    if isinstance(lexicon, str):
        raise OptionError("lexicon must be a list of words, not one string.")
    words = {word for entry in lexicon for word in spell(entry).split()}
    usable = sorted(word for word in words if characters.issuperset(word))
    if not usable:
        raise OptionError("the lexicon has no word that can be read with these characters.")
    if unusable := words.difference(usable):
        logger.warning(
            "%d words of the lexicon have characters that cannot be read, such as %r", len(unusable), min(unusable)
        )
    return usable
