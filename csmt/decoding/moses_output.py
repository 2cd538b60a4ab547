"""Derivations as Moses prints them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from csmt.decoding.derivations import Derivations
from csmt.decoding.moses_lattices import MARKUP_FEATURE
from csmt.metrics.mbr import choose, posteriors
from csmt.moses.features import Feature

_STATEFUL = ("LexicalReordering", "Distortion", "KENLM", "SRILM", "IRSTLM")


def in_moses_order(features: list[Feature]) -> list[Feature]:
    return sorted(features, key=lambda feature: feature.kind not in _STATEFUL)


def weight_lines(features: list[Feature]) -> Iterator[str]:
    """What -show-weights prints, and mert-moses.pl reads."""
    for feature in in_moses_order(features):
        weights = " ".join(f"{weight:.6f}" for weight in feature.weights)
        yield f"{feature.name}= {weights}" if feature.is_tuneable else f"{feature.name} UNTUNEABLE"


@dataclass(frozen=True)
class Printer:
    features: list[Feature]
    marked_features: tuple[str, ...]  # those that share the probability of a supplied translation
    n_best: int
    mbr_size: int  # 0 if the best score decides
    mbr_scale: float
    shows_score: bool
    shows_spans: bool
    shows_links: bool
    lists_spans: bool
    lists_links: bool

    def choices(self, texts: list[str], batch: Derivations) -> list[int]:
        """Each sentence's derivation."""
        firsts = batch.scores.offsets[:-1].tolist()
        if not self.mbr_size:
            return firsts
        lists = (batch.scores[sentence][: self.mbr_size] for sentence in range(len(firsts)))
        return [
            first + choose(texts[first : first + len(scores)], posteriors(scores, self.mbr_scale))
            for first, scores in zip(firsts, lists, strict=True)
        ]

    def best_line(self, text: str, batch: Derivations, derivation: int) -> str:
        if self.shows_spans:
            tokens = batch.target_tokens(derivation)
            spans = [(source, target) for source, target in _spans(batch, derivation) if target]
            text = " ".join(f"{' '.join(tokens[t.start : t.stop])} |{s.start}-{s.stop - 1}|" for s, t in spans)
        if self.shows_score:
            text = f"{batch.scores.values[derivation]:.6g} {text}"
        return f"{text} ||| {links_text(batch, derivation)}" if self.shows_links else text

    def n_best_lines(self, texts: list[str], batch: Derivations, first_number: int) -> Iterator[str]:
        listed = [feature for feature in in_moses_order(self.features) if feature.is_tuneable]
        values = dict(batch.features)
        for name in self.marked_features if MARKUP_FEATURE in values else ():
            values[name] = values[name] + values[MARKUP_FEATURE] / len(self.marked_features)
        columns = [values[part] for feature in listed for part in feature.parts]
        rows = (np.column_stack([*columns, batch.scores.values]) + 0.0).tolist()
        form = " ".join(f"{f.name.replace('%', '%%')}=" + " %.7g" * len(f.parts) for f in listed) + " ||| %.7g"
        for number, derivations in enumerate(batch.scores.split(list(range(len(texts)))), first_number):
            for at in derivations[: self.n_best]:
                fields = [str(number), texts[at], form % tuple(rows[at])]
                if self.lists_spans:
                    fields.append(" ".join(f"{_ends(source)}={_ends(target)}" for source, target in _spans(batch, at)))
                if self.lists_links:
                    fields.append(links_text(batch, at))
                yield " ||| ".join(fields)


def links_text(batch: Derivations, derivation: int) -> str:
    """Phrase by phrase in target order, and by source word within each."""
    phrase_of = [at for at, phrase in enumerate(batch.phrases(derivation)) for _ in range(*phrase.target)]
    links = sorted(batch.links(derivation), key=lambda link: phrase_of[link[1]])
    return " ".join(f"{source}-{target}" for source, target in links)


def _spans(batch: Derivations, derivation: int) -> Iterator[tuple[range, range]]:
    """The source nodes and target words of each phrase. One arc may cover several nodes."""
    matches = batch.matches[batch.steps[derivation][:, 0]]
    for phrase, width in zip(batch.phrases(derivation), (matches["end"] - matches["start"]).tolist(), strict=True):
        yield range(phrase.source[0], phrase.source[0] + width), range(*phrase.target)


def _ends(span: range) -> str:
    return f"{span.start}-{span.stop - 1}" if len(span) > 1 else str(span.start)
