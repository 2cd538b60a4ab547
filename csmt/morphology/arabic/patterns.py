"""Stems as a root set in a pattern: مكتوب is كتب in مفعول."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from csmt.morphology.arabic.analysis import IMPERFECT, NOUN, PERFECT
from csmt.morphology.arabic.grammar import weights

# In the grammarians' notation, where ف, ع and ل stand for radicals. Alifs are folded, and the weights are priors.
_NOUNS = (
    "فعل:20 فاعل:8 فعال:9 فعيل:7 فعول:4 مفعل:8 افعل:3 افعال:6 مفعول:3 تفعيل:4 افتعال:3 مفاعل:4 مفتعل:2 متفعل:1 "
    "تفعل:1 تفاعل:1 انفعال:0.5 استفعال:1 مستفعل:1 منفعل:0.4 متفاعل:0.4 مفعال:0.4 فواعل:0.7 فعائل:0.7 مفاعيل:0.3 "
    "تفاعيل:0.1 فواعيل:0.1 فعلان:0.7 فعلاء:0.4 افعلاء:0.1 فاعول:0.2 فعلى:0.2 فعلل:1 فعالل:0.3 مفعلل:0.2 "
    "فع:3 فاع:1.5 فيع:1 فوع:1 فعى:0.3 مفع:0.7 مفاع:0.6 مفيع:0.4 مفعى:0.2 فائع:0.6 فعاء:0.6 افعاء:0.5 افاع:0.4 "
    "افعى:0.1 مفتع:0.3 مفتاع:0.1 مستفع:0.2 مستفيع:0.1 استفاع:0.2 افتعاء:0.1 استفعاء:0.1"
)
_PERFECTS = (
    "فعل:45 افعل:12 فاعل:5 تفعل:8 تفاعل:2 افتعل:8 انفعل:2 استفعل:3 فعلل:0.5 تفعلل:0.2 فع:3 فاع:3 فعى:2 فعا:0.3 "
    "افع:1 افاع:1 افعى:0.7 تفعى:0.4 فاعى:0.2 افتع:0.6 افتاع:0.4 افتعى:0.4 انفع:0.2 استفع:0.4 استفاع:0.3 استفعى:0.1"
)
_IMPERFECTS = (
    "فعل:52 فاعل:6 تفعل:8 تفاعل:2 فتعل:8 نفعل:1.5 ستفعل:3 فعلل:0.5 تفعلل:0.2 فع:6 فوع:2 فيع:2.5 فاع:1 فعى:1 "
    "تفعى:0.4 فتع:0.6 فتاع:0.4 نفع:0.1 ستفع:0.4 ستفيع:0.4"
)
_PATTERNS = {NOUN: weights(_NOUNS), PERFECT: weights(_PERFECTS), IMPERFECT: weights(_IMPERFECTS)}
# Loanwords and names have no pattern: all their letters are the root.
_BORROWED_SHARES = {NOUN: 0.1, PERFECT: 1e-4, IMPERFECT: 1e-4}
_NISBA_SHARE = 0.2
_RADICAL = "([^اىة])"
_RADICALS = weights(
    "ء:2 ؤ:0.2 ئ:0.5 ب:5 ت:1.5 ث:1 ج:3.5 ح:4.5 خ:2.5 د:5 ذ:1 ر:9 ز:2 س:4 ش:3 ص:2.5 ض:1.5 ط:3 ظ:0.6 ع:5.5 غ:1.7 "
    "ف:4.5 ق:5 ك:3 ل:6 م:5.5 ن:4.5 ه:2.7 و:4 ي:3"
)
_BORROWED_LETTERS = weights(
    "ا:14 ي:14 و:10 ن:7 ر:7 ل:5 س:5 ت:4.5 ك:4.5 م:4 ب:4 د:3.5 ف:2.5 ج:1.7 ز:1.5 ش:1.3 غ:1.3 ه:1.3 ط:0.6 ق:0.6"
)
_BORROWED_LENGTHS = (0, 0, 0.005, 0.06, 0.15, 0.2, 0.2, 0.15, 0.1, 0.06, 0.04, 0.02)
_RARE_LETTER = 0.004


class Derivation(NamedTuple):
    root: str
    pattern_probability: float
    root_probability: float  # of its letters, for a root that has not been seen


@cache
def _matchers() -> dict[tuple[str, int], list[tuple[re.Pattern[str], float]]]:
    matchers = defaultdict(list)
    for kind, patterns in _PATTERNS.items():
        for pattern, weight in patterns.items():
            matchers[kind, len(pattern)].append((re.compile(re.sub("[فعل]", _RADICAL, pattern)), weight))
    return dict(matchers)


def derivations(kind: str, stem: str, weight: float = 1.0) -> list[Derivation]:
    """The patterns that fit a stem whose alifs are folded. A noun may also end in the adjectival ي."""
    found = [Derivation(stem, weight * _BORROWED_SHARES[kind], borrowing_probability(stem))]
    # An initial alif may be a hamza, which is a radical like any other.
    for spelling in (stem, "ء" + stem[1:]) if stem[0] == "ا" else (stem,):
        for matcher, share in _matchers().get((kind, len(stem)), ()):
            if match := matcher.match(spelling):
                root = "".join(match.groups())
                found.append(Derivation("√" + root, weight * share, _spell(root, _RADICALS)))
    if kind == NOUN and weight == 1 and len(stem) > 3 and stem[-1] == "ي":
        found += derivations(kind, stem[:-1], _NISBA_SHARE)
    return found


def borrowing_probability(stem: str) -> float:
    """That of its letters, among names and loanwords."""
    return _BORROWED_LENGTHS[min(len(stem), len(_BORROWED_LENGTHS) - 1)] * _spell(stem, _BORROWED_LETTERS)


def _spell(letters: str, probabilities: dict[str, float]) -> float:
    probability = 1.0
    for letter in letters:
        probability *= probabilities.get(letter, _RARE_LETTER)
    return probability
