"""What Moses' settings mean for a model: its files, and its description in csmt's terms."""

import math
from dataclasses import dataclass, field
from os.path import isfile
from pathlib import Path
from typing import Any

from csmt.errors import CsmtError
from csmt.ext.scorers import MAX_LANGUAGE_MODELS
from csmt.lm.kenlm_binary import is_kenlm_binary
from csmt.model.description import DEFAULT_BEAM, MAX_BEAM, MAX_SPAN, Description, LanguageModel, TextSettings
from csmt.moses.features import Feature, read_features
from csmt.moses.hierarchical import read_glue
from csmt.moses.settings import Settings
from csmt.progress import say
from csmt.tables.options import N_ORIENTATIONS, REORDERING_FEATURES

MAX_TABLE_SCORES = 1000
_DEFAULT_EFFORTS = {"stack": 200, "cube-pruning-pop-limit": 1000}

# Moses' features of one value: csmt's name, and the weight if the ini lacks the feature.
PENALTIES = {
    "UnknownWordPenalty": ("unknown", 1.0),
    "WordPenalty": ("word_penalty", 0.0),
    "PhrasePenalty": ("phrase_penalty", 0.0),
    "Distortion": ("distortion", 0.0),
}
HIERARCHICAL_NOTE = "csmt and Moses orient hier-msd reordering a little differently, so its scores differ; tune again"

_LANGUAGE_MODELS = ("KENLM", "SRILM", "IRSTLM")
_BINARY_TABLES = ("PhraseDictionaryBinary", "PhraseDictionaryCompact", "PhraseDictionaryOnDisk", "ProbingPT")
_DIRECTIONS = {
    "bidirectional": REORDERING_FEATURES,
    "forward": REORDERING_FEATURES[N_ORIENTATIONS:],
    "backward": REORDERING_FEATURES[:N_ORIENTATIONS],
}
_REORDERING_WORDS = {"wbe", "phrase", "hier", "msd", "fe", "allff", "unidirectional", *_DIRECTIONS}
_USE_TEXT = "For a binary table, name the text table that it was made from, as PhraseDictionaryMemory"
_NO_FACTORS = "For a factored model, train again on the words alone; csmt train has segmenters for morphology"


@dataclass(frozen=True)
class TableFile:
    path: Path
    features: tuple[str, ...]


@dataclass
class Files:
    """All that compiling a model depends on."""

    max_phrase_length: int
    tables: list[TableFile] = field(default_factory=list)
    has_gaps: bool = False
    reordering: TableFile | None = None
    language_models: dict[str, Path] = field(default_factory=dict)


