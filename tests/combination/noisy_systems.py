"""Made-up systems: each spoils the same made-up sentences in its own way."""

import random

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def truth(seed, n):
    """Half of the words are common, and the others are new to each seed."""
    rng = random.Random(seed)

    def word():
        return rng.choice(_SYLLABLES[:20]) if rng.random() < 0.5 else "".join(rng.choices(_SYLLABLES, k=3))

    return [" ".join(word() for _ in range(rng.randint(6, 12))).capitalize() + "." for _ in range(n)]


def spoil(lines, seed, rate):
    """Replace, drop, insert and swap words."""
    rng = random.Random(f"spoil {seed}")
    spoilt = []
    for line in lines:
        words = []
        for word in line.lower().rstrip(".").split():
            junk = "".join(rng.choices(_SYLLABLES, k=2))
            if rng.random() >= rate:
                words.append(word)
            elif rng.random() < 0.2:
                words.insert(-1, word)
            else:
                words += rng.choice([[junk], [junk], [], [word, junk]])
        spoilt.append(" ".join(words).capitalize() + ".")
    return spoilt


def systems(lines, rates):
    return {f"s{number}": spoil(lines, number, rate) for number, rate in enumerate(rates)}
