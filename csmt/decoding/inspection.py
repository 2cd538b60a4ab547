"""Questions to a model other than how to translate: its options for a phrase, and its score for a translation."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from csmt.arrays import Ragged
from csmt.decoding.derivations import Derivations
from csmt.decoding.lattice import Lattices
from csmt.decoding.phrase import PhraseDecoder
from csmt.errors import CsmtError
from csmt.ext.lookup import encode_keys
from csmt.lm.automaton import compile_chains
from csmt.model.language_models import OwnModel
from csmt.model.model import Model
from csmt.morphology.segmenter import Reversible
from csmt.text.casing import kind_of, sentence_starts
from csmt.text.marks import visible

_REFERENCE = "reference"
_FORCING_BEAM = 2000


@dataclass(frozen=True)
class Option:
    text: str
    features: dict[str, float]
    tokens: list[str] = field(repr=False)  # as stored


def options_of(model: Model, segments: Iterable[str], weights: dict[str, float]) -> list[Option]:
    """Best first, by their weighted table features."""
    words = model.source_words.lookup(segments)
    tries, table = model.table.tries, model.table.options
    shard = int(words[0]) % len(tries) if len(words) else 0
    if (key := tries[shard].get(encode_keys(words, np.array([0, len(words)]))[0])) is None:
        return []
    row = key + sum(map(len, tries[:shard]))
    found = np.arange(*table.row_offsets[row : row + 2].tolist())
    places = table.word_places(found)
    targets = model.target_words.decode(places.with_values(table.words[places.values]))
    options = [
        Option(visible(" ".join(target)), dict(zip(model.description.table_features, scores, strict=True)), target)
        for target, scores in zip(targets, table.scores[found].tolist(), strict=True)
    ]
    return sorted(options, key=lambda option: -sum(weights[name] * value for name, value in option.features.items()))


def derive(
    model: Model, lattices: Lattices, arc_features: list[str], translation: str, weights: dict[str, float]
) -> Derivations | None:
    """The best derivation of a translation from one sentence's lattice. Its `scores` leave out the word models."""
    if model.description.has_gaps:
        raise CsmtError("only a phrase-based model can score a given translation")
    constrained = copy(model)
    constrained.description = replace(model.description, table_limit=0)
    for tokens in spellings_of(model, translation):
        chains, begins = compile_chains(model.target_words.encode([tokens]))
        reference = OwnModel(
            _REFERENCE, chains | {"begin": begins, "classes": np.arange(len(model.target_words), dtype=np.int32)}
        )
        # The other models score the words alone, and so every derivation alike.
        constrained.language_models = [reference, *(lm for lm in model.language_models if lm.is_bilingual)]
        found = PhraseDecoder(constrained, weights | {_REFERENCE: 1}, arc_features).decode(lattices, _FORCING_BEAM)
        if len(found.words) and found.tokens == tokens:
            return replace(found, model=model)
    return None


def spellings_of(model: Model, translation: str) -> list[list[str]]:
    """The decoder's tokens for a text, with its sentences begun in lowercase and as they are."""
    tokens, lower = model.writer.tokenize(translation), model.writer.language.lower
    starts = sentence_starts(Ragged.from_rows([list(map(kind_of, tokens))])).tolist() if tokens else []
    lowered = [lower(token) if at in starts or model.recaser else token for at, token in enumerate(tokens)]
    spellings = [lowered, tokens] if model.description.text.casing != "none" and lowered != tokens else [tokens]
    if isinstance(joiner := model.writer.segmenter, Reversible):
        return [list(chain.from_iterable(joiner.segment_reversibly(words))) for words in spellings]
    return spellings