class Configuration:
    """Reading takes sections from the settings. Whoever reads last calls `settings.finish`, before `describe`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.features = read_features(settings)
        self.files = Files(settings.integer("max-phrase-length", 20, 1))
        self._table_limits: list[int] = []
        self._reordering = "none"
        self.input_feature: Feature | None = None
        self.n_input_scores = 0  # on each arc of a lattice; any further value of the feature counts words
        firsts: dict[str, Feature] = {}
        for feature in self.features:
            self._read_feature(feature, firsts.setdefault(feature.kind, feature) is feature)
        self._read_mapping()
        self._distortion_limit = settings.integer("distortion-limit", -1, -(2**31))
        self._drop_unknown = settings.switch("drop-unknown")
        algorithm = settings.choice("search-algorithm", ["0", "1", "3", "5"])
        self._beam = self._read_effort(is_cube=algorithm != "0")
        self._chart = self._read_chart() if algorithm in ("3", "5") else {}

    def describe(self) -> Description:
        if not self.files.tables:
            raise CsmtError(f"{self._settings.name}:1: no phrase table among the features")
        weights = dict(PENALTIES.values())
        if self._chart:
            del weights["distortion"]
        if self.files.reordering:
            weights |= dict.fromkeys(REORDERING_FEATURES, 0.0)
        for feature in self.features:
            if not (feature.weights or feature.is_tuneable):
                feature.weights = [1.0] * len(feature.parts)
            if len(feature.weights) != len(feature.parts):
                found = len(feature.weights)
                raise feature.line.error(f"{feature.name} needs {len(feature.parts)} weights, and has {found}")
            weights |= zip(feature.parts, feature.weights, strict=True)
        if len(self._table_limits) > 1 and all(self._table_limits):
            say(f"the tables share one limit of {sum(self._table_limits)} options a phrase, the sum of theirs")
        if self._reordering == "hierarchical":
            say(HIERARCHICAL_NOTE)
        models = self.files.language_models.items()
        return Description(
            weights,
            tuple(name for table in self.files.tables for name in table.features),
            tuple(LanguageModel(name, "kenlm" if is_kenlm_binary(path) else "words") for name, path in models),
            text=TextSettings(drop_unknown=self._drop_unknown),
            reordering=self._reordering,
            distortion_limit=None if self._distortion_limit < 0 else self._distortion_limit,
            table_limit=min(sum(self._table_limits), 2**31 - 1) if all(self._table_limits) else 0,
            beam=self._beam,
            about={"moses_features": {feature.name: list(feature.parts) for feature in self.features}},
            **self._chart,
        )

    def _read_feature(self, feature: Feature, is_first: bool) -> None:
        if feature.kind in PENALTIES and is_first:
            feature.parts = (PENALTIES[feature.kind][0],)
        elif feature.kind == "PhraseDictionaryMemory":
            self._read_table(feature)
        elif feature.kind == "LexicalReordering" and is_first:
            self._read_reordering(feature)
        elif feature.kind == "InputFeature" and is_first:
            self._read_input_feature(feature)
        elif feature.kind in _LANGUAGE_MODELS and len(self.files.language_models) < MAX_LANGUAGE_MODELS:
            self._read_language_model(feature)
        elif feature.kind in _BINARY_TABLES:
            self._table_limits.append(0)
            return self._settings.refuse(feature.line, f"the binary table {feature.kind}", _USE_TEXT)
        else:
            return self._settings.refuse(feature.line, f"{'the' if is_first else 'another'} feature {feature.kind}")
        for key, value in feature.keys.items():
            if key.endswith("factor"):
                if value != "0":
                    self._settings.refuse(feature.line, f"{key}={value}", _NO_FACTORS)
            elif (key, value) not in (("num-features", str(len(feature.parts))), ("oov-feature", "0")):
                self._settings.refuse(feature.line, f"{key}={value} of {feature.name}")

    def _read_table(self, feature: Feature) -> None:
        n_scores = feature.integer("num-features", len(feature.weights), 1, MAX_TABLE_SCORES)
        feature.parts = tuple(f"table{len(self.files.tables)}_{column}" for column in range(n_scores))
        self._table_limits.append(feature.integer("table-limit", 20, 0))
        self.files.tables.append(TableFile(self._path(feature), feature.parts))

    def _read_reordering(self, feature: Feature) -> None:
        kind = feature.keys.pop("type", "")
        words = set(kind.split("-"))
        feature.parts = next((parts for word, parts in _DIRECTIONS.items() if word in words), _DIRECTIONS["backward"])
        if not {"msd"} <= words <= _REORDERING_WORDS:
            self._settings.refuse(feature.line, f"the reordering type {kind!r}")
            feature.keys.pop("num-features", "")
        self._reordering = "hierarchical" if "hier" in words else "word"
        self.files.reordering = TableFile(self._path(feature), feature.parts)

    def _read_language_model(self, feature: Feature) -> None:
        for key in ("order", "load", "lazyken"):  # the file gives the order, and every model is mapped
            feature.keys.pop(key, "")
        feature.parts = (f"lm{len(self.files.language_models)}",)
        self.files.language_models[feature.parts[0]] = self._path(feature)

    def _read_input_feature(self, feature: Feature) -> None:
        n_counts = feature.integer("real-word-count", 0, 0, 1)
        n_scores = feature.integer("num-input-features", len(feature.weights) - n_counts, 0, MAX_TABLE_SCORES)
        feature.parts = tuple(f"input{column}" for column in range(n_scores + n_counts))
        self.input_feature, self.n_input_scores = feature, n_scores

    def _path(self, feature: Feature) -> Path:
        if "path" not in feature.keys:
            raise feature.line.error(f"{feature.name} needs path=FILE")
        path = feature.keys.pop("path")
        for ending in (".minphr", ".minlexr", ".binphr.idx", ".binlexr.idx"):
            if isfile(path + ending) and not (isfile(path) or isfile(f"{path}.gz")):
                self._settings.refuse(feature.line, f"the binary table {path}{ending}", _USE_TEXT)
                return Path(path)
        return self._settings.locate(feature.line, path)

    def _read_mapping(self) -> None:
        """Each table must be a path of its own, so that a phrase may come from any of them."""
        settings = self._settings
        settings.choice("input-factors", ["0"], _NO_FACTORS)
        settings.choice("output-factors", ["0"], _NO_FACTORS)
        lines = settings.take("mapping")
        tables_of_paths: dict[str, str] = {}
        for line in lines:
            path, *step = ["0", *line.text.split()][-3:]
            if step[:1] != ["T"] or len(step) != 2:
                settings.refuse(line, f"the mapping step {line.text[:40]!r}", _NO_FACTORS)
            elif tables_of_paths.setdefault(path, step[1]) != step[1]:
                settings.refuse(line, "two tables on one decoding path", "Give each table a path: 0 T 0, 1 T 1")
                return
        if lines and sorted(tables_of_paths.values()) != sorted(map(str, range(len(self._table_limits)))):
            settings.refuse(lines[0], "a mapping that does not use each table once")

    def _read_chart(self) -> dict[str, Any]:
        """The description of a hierarchical model. Its last table is the glue, which csmt's search has built in."""
        settings, files = self._settings, self.files
        settings.choice("non-terminals", ["X"])
        spans = settings.take("max-chart-span")
        if len({line.text for line in spans[:-1]}) > 1:
            settings.refuse(spans[0], "rule tables with different spans")
        for feature in self.features:
            if feature.kind in ("Distortion", "LexicalReordering", "InputFeature"):
                settings.refuse(feature.line, f"the feature {feature.kind} in a hierarchical model")
            elif feature.kind in _LANGUAGE_MODELS and any(map(is_kenlm_binary, files.language_models.values())):
                settings.refuse(feature.line, "a binary language model in a hierarchical model", "Name its ARPA file")
        files.has_gaps = True
        if len(files.tables) < len(self._table_limits):  # a binary one, which was refused
            return {}
        if len(files.tables) < 2 or len(files.tables[-1].features) != 1:
            raise CsmtError(f"{settings.name}:1: a hierarchical model needs a rule table, then glue with one score")
        glue = files.tables.pop()
        self._table_limits.pop()
        next(feature for feature in self.features if feature.parts == glue.features).parts = ("glue",)
        max_span = spans[0].integer(spans[0].text, 1, MAX_SPAN) if spans else 20
        return {"decoder": "hiero", "max_span": max_span, "glue_scores": read_glue(glue.path)}

    def _read_effort(self, is_cube: bool) -> int:
        """csmt has one search with one dial. Moses' default effort gives its default, and others are in proportion."""
        settings = self._settings
        settings.choice("cube-pruning-diversity", ["0"])
        stack, pops = (settings.integer(name, 0, 1) / default for name, default in _DEFAULT_EFFORTS.items())
        effort = ((pops or stack) if is_cube else (stack or pops)) or 1
        return min(math.ceil(effort * DEFAULT_BEAM), MAX_BEAM)
