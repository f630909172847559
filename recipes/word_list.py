"""Writes the word list that the compact family reads with, from wordfreq's. Needs the `train` extra."""

import gzip
import math
from collections import Counter

from wordfreq import get_frequency_dict

from textspot.reading.compact.vocabulary import WORD_LIST
from textspot.synth.languages import LATIN_LANGUAGES, list_size, vocabulary

WORDS = 120_000

shares: Counter[str] = Counter()
for language, weight in LATIN_LANGUAGES.items():
    frequencies = get_frequency_dict(language, list_size(language))
    shares.update({word: frequencies[word] * weight / sum(LATIN_LANGUAGES.values()) for word in vocabulary(language)})
lines = sorted(f"{word} {round(-math.log(share))}" for word, share in shares.most_common(WORDS))
WORD_LIST.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
