"""Seeded text with the word frequencies and lengths of a tracker's titles and descriptions."""

import random
from itertools import accumulate

STOP_WORDS = ["the", "a", "to", "is", "in", "of", "when", "and", "it", "not", "on", "for", "with"]
SYLLABLES = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]
ENDINGS = ["", "", "", "s", "ed", "ing", "er"]
VOCABULARY_SIZE = 50_000

# Planted words, and the share of items that hold each.
COMMON_WORD, RARE_WORD, ABSENT_WORD = "timeout", "segfault", "xylophone"
COMMON_PAIR, RARE_PAIR, ABSENT_PAIR = "障害", "遅延", "麒麟"
PLANTED = {COMMON_WORD: 0.10, RARE_WORD: 0.0005}
JAPANESE_SHARE = 0.05
PLANTED_IN_JAPANESE = {COMMON_PAIR: 0.2, RARE_PAIR: 0.005}


class Writer:
    def __init__(self, rng: random.Random, median_words: int = 30) -> None:
        self.rng = rng
        self.median_words = median_words
        self.words = STOP_WORDS + [
            "".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))) + rng.choice(ENDINGS)
            for _ in range(VOCABULARY_SIZE)
        ]
        self.zipf = list(accumulate(1 / (rank + 2) for rank in range(len(self.words))))
        self.characters = [chr(code) for code in [*range(0x3041, 0x3094), *range(0x4E00, 0x5600)]]

    def title_and_description(self) -> tuple[str, str]:
        rng = self.rng
        japanese = rng.random() < JAPANESE_SHARE
        pool, space = (self.characters, "") if japanese else (self.words, " ")
        cut = rng.randint(4, 11) * (2 if japanese else 1)
        length = cut + int(self.median_words * min(50, rng.lognormvariate(0, 0.8)))
        words = rng.choices(
            pool, cum_weights=self.zipf[: len(pool)] if japanese else self.zipf, k=length
        )
        for word, share in (PLANTED_IN_JAPANESE if japanese else PLANTED).items():
            if rng.random() < share:
                words[rng.randrange(length)] = word
        return space.join(words[:cut]).capitalize(), space.join(words[cut:])
