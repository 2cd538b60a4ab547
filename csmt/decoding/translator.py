"""Raw text in, raw text out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from csmt.arrays import offsets_of
from csmt.decoding.derivations import Derivations
from csmt.decoding.lattice import TooLong
from csmt.decoding.phrase import PhraseDecoder, search_features
from csmt.decoding.source_lattices import LatticeBuilder
from csmt.decoding.translation import Translation
from csmt.errors import CsmtError
from csmt.model.description import MANIFEST, check_beam
from csmt.model.model import Model
from csmt.parallel import map_in_order, thread_count
from csmt.text.reading import FilePath, read_text

MAX_N_BEST = 100_000

_BATCH_CHARACTERS = 20_000  # enough to hide the cost of a call
_BATCHES_PER_THREAD = 8
_LONG_LIST = 30  # longer n-best lists make batches smaller


class Translator:
    """Translates with a model folder. One translator can serve many threads.

    >>> translator = Translator("model")
    >>> translator.translate("Bunu anlamıyorum.").text
    "I don't understand this."

    `beam` is the one dial of search effort. `weights` replaces some of the model's feature weights.
    """

    def __init__(
        self,
        model: FilePath | Model,
        *,
        beam: int | None = None,
        weights: Mapping[str, float] | None = None,
        lattices: LatticeBuilder | None = None,  # to read lines that are not plain text
    ) -> None:
        self.model = model if isinstance(model, Model) else Model(model)
        description = self.model.description
        self.beam = description.beam if beam is None else beam
        check_beam(self.beam)
        self._lattices = lattices or LatticeBuilder(self.model)
        if odd := {*search_features(description), *self._lattices.features} ^ set(description.weights):
            raise CsmtError(f"{self.model.folder / MANIFEST}: weights do not match features: {', '.join(sorted(odd))}")
        self._decoder = PhraseDecoder(self.model, description.weights, self._lattices.features)
        self._recaser = Translator(self.model.recaser) if self.model.recaser else None
        if weights:
            self.set_weights(weights)

    @property
    def weights(self) -> dict[str, float]:
        return dict(self._decoder.weights)

    def set_weights(self, weights: Mapping[str, float]) -> None:
        """Change some feature weights, for this translator only."""
        if unknown := [name for name in weights if name not in self._decoder.weights]:
            raise CsmtError(f"no feature {unknown[0]!r}; this model has {', '.join(self._decoder.weights)}")
        checked = replace(self.model.description, weights=self.weights | dict(weights))
        self._decoder = PhraseDecoder(self.model, checked.weights, self._lattices.features)

    def translate(self, line: str) -> Translation:
        return self.translate_batch([line])[0]

    def translate_batch(self, lines: Iterable[str], threads: int = 1) -> list[Translation]:
        """One translation for each line, the same on any number of threads."""
        return [best for (best,) in self.n_best_batch(lines, 1, threads)]

    def n_best(self, line: str, n: int) -> list[Translation]:
        """Up to `n` translations with distinct texts, best first."""
        return self.n_best_batch([line], n)[0]

    def n_best_batch(self, lines: Iterable[str], n: int, threads: int = 1) -> list[list[Translation]]:
        if isinstance(lines, str | bytes):
            raise CsmtError("expected a list of lines, found one string")
        lists: list[list[Translation]] = []
        for texts, batch in self.decode(read_text(list(lines)).lines, n, threads):
            lists += listed(texts, batch)
        return lists

    def decode(
        self,
        lines: list[str],
        n_best: int,
        threads: int,
        name: str = "<lines>",
        first_line: int = 1,
        with_features: bool = False,
    ) -> Iterator[tuple[list[str], Derivations]]:
        """Batch by batch, in order, the text of each derivation and the derivations."""
        if not 1 <= n_best <= MAX_N_BEST:
            raise CsmtError(f"--n-best must be from 1 to {MAX_N_BEST}, not {n_best}")

        def decode_batch(batch: range) -> list[tuple[list[str], Derivations] | CsmtError]:
            try:
                texts, derivations = self._decode(lines[batch.start : batch.stop], n_best)
                if with_features:  # on this thread, and not later on the caller's
                    derivations.features  # noqa: B018
                return [(texts, derivations)]
            except TooLong as error:  # the lines before it still get their answers
                at = batch[error.sentence]
                return [*decode_batch(range(batch.start, at)), CsmtError(f"{name}:{first_line + at}: {error.cause}")]

        batches = _batches(lines, thread_count(threads), n_best)
        for result in chain.from_iterable(map_in_order(decode_batch, batches, min(threads, len(batches)) or 1)):
            if isinstance(result, CsmtError):
                raise result
            yield result

    def _decode(self, lines: list[str], n_best: int) -> tuple[list[str], Derivations]:
        batch = self._decoder.decode(self._lattices.build(lines), self.beam, n_best)
        tokens = batch.tokens
        if self._recaser:
            tokens = self._recaser._decoder.decode(
                self._recaser._lattices.of_tokens(batch.words.split(tokens)), 5
            ).tokens
        return self.model.writer.write(tokens, batch.words.offsets, frozenset(batch.new_words)), batch


def listed(texts: list[str], batch: Derivations) -> list[list[Translation]]:
    """The translations of each sentence. Different tokens can spell one text, of which only the best is kept."""
    scores = batch.scores.values.tolist()
    translations = [Translation(text, scores[at], batch, at) for at, text in enumerate(texts)]
    lists = batch.scores.split(translations)
    return lists if len(lists) == len(texts) else list(map(_distinct, lists))


def _distinct(translations: list[Translation]) -> list[Translation]:
    firsts: dict[str, Translation] = {}
    for translation in translations:
        firsts.setdefault(translation.text, translation)
    return list(firsts.values())


def _batches(lines: list[str], threads: int, n_best: int) -> list[range]:
    sizes = offsets_of([len(line) + 1 for line in lines])
    size = _BATCH_CHARACTERS // (1 + n_best // _LONG_LIST)
    if threads > 1:
        size = min(size, int(sizes[-1]) // (threads * _BATCHES_PER_THREAD))
    starts = np.flatnonzero(np.diff(sizes[:-1] // max(size, 1), prepend=-1)).tolist()
    return list(map(range, starts, [*starts[1:], len(lines)]))
