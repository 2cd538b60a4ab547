"""Whether a word is a form of a stem that its segmenter may never have met, as glossary terms often are."""

from functools import cache
from typing import TYPE_CHECKING

from csmt.morphology.segmenter import Segmenter, Segments
from csmt.text.language import Language
from csmt.text.marks import MORPHEME

if TYPE_CHECKING:
    from csmt.morphology.turkish.analyzer import TurkishAnalyzer

# The end of a singular, and what takes its place in the plural.
_PLURALS = {
    "en": ":s s:ses x:xes ch:ches sh:shes o:oes y:ies",
    "fr": ":s u:ux al:aux",
    "es": ":s :es z:ces",
    "pt": ":s :es m:ns",
}
_MIN_STEM = 3


def affixes_of(
    segmenter: Segmenter, language: Language, segments: Segments, word: str, stem: str, own: Segments
) -> Segments | None:
    """What `word` adds to `stem`, or None if it is no form of it. `segments` and `own` are how each was split."""
    is_alike = host_of(segments) == host_of(own) and set(own) <= set(segments)
    if language.code == "tr" and (len(own) == 1 or not is_alike):
        found = _turkish(segmenter, word, stem)
    elif is_alike or host_of(segments) == stem:
        found = tuple(segment for segment in segments if segment not in own or not is_alike) or (stem,)
    elif len(stem) < _MIN_STEM:
        return None
    elif language.code == "ar":
        found = _arabic(word, stem)
    else:
        endings = (pair.split(":") for pair in _PLURALS.get(language.code, "").split())
        found = (stem,) * any(stem.endswith(old) and word == stem.removesuffix(old) + new for old, new in endings)
    return tuple(segment for segment in found if MORPHEME in segment) if found else None


def host_of(segments: Segments) -> str:
    return "".join(segment for segment in segments if MORPHEME not in segment)


def _turkish(segmenter: Segmenter, word: str, stem: str) -> Segments:
    from csmt.morphology.turkish.analyzer import TurkishAnalyzer

    analyzer = segmenter if isinstance(segmenter, TurkishAnalyzer) else _dictionary_analyzer()
    # The last word of a compound ends in a possessive, which another takes the place of: kredi kartı, kredi kartım.
    roots = analyzer.roots(stem)[:1] if stem[-1] in "ıiuü" and word.startswith(stem) else []
    return next(filter(None, (analyzer.segment_with_root(word, root) for root in [stem, *roots])), ())


@cache
def _dictionary_analyzer() -> "TurkishAnalyzer":
    from csmt.morphology.turkish.analyzer import TurkishAnalyzer

    analyzer = TurkishAnalyzer()
    analyzer.fit([])
    return analyzer


def _arabic(word: str, stem: str) -> Segments:
    """A stem of three letters would be found in too many other words."""
    from csmt.morphology.arabic.analysis import Scheme
    from csmt.morphology.arabic.grammar import guess_analyses

    splits = (analysis.split(word, Scheme.D3) for analysis in guess_analyses(word) if len(stem) > _MIN_STEM)
    return next((segments for segments in splits if host_of(segments) == stem), ())
