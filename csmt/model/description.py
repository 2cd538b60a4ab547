"""What model.json says of a model."""

import math
import types
import typing
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from csmt.errors import CsmtError

FORMAT = 1
MANIFEST = "model.json"
MAX_BEAM = 100_000
DEFAULT_BEAM = 50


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
    reordering: str = "word"  # or "hierarchical" or "none"
    unknown_reordering: tuple[float, ...] = (0.0,) * 6  # the scores of copied words
    distortion_limit: int | None = 6
    table_limit: int = 20  # 0 is none
    beam: int = DEFAULT_BEAM
    about: dict[str, Any] = field(default_factory=dict)  # how it was made

    def __post_init__(self) -> None:
        check_beam(self.beam)
        if not (0 <= self.table_limit < 2**31 and 0 <= (self.distortion_limit or 0) < 2**31):
            raise CsmtError("the table limit and the distortion limit must be 0 or more")
        if len(self.unknown_reordering) != 6 or not all(map(math.isfinite, self.unknown_reordering)):
            raise CsmtError("unknown_reordering must be six numbers")
        for name, weight in self.weights.items():
            if not (math.isfinite(weight) and abs(weight) < 1e9):
                raise CsmtError(f"the weight of {name} must be a number below 1e9, not {weight}")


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
