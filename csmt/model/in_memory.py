"""A model from given phrases and a given language model, with no training."""

import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged, narrow
from csmt.errors import CsmtError
from csmt.lm.arpa import read_arpa
from csmt.lm.language_model import LanguageModel as UserModel
from csmt.lm.ngrams import Ngrams
from csmt.model.description import Description, LanguageModel
from csmt.model.language_models import save_language_model
from csmt.model.model import LANGUAGE_MODELS, TABLE, Model, save_vocabularies, seal
from csmt.tables.options import MAX_SOURCE_LENGTH, NO_IDS, NO_REORDERINGS, Options
from csmt.tables.table import PhraseTable
from csmt.text.reading import FilePath
from csmt.text.vocabulary import Vocabulary

Phrases = Mapping[str, Mapping[str, float]]
Side = tuple[Vocabulary, Ragged]

_WEIGHTS = {"phrase": 0.4, "lm": 0.5, "distortion": 0.3, "word_penalty": -1.0, "phrase_penalty": 0.0, "unknown": 1.0}


def write_simple_model(
    folder: Path,
    source: Side,
    target: Side,
    probabilities: Array,
    ngrams: Ngrams | None,
    weights: dict[str, float],
    distortion_limit: int,
) -> None:
    """A model of tokens with one table feature, `phrase`. Every word of a pair is linked to every other."""
    (source_words, sources), (target_words, targets) = source, target
    scores = np.log(probabilities).astype(np.float32)[:, None]
    links = np.repeat(~np.uint64(0) >> (64 - sources.lengths).astype(np.uint64), targets.lengths)
    options = Options(NO_IDS, scores, targets.offsets, targets.values, narrow(links), NO_IDS, NO_IDS, NO_REORDERINGS)
    PhraseTable.from_phrases(sources, options, len(source_words)).save(folder / TABLE)
    save_vocabularies(folder, source_words, target_words)
    if ngrams:
        save_language_model(folder / LANGUAGE_MODELS / "lm", ngrams)
    else:
        weights = {name: weight for name, weight in weights.items() if name != "lm"} | {"word_penalty": 0.0}
    models = (LanguageModel("lm"),) if ngrams else ()
    seal(folder, Description(weights, ("phrase",), models, reordering="none", distortion_limit=distortion_limit))


def temporary_model(phrases: Phrases, lm: UserModel | FilePath | None) -> Model:
    """Its folder goes when it does."""
    entries = [(source.split(), target.split(), p) for source in phrases for target, p in phrases[source].items()]
    for source, target, p in entries:
        if not (1 <= len(source) <= MAX_SOURCE_LENGTH and 0 < p < math.inf):
            pair = f"{' '.join(source)!r} as {' '.join(target)!r}"
            raise CsmtError(f"{pair}: a source needs 1 to {MAX_SOURCE_LENGTH} words, and a probability must be above 0")
    if not entries:
        raise CsmtError("no phrases were given")
    sources, targets, probabilities = zip(*entries, strict=True)
    source_words, target_words = (Vocabulary(dict.fromkeys(chain.from_iterable(side))) for side in (sources, targets))
    folder = Path(tempfile.mkdtemp(prefix="csmt-"))
    try:
        if isinstance(lm, UserModel):
            with open(folder / "lm.arpa", "wb") as file:
                lm.write_arpa(file)
            lm = folder / "lm.arpa"
        ngrams = read_arpa(lm, target_words) if lm else None
        sides = (source_words, source_words.encode(sources)), (target_words, target_words.encode(targets))
        write_simple_model(folder, *sides, np.array(probabilities), ngrams, _WEIGHTS, distortion_limit=6)
        model = Model(folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(model, _remove, folder, os.getpid())
    return model


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked worker
        shutil.rmtree(folder, ignore_errors=True)
