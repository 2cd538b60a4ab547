"""Every way in which a word can be read as affixes around a stem, with no lexicon of stems.

Each choice has a rough weight. It is only the prior of `StemModel`, which learns the rest from the corpus.
"""

import re
from collections import defaultdict
from functools import cache
from itertools import product

from csmt.morphology.arabic.analysis import ARTICLE, IMPERFECT, NOUN, PERFECT, Analysis, Prefix, Suffix
from csmt.morphology.arabic.function_words import function_words

MAX_WORD_LENGTH = 20
_MIN_STEM_LENGTH = 2
_MAX_PREFIX_LENGTH, _MAX_SUFFIX_LENGTH = 4, 6

is_arabic_word = re.compile(rf"[\u0621-\u064aپچڤگ]{{1,{MAX_WORD_LENGTH}}}").fullmatch


def weights(text: str) -> dict[str, float]:
    """Probabilities from `choice:weight` pairs."""
    pairs = [pair.split(":") for pair in text.split()]
    total = sum(float(weight) for _, weight in pairs)
    return {choice: float(weight) / total for choice, weight in pairs}


_KINDS = {NOUN: 0.65, PERFECT: 0.15, IMPERFECT: 0.2}
_CONJUNCTIONS = weights(":90 و:9 ف:1")
_PARTICLES = {
    NOUN: weights(":84 ب:8 ل:7 ك:1"),
    PERFECT: weights(":99 ل:0.5 أ:0.3 ا:0.2"),
    IMPERFECT: weights(":85 س:9 ل:4 أ:1 ا:1"),
}
_ARTICLE_SHARE = 0.4
_PERSONS = weights("ي:40 ت:33 أ:10 ا:7 ن:10")
# The endings that can close a word, and those that can precede a pronoun.
_ENDINGS = {
    NOUN: (weights(":55 ة:26 ات:7 ا:6 ين:3 ون:1 ان:1 تين:0.5 تان:0.3"), weights(":66 ت:26 ات:7 ي:0.5 تي:0.3 ا:0.2")),
    PERFECT: (weights(":45 ت:36 وا:7 نا:7 ا:2 تم:1 ن:0.7 تا:0.5 تما:0.3"), weights(":50 ت:38 نا:6 و:5 تمو:0.5 ا:0.5")),
    IMPERFECT: (weights(":80 ون:7 وا:4 ين:3 ي:2 ان:2 ا:1 ن:1"), weights(":88 ون:5 و:3 ين:2 ي:2 ان:0.5")),
}
_SHARED_PRONOUNS = "ه:5 ها:4 هم:1.5 ك:2.5 نا:1.5 كم:0.4 هما:0.3 هن:0.1 كما:0.1 كن:0.02"
_PRONOUNS = {kind: weights(f":80 {'ي' if kind == NOUN else 'ني'}:2.5 {_SHARED_PRONOUNS}") for kind in _KINDS}


@cache
def prefix_priors() -> dict[tuple[str, Prefix], float]:
    """P(kind, prefix)."""
    priors = {}
    for kind, conjunction in product(_KINDS, _CONJUNCTIONS):
        for particle, weight in _PARTICLES[kind].items():
            if conjunction and particle in ("أ", "ا"):
                continue
            weight *= _KINDS[kind] * _CONJUNCTIONS[conjunction]
            article = "ل" if particle == "ل" else ARTICLE
            articles = {"": 1 - _ARTICLE_SHARE, article: _ARTICLE_SHARE} if kind == NOUN else {"": 1.0}
            persons = _PERSONS if kind == IMPERFECT else {"": 1.0}
            for article, person in product(articles, persons):
                prefix = Prefix(conjunction, particle, article, person)
                priors[kind, prefix] = weight * articles[article] * persons[person]
    return priors


@cache
def suffix_priors() -> dict[tuple[str, bool, Suffix], float]:
    """P(suffix | kind, whether there is an article)."""
    priors = {}
    for kind, (closing, bound) in _ENDINGS.items():
        for pronoun, share in _PRONOUNS[kind].items():
            for ending, weight in (bound if pronoun else closing).items():
                priors[kind, False, Suffix(ending, pronoun)] = share * weight
    indefinite_accusative = "ا"
    for ending, weight in _ENDINGS[NOUN][0].items():
        if ending != indefinite_accusative:
            priors[NOUN, True, Suffix(ending)] = weight
    return priors


@cache
def _by_spelling() -> tuple[dict[str, list[tuple[str, Prefix]]], dict[str, dict[tuple[str, bool], list[Suffix]]]]:
    prefixes = defaultdict(list)
    suffixes: defaultdict[str, dict[tuple[str, bool], list[Suffix]]] = defaultdict(dict)
    for kind, prefix in prefix_priors():
        prefixes["".join(prefix)].append((kind, prefix))
    for kind, is_definite, suffix in suffix_priors():
        suffixes["".join(suffix)].setdefault((kind, is_definite), []).append(suffix)
    return dict(prefixes), dict(suffixes)


def fixed_analysis(word: str) -> Analysis | None:
    """The only analysis of a function word, or of a token that is not made of Arabic letters."""
    if len(word) < _MIN_STEM_LENGTH or not is_arabic_word(word):
        return Analysis.whole(word)
    return function_words().get(word)


def guess_analyses(word: str) -> list[Analysis]:
    """All that the affixes allow. The first is the word as a bare noun."""
    prefixes, suffixes = _by_spelling()
    length = len(word)
    ends = range(length, max(length - _MAX_SUFFIX_LENGTH, _MIN_STEM_LENGTH) - 1, -1)
    tails = [(end, suffixes[word[end:]]) for end in ends if word[end:] in suffixes]
    return [
        Analysis(kind, prefix, stem, suffix)
        for start in range(min(_MAX_PREFIX_LENGTH, length - _MIN_STEM_LENGTH) + 1)
        for kind, prefix in prefixes.get(word[:start], ())
        for end, tail in tails
        if end - start >= _MIN_STEM_LENGTH
        for suffix in tail.get((kind, bool(prefix.article)), ())
        for stem in free_spellings(word[start:end], suffix)
    ]


def free_spellings(stem: str, suffix: Suffix) -> tuple[str, ...]:
    """How a stem may be spelt without its pronoun: أصدقائ as أصدقاء, and يرا as يرى."""
    if suffix.pronoun and not suffix.ending:
        if stem.endswith(("ائ", "اؤ")):
            return (stem[:-1] + "ء",)
        if stem.endswith("ا"):
            return stem[:-1] + "ى", stem
    return (stem,)
