"""Vowel and consonant harmony.

A *sound* is all that a suffix needs to know of what it follows, in two letters: the last vowel, and the kind of the
last letter. A *template* is a suffix with capitals for letters that vary: A is a or e; I is ı, i, u or ü; D is d or t;
C is c or ç. A letter in brackets appears only where it keeps two vowels, or two consonants, apart.
"""

from functools import lru_cache

VOWELS = "aeıioöuüâîû"
FRONTED = {"a": "e", "ı": "i", "o": "ö", "u": "ü"}
# Kinds of last letter. `l` and `r` are kinds of their own.
VOWEL, VOICELESS, VOICED = "V", "t", "d"
SOUNDS = [vowel + kind for vowel in "aeoö" for kind in (VOICED, VOICELESS, VOWEL)]
PLAIN = str.maketrans("âîû", "aiu")

_KINDS = dict.fromkeys(VOWELS, VOWEL) | dict.fromkeys("çfhkpsştxq", VOICELESS) | {"l": "l", "r": "r"}
_HARMONY = dict(zip(VOWELS, "aeaeoöoöaeo", strict=True))  # height makes no difference to what follows
_VARYING = {"A": dict(zip("aeoö", "aeae", strict=True)), "I": dict(zip("aeoö", "ıiuü", strict=True))}
_DIGITS = ["sıfır", "bir", "iki", "üç", "dört", "beş", "altı", "yedi", "sekiz", "dokuz"]
_TENS = ["yüz", "on", "yirmi", "otuz", "kırk", "elli", "altmış", "yetmiş", "seksen", "doksan"]


def sound_of(text: str, before: str = "eV") -> str:
    """The sound at the end of lowercase text. Text without a vowel keeps that of the sound before it."""
    kind = _KINDS.get(text[-1:], VOICED)
    for letter in reversed(text):
        if letter in _HARMONY:
            return _HARMONY[letter] + kind
    return before[0] + kind


def sound_of_name(name: str) -> str:
    """`sound_of`, reading out numbers, and spelling out abbreviations that have no vowel."""
    if name[-1] in "0123456789":
        if name.endswith("000"):
            return sound_of("bin")
        is_round = name[-1] == "0" and name[-2:-1] in tuple("0123456789")
        return sound_of(_TENS[int(name[-2])] if is_round else _DIGITS[int(name[-1])])
    return sound_of(name) if count_syllables(name) else "eV"


def count_syllables(text: str) -> int:
    return sum(map(_HARMONY.__contains__, text))


@lru_cache(maxsize=1 << 14)
def realize(template: str, sound: str) -> str:
    """The allomorph that follows a sound."""
    if template.startswith("("):
        is_needed = (template[1] in "AI") != (sound[1] == VOWEL)
        template = template[1] * is_needed + template[3:]
    text = ""
    for letter in template:
        if letter in _VARYING:
            letter = _VARYING[letter][sound[0]]
        elif letter in "DC":
            letter = {"D": "dt", "C": "cç"}[letter][sound[1] == VOICELESS]
        text += letter
        sound = sound_of(letter, sound)
    return text
