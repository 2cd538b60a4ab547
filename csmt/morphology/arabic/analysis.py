"""The parts of an Arabic word, and the schemes that say which of them become segments."""

from enum import Flag, auto
from typing import NamedTuple

from csmt.morphology.segmenter import Segments
from csmt.text.marks import MORPHEME

NOUN, PERFECT, IMPERFECT, FUNCTION, OTHER = "NPIFX"
ARTICLE = "ال"
CONJUNCTIONS = ("و", "ف")
PREPOSITIONS = ("ب", "ك", "ل")
PRONOUNS = ("ه", "ها", "هم", "هما", "هن", "ك", "كم", "كما", "كن", "نا", "ني", "ي")

# How endings are spelt before a pronoun, and how when nothing follows.
_FREE_ENDINGS = {(NOUN, "ت"): "ة", (PERFECT, "و"): "وا", (PERFECT, "تمو"): "تم", (IMPERFECT, "و"): "وا"}


class Scheme(Flag):
    """What is split from the stem."""

    CONJUNCTION = auto()
    PREPOSITION = auto()
    PARTICLE = auto()  # the future marker and the question marker
    DETERMINER = auto()
    PRONOUN = auto()
    PERSON = auto()
    ENDING = auto()  # but not the feminine ة, which often makes another word

    D1 = CONJUNCTION
    D2 = D1 | PREPOSITION | PARTICLE
    D3 = D2 | DETERMINER | PRONOUN
    ATB = CONJUNCTION | PREPOSITION | PRONOUN
    AFFIXES = D3 | PERSON | ENDING


class Prefix(NamedTuple):
    """As written: after the preposition ل, the article is a second ل."""

    conjunction: str = ""
    particle: str = ""
    article: str = ""
    person: str = ""


class Suffix(NamedTuple):
    ending: str = ""
    pronoun: str = ""


class Analysis(NamedTuple):
    """`stem` is spelt as it would be with no pronoun after it."""

    kind: str
    prefix: Prefix
    stem: str
    suffix: Suffix

    @classmethod
    def whole(cls, word: str, kind: str = OTHER) -> "Analysis":
        return cls(kind, Prefix(), word, Suffix())

    @classmethod
    def from_fields(cls, fields: list[str]) -> "Analysis":
        return cls(fields[0], Prefix(*fields[1:5]), fields[5], Suffix(*fields[6:8]))

    @property
    def n_proclitics(self) -> int:
        """How many the ATB scheme splits off."""
        return bool(self.prefix.conjunction) + (self.prefix.particle in PREPOSITIONS)

    def fields(self) -> tuple[str, ...]:
        return (self.kind, *self.prefix, self.stem, *self.suffix)

    def split(self, word: str, scheme: Scheme) -> Segments:
        """The marked segments of `word`, of which this is an analysis."""
        conjunction, particle, article, person = self.prefix
        ending, pronoun = self.suffix
        parts = scheme.value
        before: list[str] = []
        after: list[str] = []
        host = word
        if (pronoun and parts & _PRONOUN) or (ending and parts & _ENDING):
            ending = _FREE_ENDINGS.get((self.kind, ending), ending) if pronoun else ending
            kept, loose = ("", ending) if parts & _ENDING and ending != "ة" else (ending, "")
            host = "".join(self.prefix) + self.stem + kept
            after = [MORPHEME + part for part in (loose, pronoun) if part]
        kinds = _CONJUNCTION, _PREPOSITION if particle in PREPOSITIONS else _PARTICLE, _DETERMINER, _PERSON
        for written, kind in zip((conjunction, particle, article, person), kinds, strict=True):
            if written:
                spelt = ARTICLE if kind == _DETERMINER else written
                if not parts & kind:
                    host = spelt + host[len(written) :]
                    break
                before.append(spelt + MORPHEME)
                host = host[len(written) :]
        return (*before, host, *after)


def host_of(segments: Segments) -> str:
    """The one segment that is no affix."""
    return next(segment for segment in segments if MORPHEME not in segment)


# Plain integers, as arithmetic on flags is slow.
_CONJUNCTION, _PREPOSITION, _PARTICLE, _DETERMINER, _PRONOUN, _PERSON, _ENDING = (part.value for part in Scheme)
