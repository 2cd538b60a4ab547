"""The settings of training. Each is an option of `csmt train` and a keyword of `csmt.train`."""

import difflib
import os
import typing
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from csmt.alignment.decoding import SYMMETRIZATIONS
from csmt.errors import CsmtError
from csmt.lm.classes import MAX_CLASSES
from csmt.lm.ngrams import MAX_ORDER
from csmt.model.description import CHART_DECODERS, DEFAULT_BEAM, MAX_BEAM, MAX_SPAN, REORDERINGS, TextSettings
from csmt.morphology import approximation, registry
from csmt.morphology.segmenter import Reversible
from csmt.tables.features import FEATURES, MOSES_FEATURES, RULE_FEATURES
from csmt.tables.labellings import MAX_LABELS
from csmt.tables.rule_occurrences import MAX_FRAME_LENGTH
from csmt.text.language import Language
from csmt.tuning.tuner import METRICS, OPTIMIZERS

LEARNED_POLICY = "learned"
PRESETS = ("standard", "moses", "ensemble")

_ARABIC_SCRIPT = {"ar", "fa", "ur", "ps", "ckb", "sd", "ug"}


def setting(default: Any, help: str, choices: Any = None) -> Any:
    """`choices` is a collection of names or a range of numbers."""
    return field(default=default, metadata={"help": help, "choices": choices})


@dataclass(frozen=True)
class Recipe:
    source_lang: str
    target_lang: str
    preset: str = setting("standard", "moses is Moses' features on whole words; ensemble is several models", PRESETS)
    decoder: str = setting("phrase", "the kind of model", ("phrase", "forced", *CHART_DECODERS))

    unit: str = setting("word", "char translates letter by letter, for spelling and transliteration", ("word", "char"))
    tokenized: bool = setting(False, "the text is tokenised already, and so will be the input and output")
    casing: str = setting("truecase", "how letter case is handled", ("truecase", "recase", "none"))
    buckwalter: bool = setting(False, "the Arabic source is in Buckwalter's transliteration")
    normalize_arabic: bool = setting(False, "give alifs, digits and punctuation one spelling")
    protect: bool = setting(False, "carry tags, numbers, addresses and placeholders through unchanged")
    max_length: int = setting(100, "skip pairs with more tokens on a side", range(1, 1001))

    segmenter: str = setting("none", "how to split source words; a+b gives the decoder both")
    target_segmenter: str = setting("none", "how to split target words, which are joined after decoding")
    treebank: Path | None = setting(None, "annotated source text, for the segmenter to learn from")
    segmenter_text: Path | None = setting(None, "more raw source text, for the segmenter to learn from")
    policy: str | Path | None = setting(None, f"a file of Turkish morpheme policies, or {LEARNED_POLICY}")
    approximations: int = setting(0, "how many known words may stand in for an unknown one", range(21))
    romanize: bool = setting(False, "write unknown Arabic words in Latin letters")

    symmetrization: str = setting("grow-diag-final-and", "how word links are combined", SYMMETRIZATIONS)
    max_phrase_length: int = setting(7, "in tokens", range(1, 33))
    features: str = setting(",".join(FEATURES), "the table features, with commas between")
    augment: bool = setting(True, "give every source word an option of its own")
    reordering: str = setting("hierarchical", "the lexicalised reordering model", REORDERINGS)
    distortion_limit: int = setting(12, "how many words a phrase may move; 0 is monotone", range(1001))
    significance_pruning: bool = setting(False, "drop the phrase pairs that chance could explain")
    derivations: int = setting(20, "for --decoder forced: how many of each pair are counted", range(1, 10_001))
    interpolation: int = setting(75, "for --decoder forced: the percentage of heuristic scores", range(101))

    max_span: int = setting(20, "how many words a hierarchical rule may cover", range(1, MAX_SPAN + 1))
    min_gap: int = setting(1, "the fewest source words that a gap is cut from", range(1, MAX_FRAME_LENGTH))
    loose_rules: bool = setting(False, "also cut gaps from phrases with unlinked words at their edges")
    target_trees: Path | None = setting(None, "for --decoder syntax: a parse of each target, in brackets or CoNLL-U")
    parser: str = setting("", "for --decoder syntax without trees: a spaCy model, such as en_core_web_sm")
    labels: int = setting(20, "how many clusters of phrases --decoder poms makes", range(1, MAX_LABELS + 1))

    lm: Path | None = setting(None, "an ARPA or KenLM binary file, in place of the estimated word model")
    lm_order: int = setting(4, "of the word language model", range(1, MAX_ORDER + 1))
    classes: int = setting(100, "of the word-class language model; 0 for none", range(MAX_CLASSES + 1))
    class_order: int = setting(6, "of the word-class language model", range(1, MAX_ORDER + 1))
    bilingual_order: int = setting(3, "of the bilingual language model; 0 for none", range(MAX_ORDER + 1))

    beam: int = setting(DEFAULT_BEAM, "the model's default search effort", range(1, MAX_BEAM + 1))
    metric: str = setting("bleu", "what tuning improves", METRICS)
    optimizer: str = setting("mira", "how tuning improves it", OPTIMIZERS)
    rounds: int = setting(5, "of tuning, at most; 0 keeps the starting weights", range(101))
    seed: int = setting(0, "for tuning", range(2**32))

    @property
    def segmenters(self) -> tuple[str, ...]:
        """Whole words come first."""
        names = dict.fromkeys(self.segmenter.split("+"))
        return tuple(sorted(names, key=lambda name: not registry.keeps_words_whole(name)))

    @property
    def table_features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.features.split(",")))

    def text_settings(self) -> TextSettings:
        """Those that decide the tokens. Segmenters and the handling of unknown words come later."""
        return TextSettings(
            self.source_lang,
            self.target_lang,
            unit="token" if self.tokenized and self.unit == "word" else self.unit,
            normalize=True,
            normalize_arabic=self.normalize_arabic,
            buckwalter=self.buckwalter,
            casing=self.casing,
            protect=self.protect,
        )


