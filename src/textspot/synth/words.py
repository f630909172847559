"""What drawn text says: words of many languages, and the numbers, prices and codes that stand beside them."""

import string
from collections.abc import Callable
from functools import cache
from itertools import chain, islice

from wordfreq import get_frequency_list

from textspot.core.alphabet import LATIN, LOOKALIKES, Alphabet
from textspot.core.arrays import Random
from textspot.synth.chance import pick, pick_weighted

# English leads because it is on signs everywhere; Vietnamese follows because it has the most letters to learn.
_OTHER_LANGUAGES = "it pt nl pl cs sk sl sh hu ro tr sv da nb fi is lt lv ca id ms fil".split()
LANGUAGES = {"en": 66.0, "vi": 9.0, "fr": 2.5, "de": 2.5, "es": 2.5} | dict.fromkeys(_OTHER_LANGUAGES, 0.9)
CASES: dict[Callable[[str], str], float] = {str.upper: 4.5, str.capitalize: 3.0, str.lower: 2.5}
PROSE_CASES: dict[Callable[[str], str], float] = {str.lower: 6.0, str.capitalize: 2.0, str.upper: 2.0}

_VOCABULARY_SIZE = {"en": 90_000, "vi": 6_000}
_SIGNS = [c for c in LATIN if not c.isalnum() and c != " "] + list("²³½¼¾ºªµ") + list(LOOKALIKES)
_ACCENTED = [c for c in LATIN if c.isalpha() and not c.isascii() and c not in _SIGNS]
# In a pattern, 9 is a digit, 1 a digit that is not zero, A a capital, a a small letter, W a word and C a currency sign.
_NUMBERS = """9 9 9 9 19 19 19 19 199 199 199 1999 1999 9999 99999 199999 9.9 9.99 19.99 19,99 1,999 19,999.99 1.999
C1 C19 C1.99 C19.99 C199 C1,999 19C 1,99C 19% 9.9% -19% 19/99 99/99/99 99/99/1999 99.99.1999 1999-99-99
9:99 19:99 99:99:99 999-9999 999-999-9999 (999) (99) +19 99-99 9-9 #19 #99-99 1. 19. 1) (1) [19] 19°
19°A 9/9 9999999999 A9 A99 AA99 19A AA-999 A9A9AA AAA9999 99-AAA 9a 19aa 199aa A.A. A.A.A. A&A A/A (a)
a) A. 9.9.9 9×9""".split()
_JOINED = "W-W W-W W's W's W's W/W W&W W.com www.W.com W@W.com W_W W.W W() #W @W W=W https://W.org/W /W/W W.W.W".split()
_PUNCTUATED = [*"W. W. W. W, W, W, W: W: W! W? W; (W) (W W) W). [W] W... W* -W W- <W> {W} W® W™".split(), '"W"', '"W']
_PUNCTUATED += ['W"', "“W”", "'W'", "‘W’", "«W»", "¿W", "¡W", "W…", "W’s", "„W“"]


@cache
def _vocabulary(language: str) -> list[str]:
    """The commonest words first."""
    alphabet = Alphabet()
    words = chain.from_iterable(get_frequency_list(language, "best" if language == "en" else "small"))
    usable = (word for word in words if word.replace("'", "").isalpha() and alphabet.covers(word + word.upper()))
    return list(islice(usable, _VOCABULARY_SIZE.get(language, 20_000)))


def _word(random: Random, language: str, commonness: float) -> str:
    vocabulary = _vocabulary(language)
    return vocabulary[int(len(vocabulary) * random.random() ** commonness)]


def _fill(random: Random, pattern: str, word: Callable[[], str], *, literal: bool) -> str:
    choices = {"9": string.digits, "1": "123456789", "A": string.ascii_uppercase, "a": string.ascii_lowercase}
    choices = {} if literal else choices | {"C": "$$$$$€€€££¥₫₹₩₺₽¢"}
    return "".join(word() if c == "W" else pick(random, choices[c]) if c in choices else c for c in pattern)


def _scramble(random: Random, characters: str) -> str:
    return "".join(pick(random, characters) for _ in range(int(random.integers(1, 10))))


def token(random: Random, language: str, case: Callable[[str], str], *, prose: bool = False) -> str:
    """One run of characters without a space. Prose has more short, common words than signs do."""

    def word() -> str:
        return case(_word(random, language, 7.0 if prose else 3.5))

    kind = pick_weighted(
        random,
        {"word": 63, "number": 14, "punctuated": 8, "joined": 3, "letters": 5, "code": 2, "rare": 3.5, "sign": 1.5},
    )
    match kind:
        case "number":
            return _fill(random, pick(random, _NUMBERS), word, literal=False)
        case "punctuated" | "joined":
            return _fill(random, pick(random, _PUNCTUATED if kind == "punctuated" else _JOINED), word, literal=True)
        case "letters":  # keeps the reader from trusting spelling over what it sees
            return case(_scramble(random, string.ascii_lowercase))
        case "code":
            return _scramble(random, pick(random, [string.ascii_uppercase, string.ascii_letters]) + 2 * string.digits)
        case "rare":  # every character of the alphabet is seen, whatever the word lists hold
            host, rare = word(), pick(random, _ACCENTED if random.random() < 0.7 else _SIGNS)
            cut = int(random.integers(len(host) + 1))
            return host[:cut] + rare + host[cut:]
        case "sign":
            return pick(random, "&&&&--+/@#%=•|" if random.random() < 0.7 else _SIGNS)
    return word()
