"""Whether a word is a form of a stem that its segmenter may never have met, as glossary terms often are."""

from csmt.morphology.segmenter import Segmenter, Segments
from csmt.text.language import Language

_PLURALS = {"en": ("s", "es"), "fr": ("s", "x"), "es": ("s", "es"), "pt": ("s", "es")}
_MIN_STEM = 3


def segments_with_stem(segmenter: Segmenter, language: Language, word: str, stem: str) -> Segments:
    """The word's segments if it is a form of the stem, or else none."""
    if len(stem) < _MIN_STEM or not word.startswith(stem[:-1]):
        return ()
    if language.code == "tr":
        from csmt.morphology.turkish.analyzer import TurkishAnalyzer

        return (segmenter if isinstance(segmenter, TurkishAnalyzer) else TurkishAnalyzer()).segment_with_root(
            word, stem
        )
    return (stem,) if word.startswith(stem) and word[len(stem) :] in _PLURALS.get(language.code, ()) else ()
