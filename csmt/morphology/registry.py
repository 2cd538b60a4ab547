"""Segmenters by name. To add one, write a class that follows `Segmenter` and give it a line here."""

from importlib import import_module

from csmt.errors import CsmtError
from csmt.morphology.segmenter import Segmenter
from csmt.text.language import Language

WHOLE_WORDS = "none"

_ARABIC = {"ar", "acm", "aeb", "afb", "ajp", "apc", "arq", "ary", "arz"}  # with its dialects

# Imported on first use, to keep start-up short.
SEGMENTERS = {
    WHOLE_WORDS: "whole.WholeWords",
    "tok": "whole.WholeWords",
    "analyzer": "turkish.analyzer.TurkishAnalyzer",
    "morfessor": "morfessor.Morfessor",
    "morfessor-allomorphs": "morfessor.AllomorphMorfessor",
    "fst": "arabic.fst.FstSegmenter",
    "clitics": "arabic.clitics.CliticSegmenter",
    "affixes": "arabic.clitics.AffixSegmenter",
    "svm": "arabic.characters.SvmSegmenter",
    "crf": "arabic.characters.CrfSegmenter",
    "morphtagger": "arabic.morphtagger.MorphTagger",
    "mada-d1": "arabic.mada.MadaD1",
    "mada-d2": "arabic.mada.MadaD2",
    "mada-d3": "arabic.mada.MadaD3",
    "mada-atb": "arabic.mada.MadaAtb",
}


def segmenter_class(name: str) -> type[Segmenter]:
    if name not in SEGMENTERS:
        raise CsmtError(f"unknown segmenter {name!r}; choose from {', '.join(SEGMENTERS)}")
    module, _, attribute = SEGMENTERS[name].rpartition(".")
    return getattr(import_module(f"csmt.morphology.{module}"), attribute)


def new_segmenter(name: str, language: Language) -> Segmenter:
    if SEGMENTERS.get(name, "").startswith("arabic.") and language.code not in _ARABIC:
        raise CsmtError(f"the segmenter {name!r} is for Arabic, not {language.code!r}; try 'morfessor'")
    return segmenter_class(name)(language)


def keeps_words_whole(name: str) -> bool:
    return SEGMENTERS.get(name) == SEGMENTERS[WHOLE_WORDS]


def default_segmenters(language: str) -> str:
    """What translated best out of a language, on development data."""
    return {"tr": "none+analyzer", "ar": "none+affixes"}.get(language, WHOLE_WORDS)


def default_splitter(language: str) -> str:
    """For when one segmentation is wanted, and not whole words."""
    name = default_segmenters(language).split("+")[-1]
    return "morfessor" if keeps_words_whole(name) else name


def default_target_segmenter(language: str) -> str:
    return {"tr": "analyzer"}.get(language, WHOLE_WORDS)
