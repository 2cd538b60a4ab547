"""The stage that puts the parts together as a model folder, with weights to start tuning from."""

import json
from dataclasses import replace
from pathlib import Path

from csmt.decoding.decoder import search_features
from csmt.decoding.source_lattices import arc_features
from csmt.model import model as layout
from csmt.model.description import Description
from csmt.pipeline.stages import Resources, share
from csmt.storage import load_arrays
from csmt.tables.options import REORDERING_FEATURES
from csmt.text.vocabulary import Vocabulary

# Near those that tuning finds on most corpora, as a corpus too small to tune on keeps them.
STARTING_WEIGHTS = {
    "inverse_phrase": 0.07,
    "inverse_lexical": 0.06,
    "phrase": 0.07,
    "lexical": 0.03,
    "lm": 0.12,
    "monolingual_lm": 0.04,
    "class_lm": 0.03,
    "bilingual_lm": 0.02,
    "distortion": 0.04,
    "word_penalty": -0.2,
    "phrase_penalty": 0.04,
    "added": 0.1,
    "label_fit": 0.01,
    "label_mismatch": 0.05,
} | dict.fromkeys(REORDERING_FEATURES, 0.04)


def assemble(
    folder: Path,
    resources: Resources,
    description: Description,
    tokens: Path,
    table: Path,
    target_words: Path,
    places: list[str],
    parts: list[Path],
) -> None:
    """Each of `parts` goes to its own of `places`. `description` lacks only its weights and what training learns."""
    share(table / "table", folder / layout.TABLE)
    for place, part in zip(places, parts, strict=True):
        share(part, folder / place)
    source, target = (Vocabulary.from_array(load_arrays(side)["words"]) for side in (table, target_words))
    layout.save_vocabularies(folder, source, target)

    text = replace(description.text, capitalize=json.loads((tokens / "capitalize.json").read_text()))
    weights = {name: STARTING_WEIGHTS.get(name, 0.0) for name in search_features(description)} | arc_features(text)
    layout.seal(folder, replace(description, text=text, weights=weights))
