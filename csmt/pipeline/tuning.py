"""Tuning a model's weights on development sentences."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from csmt.arrays import Array, offsets_of
from csmt.decoding.source_lattices import UNKNOWN_FEATURE
from csmt.decoding.translator import Translator
from csmt.model.model import Model
from csmt.parallel import thread_count
from csmt.pipeline.stages import Resources, load_text
from csmt.text.reading import FilePath, Text, TextInput, read_text, require_parallel, require_sentences, several
from csmt.tuning import tuner

N_BEST = 100


def tune(
    model: FilePath,
    source: TextInput,
    references: TextInput | Sequence[TextInput],
    *,
    metric: str = "bleu",
    optimizer: str = "mira",
    rounds: int = 5,
    seed: int = 0,
    threads: int | None = None,
) -> float:
    """Tune a model in place, and return its score on these sentences. Give several references as a list."""
    opened = Model(model)
    text, reference_lines = read_development(source, references)
    settings = {"metric": metric, "optimizer": optimizer, "rounds": rounds, "seed": seed}
    record = find_weights(opened, text, reference_lines, thread_count(threads), settings)
    adopt(opened, record)
    return record["score"]


def read_development(source: TextInput, references: TextInput | Sequence[TextInput]) -> tuple[Text, list[list[str]]]:
    texts = [read_text(source, "<dev source>"), *(read_text(each, "<reference>") for each in several(references))]
    for text in texts:
        require_sentences(text)
    require_parallel(texts)
    return texts[0], [text.lines for text in texts[1:]]


def find_weights(
    model: Model, source: Text, references: list[list[str]], threads: int, settings: dict[str, Any]
) -> dict[str, Any]:
    """The tuned `weights`, and a record of the tuning."""
    translator = Translator(model)
    names = list(translator.weights)

    def decode(weights: Array) -> tuner.Candidates:
        translator.set_weights(dict(zip(names, weights.tolist(), strict=True)))
        texts, features, lengths = [], [], []
        for batch_texts, batch in translator.decode(source.lines, N_BEST, threads, source.name, with_features=True):
            texts += batch_texts
            features.append(np.stack([batch.features[name] for name in names], axis=1))
            lengths.append(batch.scores.lengths)
        return tuner.Candidates(texts, np.concatenate(features), offsets_of(np.concatenate(lengths)))

    if model.description.text.normalize:  # as the model's own output is
        references = [
            [" ".join(model.writer.language.normalize(line).split()) for line in lines] for lines in references
        ]
    start, tunable = np.array(list(translator.weights.values())), np.array(names) != UNKNOWN_FEATURE
    tuning = tuner.tune(decode, references, start, tunable=tunable, threads=threads, **settings)
    weights = dict(zip(names, tuning.weights.tolist(), strict=True))
    return {
        "weights": weights,
        "sentences": len(source.lines),
        "score": tuning.score,
        "history": tuning.history,
    } | settings


def adopt(model: Model, record: dict[str, Any]) -> None:
    """Store what `find_weights` found."""
    about = model.description.about | {"tuning": {name: item for name, item in record.items() if name != "weights"}}
    model.redescribe(replace(model.description, weights=record["weights"], about=about))


def tuned_weights(folder: Path, resources: Resources, model: Path, dev: Path, settings: dict[str, Any]) -> None:
    """The stage. `dev` holds `source` and `reference-N`."""
    source = Text("--dev-source", load_text(dev / "source"))
    references = list(map(load_text, sorted(dev.glob("reference-*"))))
    record = find_weights(Model(model), source, references, resources.threads, settings)
    (folder / "tuning.json").write_text(json.dumps(record), encoding="utf-8")
