"""What is known of words in advance settles each reading. This decoder knows nothing, and so changes nothing."""

from textspot.core.arrays import Floats

IN_A_WORD = r"[^\s•]"  # a bullet parts words, as a space does
_COMMON = 3.0  # the lead of a text that is surely a word


class WordDecoder:
    def lead_of(self, text: str) -> float:
        """How much likelier its words are than as many letters in any order, as a log chance."""
        return 0

    def is_common(self, text: str) -> bool:
        return self.lead_of(text) > _COMMON

    def likeliest(self, text: str, log_chance: float, chances: Floats) -> tuple[str, float] | None:
        """From one word's greedy reading and its steps, (T, V): the reading to give, if any, and its log chance."""
        return text, log_chance
