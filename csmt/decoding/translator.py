"""Raw text in, raw text out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from csmt.arrays import offsets_of
from csmt.decoding.decoder import Decoder, search_features
from csmt.decoding.joined import Batch
from csmt.decoding.lattice import TooLong
from csmt.decoding.lines import Lines
from csmt.decoding.overrides import Glossary, Overrides, read_glossary
from csmt.decoding.phrase import PhraseDecoder
from csmt.decoding.profile import note_lines, phase
from csmt.decoding.source_lattices import LatticeBuilder
from csmt.decoding.translation import Translation
from csmt.decoding.transliteration import Transliterator
from csmt.errors import CsmtError
from csmt.model.description import MANIFEST, check_beam
from csmt.model.ensemble import is_ensemble
from csmt.model.model import Model
from csmt.parallel import map_in_order, thread_count
from csmt.text.reading import FilePath, read_text

if TYPE_CHECKING:
    from csmt.decoding.inspection import Option
    from csmt.lm.language_model import LanguageModel
    from csmt.model.in_memory import Phrases

MAX_N_BEST = 100_000

_BATCH_CHARACTERS = 20_000  # enough to hide the cost of a call
_BATCHES_PER_THREAD = 8
_LONG_LIST = 30  # longer n-best lists and wider beams make batches smaller, so that an interrupt is soon heard
_RECASING_BEAM = 5


class Translator:
    """Translates with a model folder. One translator can serve many threads.

    >>> translator = Translator("model")
    >>> translator.translate("Bunu anlamıyorum.").text
    "I don't understand this."

    `beam` is the one dial of search effort. `weights` replaces some of the model's feature weights. `glossary` is a
    CSV, TSV or TMX file, or a dict, of terms and the translations that they must get.
    """

    def __new__(cls, model: FilePath | Model, **options: Any) -> "Translator":
        if isinstance(model, Model) or not is_ensemble(Path(model)):
            return super().__new__(cls)
        from csmt.decoding.ensemble import EnsembleTranslator

        return super().__new__(EnsembleTranslator)

    @phase("load")
    def __init__(
        self,
        model: FilePath | Model,
        *,
        beam: int | None = None,
        weights: Mapping[str, float] | None = None,
        glossary: Glossary | None = None,
        lattices: LatticeBuilder | None = None,  # to read lines that are not plain text
    ) -> None:
        self.model = model if isinstance(model, Model) else Model(model)
        description = self.model.description
        self.beam = description.beam if beam is None else beam
        check_beam(self.beam)
        self._glossary = {} if glossary is None else read_glossary(glossary, self.model)
        overrides = Overrides(self.model, self._glossary) if self._glossary or self.model.corrections else None
        letters = self.model.transliterator
        transliterator = Transliterator(Translator(letters).n_best_batch, self.model.target_words) if letters else None
        self._lattices = lattices or LatticeBuilder(self.model, overrides, transliterator)
        if odd := {*search_features(description), *self._lattices.features} ^ set(description.weights):
            raise CsmtError(f"{self.model.folder / MANIFEST}: weights do not match features: {', '.join(sorted(odd))}")
        self._decoder = _decoder_type(self.model)(self.model, description.weights, self._lattices.features)
        self._recaser = Translator(self.model.recaser) if self.model.recaser else None
        if weights:
            self.set_weights(weights)

    @classmethod
    def from_phrases(cls, phrases: "Phrases", lm: "LanguageModel | FilePath | None" = None, **options: Any) -> Self:
        """A translator of tokens with no training, from `{"la casa": {"the house": 0.8, "home": 0.2}}`.

        `lm` is a `csmt.LanguageModel` or an ARPA file. `options` are those of the constructor.
        """
        from csmt.model.in_memory import temporary_model

        return cls(temporary_model(phrases, lm), **options)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the same folder, and so shares its mapped memory."""
        options: dict[str, Any] = {"beam": self.beam, "weights": self.weights, "glossary": self._glossary}
        return partial(type(self), self.model.folder.resolve(), **options), ()

    @property
    def weights(self) -> dict[str, float]:
        return dict(self._decoder.weights)

    def set_weights(self, weights: Mapping[str, float]) -> None:
        """Change some feature weights, for this translator only."""
        if unknown := [name for name in weights if name not in self._decoder.weights]:
            raise CsmtError(f"no feature {unknown[0]!r}; this model has {', '.join(self._decoder.weights)}")
        checked = replace(self.model.description, weights=self.weights | dict(weights))
        self._decoder = _decoder_type(self.model)(self.model, checked.weights, self._lattices.features)

    def translate(self, line: str) -> Translation:
        """One line. Its text, score and details are the fields of the result."""
        return self.translate_batch([line])[0]

    def translate_batch(self, lines: Iterable[str], threads: int = 1) -> list[Translation]:
        """One translation for each line, the same on any number of threads."""
        return [best for (best,) in self.n_best_batch(lines, 1, threads)]

    def n_best(self, line: str, n: int) -> list[Translation]:
        """Up to `n` translations with distinct texts, best first."""
        return self.n_best_batch([line], n)[0]

    def n_best_batch(self, lines: Iterable[str], n: int, threads: int = 1) -> list[list[Translation]]:
        if isinstance(lines, str | bytes) or not isinstance(lines, Iterable):
            raise CsmtError(f"expected a list of lines, found one {type(lines).__name__}")
        lists: list[list[Translation]] = []
        for texts, batch in self.decode(read_text(list(lines)).lines, n, threads):
            lists += listed(texts, batch)
        return lists

    def options(self, phrase: str) -> "list[Option]":
        """What the table holds for a source phrase, best first."""
        from csmt.decoding.inspection import options_of

        segments = self.model.segmenters[0].segment(self.model.reader.tokenize(phrase))
        return options_of(self.model, chain.from_iterable(segments), self.weights)

    def score(self, line: str, translation: str) -> Translation | None:
        """The best way for the model to write this translation of a sentence, or None if it finds none."""
        from csmt.decoding.inspection import derive

        try:
            found = derive(self.model, self._lattices.build([line]), self._lattices.features, translation, self.weights)
        except TooLong as error:
            raise CsmtError(f"<lines>:1: {error.cause}") from None
        if found is None:
            return None
        score = sum(weight * float(found.features[name][0]) for name, weight in self.weights.items())
        return Translation(translation, score, found, 0)

    def decode(
        self,
        lines: list[str],
        n_best: int,
        threads: int,
        name: str = "<lines>",
        first_line: int = 1,
        with_features: bool = False,
    ) -> Iterator[tuple[list[str], Batch]]:
        """Batch by batch, in order, the text of each derivation and the derivations."""
        check_n_best(n_best)

        def decode_batch(batch: range) -> list[tuple[list[str], Batch] | CsmtError]:
            try:
                texts, derivations = self._decode(lines[batch.start : batch.stop], n_best)
                if with_features:  # on this thread, and not later on the caller's
                    derivations.features  # noqa: B018
                note_lines(lines[batch.start : batch.stop], first_line + batch.start, self._decode, n_best)
                return [(texts, derivations)]
            except TooLong as error:  # the lines before it still get their answers
                at = batch[error.sentence]
                return [*decode_batch(range(batch.start, at)), CsmtError(f"{name}:{first_line + at}: {error.cause}")]

        batches = _batches(lines, thread_count(threads), max(n_best, self.beam // 10))
        for result in chain.from_iterable(map_in_order(decode_batch, batches, min(threads, len(batches)) or 1)):
            if isinstance(result, CsmtError):
                raise result
            yield result

    def _decode(self, texts: list[str], n_best: int) -> tuple[list[str], Batch]:
        lines = Lines(texts, self.model.reader)
        try:
            with phase("tokenise and segment"):
                lattices = self._lattices.build(lines.sentences)
            batch = lines.join(self._decoder.decode(lattices, self.beam, n_best), n_best)
        except TooLong as error:
            raise TooLong(lines.line_of(error.sentence), error.cause) from None
        tokens = self._recaser._recase(batch.words.split(batch.tokens)) if self._recaser else batch.tokens
        with phase("join and detokenise"):
            written = self.model.writer.write(*lines.with_tags(tokens, batch), frozenset(batch.new_words))
        if overrides := self._lattices.overrides:
            remembered = list(map(overrides.remembered, texts))
            written = [remembered[line] or text for line, text in zip(batch.scores.row_ids(), written, strict=True)]
        return written, batch

    def _recase(self, sentences: list[list[str]]) -> list[str]:
        return self._decoder.decode(self._lattices.of_tokens(sentences), _RECASING_BEAM).tokens


def check_n_best(n_best: int) -> None:
    if not 1 <= n_best <= MAX_N_BEST:
        raise CsmtError(f"--n-best must be from 1 to {MAX_N_BEST}, not {n_best}")


def _decoder_type(model: Model) -> type[Decoder]:
    if not model.description.has_gaps:
        return PhraseDecoder
    from csmt.decoding.chart import ChartDecoder

    return ChartDecoder


def listed(texts: list[str], batch: Batch) -> list[list[Translation]]:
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