SETTINGS: dict[str, Field[Any]] = {setting.name: setting for setting in fields(Recipe) if setting.metadata}
SETTING_TYPES = typing.get_type_hints(Recipe)

_MOSES = {"features": ",".join(MOSES_FEATURES), "augment": False, "reordering": "word", "classes": 0}
_MOSES |= {"distortion_limit": 6, "bilingual_order": 0}
_RULES = {"features": ",".join(RULE_FEATURES), "reordering": "none", "bilingual_order": 0, "beam": 30}
_MOSES_RULES = {"features": _MOSES["features"], "max_phrase_length": 5, "min_gap": 2, "loose_rules": True}
_CHARACTERS = {"casing": "none", "distortion_limit": 0, "reordering": "none", "lm_order": 7, "max_length": 250}
_CHARACTERS |= {"classes": 0}


def make_recipe(source_lang: str, target_lang: str, **given: Any) -> Recipe:
    """Check the settings, and choose those left out or None from the preset and the languages."""
    given = {name: _checked(name, value) for name, value in given.items() if value is not None}
    source, target = Language(source_lang).code, Language(target_lang).code
    is_moses = given.get("preset") == "moses"
    chosen: dict[str, Any] = dict(_MOSES) if is_moses else {}
    if given.get("unit") == "char":
        chosen |= _CHARACTERS
    elif given.get("tokenized"):
        chosen["casing"] = "none"
    elif not is_moses:
        chosen |= {
            "segmenter": registry.default_segmenters(source),
            "target_segmenter": registry.WHOLE_WORDS if "lm" in given else registry.default_target_segmenter(target),
            "approximations": 3 * (source in approximation.LANGUAGES),
            "protect": not given.get("buckwalter"),
            "normalize_arabic": source == "ar",
            "romanize": source == "ar" and target not in _ARABIC_SCRIPT,
        }
    if given.get("decoder") in CHART_DECODERS:
        chosen |= _RULES | (_MOSES_RULES if is_moses else {})
        chosen["segmenter"] = chosen.get("segmenter", registry.WHOLE_WORDS).split("+")[-1]
    recipe = Recipe(source, target, **chosen | given)
    _check_together(recipe)
    return recipe


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _checked(name: str, value: Any) -> Any:
    if name not in SETTINGS:
        near = difflib.get_close_matches(name, SETTINGS, 1)
        raise CsmtError(f"unknown setting {name!r}" + (f"; did you mean {near[0]!r}?" if near else ""))
    kind, choices = SETTING_TYPES[name], SETTINGS[name].metadata["choices"]
    if Path in typing.get_args(kind) and isinstance(value, str | os.PathLike):
        if name == "policy" and value == LEARNED_POLICY:
            return value
        if not Path(value).is_file():
            raise CsmtError(f"{os.fspath(value)}: no such file (given as {flag(name)})")
        return Path(value)
    if type(value) is not kind:
        raise CsmtError(f"{flag(name)} must be of type {getattr(kind, '__name__', 'path')}, not {value!r}")
    if isinstance(choices, range) and value not in choices:
        raise CsmtError(f"{flag(name)} must be from {choices[0]} to {choices[-1]}, not {value}")
    if choices is not None and value not in choices:
        raise CsmtError(f"{flag(name)} must be one of {', '.join(choices)}, not {value!r}")
    return value


