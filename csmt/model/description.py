"""What model.json says of a model."""

import math
import types
import typing
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from csmt.errors import CsmtError
from csmt.ext.scorers import MAX_LANGUAGE_MODELS

FORMAT = 1
MANIFEST = "model.json"
MAX_BEAM = 100_000
CHART_DECODERS = ("hiero", "syntax", "poms")
MAX_SPAN = 1000
DEFAULT_BEAM = 100
REORDERINGS = ("word", "hierarchical", "none")

_LM_KINDS = ("words", "classes", "bilingual", "kenlm")


@dataclass(frozen=True)
class TextSettings:
    """How raw text becomes tokens, and back. The defaults take and give tokens as they are, as Moses does."""

    source_lang: str = "und"
    target_lang: str = "und"
    unit: str = "token"  # "word": csmt tokenises; "token": the user did; "char"; "moses": as Moses' scripts do
    normalize: bool = False
    normalize_arabic: bool = False
    buckwalter: bool = False
    casing: str = "none"  # or "truecase" or "recase", which both lowercase the source
    capitalize: bool = False
    segmenters: tuple[str, ...] = ("none",)
    target_segmenter: str = "none"
    approximations: int = 0  # how many known words may stand in for an unknown one
    romanize: bool = False
    protect: bool = False  # carry tags, numbers, addresses and placeholders through
    drop_unknown: bool = False  # all but those with digits


@dataclass(frozen=True)
class LanguageModel:
    name: str  # of its feature and its folder
    # Or "classes", by a map from words; "bilingual", by symbols stored with the options; "kenlm", a binary file.
    kind: str = "words"


@dataclass(frozen=True)
class Description:
    weights: dict[str, float]
    table_features: tuple[str, ...]
    language_models: tuple[LanguageModel, ...]
    decoder: str = "phrase"
    text: TextSettings = TextSettings()
    reordering: str = "word"
    unknown_reordering: tuple[float, ...] = (0.0,) * 6  # the scores of copied words
    distortion_limit: int | None = 6
    max_span: int = 20  # of a hierarchical rule, with its gaps; glue joins the spans
    glue_scores: tuple[float, ...] = (1.0, 0.0)  # for each span joined, and once for the sentence
    table_limit: int = 20  # 0 is none
    beam: int = DEFAULT_BEAM
    about: dict[str, Any] = field(default_factory=dict)  # how it was made

    def __post_init__(self) -> None:
        check_beam(self.beam)
        for name, value, known in [
            ("decoder", self.decoder, ("phrase", *CHART_DECODERS)),
            ("reordering", self.reordering, REORDERINGS),
            *(("a language model's kind", lm.kind, _LM_KINDS) for lm in self.language_models),
        ]:
            if value not in known:
                raise CsmtError(f"{name} must be one of {', '.join(known)}, not {value!r}")
        if len(self.language_models) > MAX_LANGUAGE_MODELS or not self.text.segmenters:
            raise CsmtError(f"a model has at most {MAX_LANGUAGE_MODELS} language models, and at least one segmenter")
        if not 1 <= self.max_span <= MAX_SPAN:
            raise CsmtError(f"max_span must be from 1 to {MAX_SPAN}")
        if len(self.glue_scores) != 2 or not all(map(math.isfinite, self.glue_scores)):
            raise CsmtError("glue_scores must be two numbers")
        if self.has_gaps and any(lm.kind not in ("words", "classes") for lm in self.language_models):
            raise CsmtError("a hierarchical model needs language models of words or classes, not KenLM binary files")
        if not (0 <= self.table_limit < 2**31 and 0 <= (self.distortion_limit or 0) < 2**31):
            raise CsmtError("the table limit and the distortion limit must be 0 or more")
        if len(self.unknown_reordering) != 6 or not all(map(math.isfinite, self.unknown_reordering)):
            raise CsmtError("unknown_reordering must be six numbers")
        for name, weight in self.weights.items():
            if not (math.isfinite(weight) and abs(weight) < 1e9):
                raise CsmtError(f"the weight of {name} must be a number below 1e9, not {weight}")

    @property
    def has_gaps(self) -> bool:
        return self.decoder in CHART_DECODERS

    @property
    def has_labels(self) -> bool:
        return self.decoder in ("syntax", "poms")


def check_beam(beam: int) -> None:
    if not 1 <= beam <= MAX_BEAM:
        raise CsmtError(f"--beam must be from 1 to {MAX_BEAM}, not {beam}")


def from_json(kind: Any, value: Any) -> Any:
    """Rebuild a value of an annotated type, raising TypeError if a hand has changed its shape."""
    origin, parameters = typing.get_origin(kind), typing.get_args(kind)
    if is_dataclass(kind) and isinstance(kind, type):
        kinds = typing.get_type_hints(kind)
        return kind(**{name: from_json(kinds[name], item) for name, item in value.items()})
    if origin is types.UnionType:
        return None if value is None else from_json(parameters[0], value)
    if origin is tuple and isinstance(value, list | tuple):
        return tuple(from_json(parameters[0], item) for item in value)
    if origin is dict:
        return {name: from_json(parameters[1], item) for name, item in value.items()}
    if kind is Any or type(value) is kind or (kind is float and type(value) is int):
        return value
    raise TypeError(f"expected {kind.__name__}, found {value!r}")
