"""Translating with several models, whose translations of each line are then combined."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel

from csmt.arrays import Array, Ragged
from csmt.combination.combiner import MAX_TOKENS, Combiner
from csmt.combination.hypotheses import Speller
from csmt.decoding.derivations import Phrase
from csmt.decoding.overrides import Glossary
from csmt.decoding.translation import Translation
from csmt.decoding.translator import Translator, check_n_best, listed
from csmt.errors import CsmtError
from csmt.model.ensemble import COMBINER, MEMBERS, read_ensemble
from csmt.parallel import map_in_order, thread_count
from csmt.text.markup import is_protected
from csmt.text.reading import FilePath

_BATCH_LINES = 500

Lists = Sequence[list[Translation]]  # of one line, from each member
Scored = list[tuple[str, float]]


class EnsembleTranslator(Translator):
    """What `Translator` gives for an ensemble's folder. `members` are translators too, and `model` is the first's."""

    def __init__(
        self,
        model: FilePath,
        *,
        beam: int | None = None,
        weights: Mapping[str, float] | None = None,
        glossary: Glossary | None = None,
    ) -> None:
        self._folder = Path(model)
        ensemble = read_ensemble(self._folder)
        self.members: dict[str, Translator] = {}
        for name in ensemble.members:
            self.members[name] = Translator(self._folder / MEMBERS / name, beam=beam, glossary=glossary)
            glossary = self.members[name]._glossary  # a file is read once
        self._first = self.members[ensemble.members[0]]
        self.model, self.beam, self._n_votes = self._first.model, self._first.beam, ensemble.n_best
        self._options: dict[str, Any] = {"beam": beam, "glossary": glossary}
        self._combiner, self._speller = Combiner.load(self._folder / COMBINER), Speller(self.model.writer.language)
        self.set_weights(weights or {})

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Translator, self._folder.resolve(), **self._options, weights=self.weights), ()

    @property
    def weights(self) -> dict[str, float]:
        """Named as `member/feature`."""
        return {f"{name}/{key}": value for name, each in self.members.items() for key, value in each.weights.items()}

    def set_weights(self, weights: Mapping[str, float]) -> None:
        if unknown := weights.keys() - self.weights.keys():
            raise CsmtError(f"no feature {min(unknown)!r}; an ensemble's are named like {next(iter(self.weights))!r}")
        for name, member in self.members.items():
            if own := {key.split("/")[1]: value for key, value in weights.items() if key.split("/")[0] == name}:
                member.set_weights(own)

    def options(self, phrase: str) -> Any:
        """Those of the first member."""
        return self._first.options(phrase)

    def score(self, line: str, translation: str) -> Translation | None:
        """By the first member."""
        return self._first.score(line, translation)

    def decode(
        self,
        lines: list[str],
        n_best: int,
        threads: int,
        name: str = "<lines>",
        first_line: int = 1,
        with_features: bool = False,
    ) -> Iterator[tuple[list[str], Any]]:
        check_n_best(n_best)
        threads = min(thread_count(threads), len(lines)) or 1
        for start in range(0, len(lines), _BATCH_LINES):
            some, fault = lines[start : start + _BATCH_LINES], None
            columns: list[list[list[Translation]]] = []
            for member in self.members.values():
                columns.append([])
                try:
                    for decoded in member.decode(some, self._n_votes, threads, name, first_line + start):
                        columns[-1] += listed(*decoded)
                except CsmtError as error:  # the lines before it still get their answers
                    some, fault = some[: len(columns[-1])], error
            rows = list(zip(*columns, strict=False))
            votes = ([[(each.text, each.score) for each in found] for found in row] for row in rows)
            if lists := list(map_in_order(partial(self.vote, n_best=n_best), votes, threads)):
                texts = [text for entries in lists for text, _ in entries]
                scores = Ragged.from_lengths(np.array([s for row in lists for _, s in row]), list(map(len, lists)))
                yield texts, Combined(texts, scores, rows, self._speller)
            if fault:
                raise fault

    def vote(self, row: Sequence[Scored], n_best: int = 1) -> Scored:
        """One line's best combinations, given each member's best translations."""
        votes = dict(zip(self.members, row, strict=True))
        texts, tokenize = [found[0][0] for found in row], self._speller.tokenize
        if any(len(text) > MAX_TOKENS and len(tokenize(text)) > MAX_TOKENS for found in row for text, _ in found):
            return [(texts[0], 0.0)]
        if not any("<" in text or "{" in text for text in texts):
            best = self._combiner.combine(votes)
            others = self._combiner.alternatives(votes, n_best) if n_best > 1 else []
            entries = [
                (best.text, best.score),
                *((text, min(s, best.score)) for text, s in others if text != best.text),
            ]
            owed = self._kept_by_all(texts)
            if not owed - self._kept_by_all([best.text]):
                return [entry for entry in entries if not owed - self._kept_by_all([entry[0]])][:n_best]
        return [(self._combiner.combine(votes, "mbr").text, 0.0)]  # a member's whole line has its tags and terms right

    def _kept_by_all(self, texts: list[str]) -> Counter[Any]:
        """What the texts share that a vote must not lose: numbers and the like, and with a glossary any wording."""
        shared = None
        for words in map(self._speller.words, texts):
            own = Counter([*words, *pairwise(words)] if self._options["glossary"] else filter(is_protected, words))
            shared = own if shared is None else shared & own
        return shared or Counter()


@dataclass(frozen=True)
class Combined:
    """Reads like `Derivations`. Links come from the member whose translation is nearest, and there are no phrases."""

    texts: list[str]
    scores: Ragged
    rows: Sequence[Lists]
    speller: Speller

    @property
    def features(self) -> dict[str, Array]:
        return {"consensus": self.scores.values}

    def source_tokens(self, index: int) -> list[str]:
        return self._nearest(index).source_tokens

    def target_tokens(self, index: int) -> list[str]:
        return self.speller.tokenize(self.texts[index])

    def phrases(self, index: int) -> list[Phrase]:
        return []

    def links(self, index: int) -> list[tuple[int, int]]:
        nearest = self._nearest(index)
        theirs = [self.speller.language.lower(token) for token in nearest.target_tokens]
        blocks = Indel.editops(theirs, self.speller.words(self.texts[index])).as_matching_blocks()
        places = {block.a + at: block.b + at for block in blocks for at in range(block.size)}
        return [(source, places[target]) for source, target in nearest.alignment if target in places]

    def _nearest(self, index: int) -> Translation:
        row = self.rows[int(np.searchsorted(self.scores.offsets, index, "right")) - 1]
        return min((found[0] for found in row), key=lambda each: Indel.distance(each.text, self.texts[index]))