def _check_together(recipe: Recipe) -> None:
    has_gaps = recipe.decoder in CHART_DECODERS
    for name in recipe.table_features:
        if name not in (known := RULE_FEATURES if has_gaps else FEATURES):
            raise CsmtError(f"--features must be among {', '.join(known)}, not {name!r}")
    for name in recipe.segmenters:
        registry.new_segmenter(name, Language(recipe.source_lang))
    splits_target = not registry.keeps_words_whole(recipe.target_segmenter)
    joiner = registry.new_segmenter(recipe.target_segmenter, Language(recipe.target_lang))
    splits_source = not all(map(registry.keeps_words_whole, recipe.segmenters))
    conflicts = {
        f"--target-segmenter cannot be {recipe.target_segmenter}, whose words cannot be joined again": (
            splits_target and not isinstance(joiner, Reversible)
        ),
        "--unit char takes no segmenter": recipe.unit == "char" and (splits_source or splits_target),
        "--lm holds whole words, so it takes no --target-segmenter": recipe.lm and splits_target,
        "--casing recase takes no --target-segmenter": recipe.casing == "recase" and splits_target,
        "--policy is for --segmenter analyzer": recipe.policy and "analyzer" not in recipe.segmenters,
        "--treebank and --segmenter-text need a --segmenter": (
            (recipe.treebank or recipe.segmenter_text) and not splits_source
        ),
        "--approximations is for Turkish and Arabic sources": (
            recipe.approximations and recipe.source_lang not in approximation.LANGUAGES
        ),
        f"--decoder {recipe.decoder} reads no lattices, so it takes one --segmenter": (
            has_gaps and len(recipe.segmenters) > 1
        ),
        f"--decoder {recipe.decoder} takes no --reordering, no --bilingual-order and no --max-phrase-length over 10": (
            has_gaps
            and (recipe.reordering != "none" or recipe.bilingual_order or recipe.max_phrase_length > MAX_FRAME_LENGTH)
        ),
        "--decoder syntax needs either --target-trees or --parser, and no other decoder takes them": (
            bool(recipe.target_trees) + bool(recipe.parser) != (recipe.decoder == "syntax")
        ),
        "--significance-pruning is for --decoder phrase": recipe.significance_pruning and recipe.decoder != "phrase",
        "--protect is for raw text in words": recipe.protect and (recipe.tokenized or recipe.unit == "char"),
        "--buckwalter is for an Arabic source": recipe.buckwalter and recipe.source_lang != "ar",
    }
    for message, applies in conflicts.items():
        if applies:
            raise CsmtError(message)
