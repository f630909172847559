"""What drawn text says: words of many languages, and the numbers, prices and codes that stand beside them."""

import string
from collections.abc import Callable

from textspot.core.alphabet import LATIN, LOOKALIKES
from textspot.core.arrays import Random
from textspot.synth.chance import pick, pick_weighted
from textspot.synth.languages import LATIN_LANGUAGES, SHAPED, UNSPACED, letters, vocabulary

CASES: dict[Callable[[str], str], float] = {str.upper: 4.5, str.capitalize: 3.0, str.lower: 2.5}
PROSE_CASES: dict[Callable[[str], str], float] = {str.lower: 6.0, str.capitalize: 2.0, str.upper: 2.0}

FULL_WIDTH_MARKS = "，。、：！？（）"
_SIGNS = [c for c in LATIN if not c.isalnum() and c != " "] + list("²³½¼¾ºªµ") + list(LOOKALIKES)
_ACCENTED = [c for c in LATIN if c.isalpha() and not c.isascii() and c not in _SIGNS]
# In a pattern, 9 is a digit, 1 a digit that is not zero, A a capital, a a small letter, W a word and C a currency sign.
_NUMBERS = """9 9 9 9 19 19 19 19 199 199 199 1999 1999 9999 99999 199999 9.9 9.99 19.99 19,99 1,999 19,999.99 1.999
C1 C19 C1.99 C19.99 C199 C1,999 19C 1,99C 19% 9.9% -19% 19/99 99/99/99 99/99/1999 99.99.1999 1999-99-99
9:99 19:99 99:99:99 999-9999 999-999-9999 (999) (99) +19 99-99 9-9 #19 #99-99 1. 19. 1) (1) [19] 19°
19°A 9/9 9999999999 A9 A99 AA99 19A AA-999 A9A9AA AAA9999 99-AAA 9a 19aa 199aa A.A. A.A.A. A&A A/A (a)
a) A. 9.9.9 9×9""".split()
_JOINED = "W-W W-W W's W's W's W/W W&W W.com www.W.com W@W.com W_W W.W W() #W @W W=W https://W.org/W /W/W W.W.W".split()
_JOINED += "W-W-W W:W W,W WW WWW W'll W't".split()
_CODE_JOINTS = ["", "", *"_ _ _ _ _ _ _ _ . . . . - - - / / :: = ( [ : @ -> | ,".split()]
_CODE_FRAMES = [
    *"WWWWWWWWWWWW",
    *"""W() W() W(), W, W; W: W); (W) [W] <W> {W} W]) 'W' 'W', "W" --W -W /W ./W ~/W $W
*W &W _W __W__ .W #W W[] W=""".split(),
]
_PUNCTUATED = [*"W. W. W. W, W, W, W: W: W! W? W; (W) (W W) W). [W] W... W* -W W- <W> {W} W® W™".split(), '"W"', '"W']
_PUNCTUATED += ['W"', "“W”", "'W'", "‘W’", "«W»", "¿W", "¡W", "W…", "W’s", "„W“"]


def _word(random: Random, language: str, commonness: float) -> str:
    words = vocabulary(language)
    return words[int(len(words) * random.random() ** commonness)]


def _unspaced_line(random: Random, language: str) -> str:
    def piece() -> str:
        match pick_weighted(random, {"word": 84, "letter": 4, "number": 5, "latin": 3, "mark": 4}):
            case "letter":
                return pick(random, letters(language))
            case "number":
                return _fill(random, pick(random, ["9", "19", "199", "19%", "9.9", "1999"]), str, literal=False)
            case "latin":
                return pick_weighted(random, CASES)(_word(random, "en", 5.0))
            case "mark":
                return pick(random, FULL_WIDTH_MARKS)
        return _word(random, language, 3.0)

    return _word(random, language, 3.0) + "".join(piece() for _ in range(pick(random, [0, 1, 1, 2, 2, 3, 4, 6])))


def _fill(random: Random, pattern: str, word: Callable[[], str], *, literal: bool) -> str:
    choices = {"9": string.digits, "1": "123456789", "A": string.ascii_uppercase, "a": string.ascii_lowercase}
    choices = {} if literal else choices | {"C": "$$$$$€€€££¥₫₹₩₺₽¢"}
    return "".join(word() if c == "W" else pick(random, choices[c]) if c in choices else c for c in pattern)


def _scramble(random: Random, characters: str) -> str:
    return "".join(pick(random, characters) for _ in range(int(random.integers(1, 10))))


def code(random: Random) -> str:
    """A name, path or call, as in a program or its manual."""
    case, joint = pick_weighted(random, {str.lower: 6, str.upper: 3, str.capitalize: 1}), pick(random, _CODE_JOINTS)
    text = ""
    for place in range(pick(random, [1, 2, 2, 2, 3, 3, 4])):
        joint = joint if random.random() < 0.7 else pick(random, _CODE_JOINTS)
        piece = case(_word(random, "en", 3.5)[: pick(random, [3, 4, 6, 12, 12])])
        piece = piece if random.random() < 0.85 else piece * (random.random() < 0.5) + str(random.integers(40))
        text += (joint + piece if joint else piece.capitalize()) if place else piece
    return pick(random, _CODE_FRAMES).replace("W", text)


def token(random: Random, language: str, case: Callable[[str], str], *, prose: bool = False) -> str:
    """One run of characters without a space. Prose has more short, common words than signs do."""

    def word() -> str:
        return case(_word(random, language, 7.0 if prose else 3.5))

    kind = pick_weighted(
        random,
        {"word": 64, "number": 13, "punctuated": 8, "joined": 4, "letters": 4, "code": 2, "rare": 3.5, "sign": 1.5},
    )
    is_latin = language in LATIN_LANGUAGES
    match kind:
        case "number":
            return _fill(random, pick(random, _NUMBERS), word, literal=False)
        case _ if language in UNSPACED:
            return _unspaced_line(random, language)
        case "letters" | "rare" if language in SHAPED:  # their letters cannot stand in any order
            return word()
        case "word" if random.random() < 0.06:  # names of shops and makes are words run together, or parts of them
            first, second = (_word(random, language, 3.5) for _ in range(2))
            name = first[: int(random.integers(2, 7))] + second[-int(random.integers(2, 7)) :]
            return case(name) if is_latin and language != "vi" else word()
        case "punctuated" | "joined":
            return _fill(random, pick(random, _PUNCTUATED if kind == "punctuated" else _JOINED), word, literal=True)
        case "letters":  # keeps the reader from trusting spelling over what it sees
            return case(_scramble(random, string.ascii_lowercase if is_latin else letters(language)))
        case "code":
            return _scramble(random, pick(random, [string.ascii_uppercase, string.ascii_letters]) + 2 * string.digits)
        case "rare":  # every character of the alphabet is seen, whatever the word lists hold
            own = _ACCENTED if is_latin else case(letters(language))
            host, rare = word(), pick(random, own if random.random() < 0.7 else _SIGNS)
            cut = int(random.integers(len(host) + 1))
            return host[:cut] + rare + host[cut:]
        case "sign":
            return pick(random, "&&&&--+/@#%=•|" if random.random() < 0.7 else _SIGNS)
    return word()
