"""Words from segments, for translating into Turkish."""

from collections.abc import Callable, Sequence
from functools import partial

from csmt.morphology.turkish.lexicon import APOSTROPHE, Lexicon
from csmt.morphology.turkish.phonology import realize, sound_of_name
from csmt.morphology.turkish.prior import Prior, pos_of
from csmt.morphology.turkish.roots import NAME, TURKISH
from csmt.morphology.turkish.suffixes import SILENT, TAGS, morphemes_of
from csmt.text.marks import MORPHEME, SPACING
from csmt.text.memo import Memo

MERGED = "."  # between the morphemes of one segment
# Words that harmonise with the word before them.
PARTICLES = {MORPHEME + "mI": "Ques", MORPHEME + "dA": "Conj"}

_MAX_MORPHEMES = 16
# Spelt alike, so a decoder may give either.
_ALTERNATIVES = {"Pl": "A3pl", "A3pl": "Pl", "Fut": "FutPart", "FutPart": "Fut", "Narr": "NarrPart", "Past": "PastPart"}
_ALTERNATIVES |= {"A1sg": "P1sg", "P1sg": "A1sg", "A2sg": "P2sg", "P2sg": "A2sg", "A2pl": "P2pl", "P2pl": "A2pl"}
_ALTERNATIVES |= {"A1pl": "P1pl", "P1pl": "A1pl", "PastPart": "Past"}

Speller = Callable[[Sequence[str]], list[str] | None]


class Joiner:
    def __init__(self, lexicon: Lexicon, prior: Prior) -> None:
        self._lexicon = lexicon
        self._prior = prior
        self._inflected = Memo(self._inflect)

    def join(self, segments: Sequence[str]) -> list[str]:
        """Suffixes that cannot follow what is before them are left out."""
        words: list[str] = []
        groups: list[list[str]] = []
        for segment in segments:
            if segment in PARTICLES or not segment.startswith(MORPHEME):
                groups.append([segment])
            elif groups:
                groups[-1] += segment[1:].split(MERGED)
        for stem, *morphemes in groups:
            if stem in PARTICLES:
                before = TURKISH.lower(words[-1]).strip(SPACING) if words else ""
                stem = realize(stem[1:], self._lexicon.names.get(before) or sound_of_name(before or "e"))
            stem = stem.replace(MORPHEME, "")
            morphemes = [tag for tag in morphemes if tag in TAGS][:_MAX_MORPHEMES]
            words += self._inflected[MORPHEME.join([stem, *morphemes])] if morphemes and stem else [stem]
        return words

    def _inflect(self, key: str) -> list[str]:
        stem, *morphemes = key.split(MORPHEME)
        lower = TURKISH.lower(stem)
        if not stem[-1].isalnum() or stem.startswith(APOSTROPHE):
            return [stem]
        analyses = self._lexicon.analyze(lower)
        if all(tags == NAME for _, tags in analyses) or (lower != stem and lower in self._lexicon.names):
            suffixes = "".join(_fit(self._lexicon.after_name(lower).spell, [], morphemes)[1])
            return [stem, APOSTROPHE + suffixes] if suffixes else [stem]
        word = min(self._extend(root, tags, morphemes) for root, tags in analyses)[-1] or lower
        return [word if lower == stem else TURKISH.capitalize(word)]

    def _extend(self, root: str, tags: str, morphemes: Sequence[str]) -> tuple[float, float, str]:
        """One reading of a stem with more morphemes: how many had to change, its cost, and the word."""
        pos, given = pos_of(tags), [tag for tag in morphemes_of(tags) if tag not in SILENT]
        changes, pieces = _fit(partial(self._lexicon.spell, root, pos), given, morphemes)
        return changes, -self._prior.score(root, "+".join([pos, *given, *morphemes])), "".join(pieces)


def _fit(spell: Speller, given: list[str], wanted: Sequence[str]) -> tuple[float, list[str]]:
    """Spell the given morphemes and as many of the wanted ones as fit. Also says how much had to change."""
    if (pieces := spell([*given, *wanted])) is not None:
        return 0.0, pieces
    changes, pieces = 0.0, spell(given)
    for tag in wanted:
        for option in (tag, _ALTERNATIVES.get(tag, tag)):
            if (longer := spell([*given, option])) is not None:
                given, pieces = [*given, option], longer
                changes += 0.5 * (option != tag)
                break
        else:
            changes += 1
    return changes, pieces or []
