"""How probable each analysis of a word is, learnt from plain text.

A word is a prefix, a stem and a suffix. A stem is either one that other words have used, or a root in a pattern, and
a root is either one that other words have used, or new letters. So a reading wins when the corpus has its stem with
other affixes, or its root in other patterns. Training is incremental EM over word types. Each word is scored with
its own counts taken out, or it would vouch for any reading of itself.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from csmt.arrays import Array
from csmt.morphology.arabic.analysis import ARTICLE, NOUN, Analysis, Prefix, Suffix
from csmt.morphology.arabic.grammar import fixed_analysis, guess_analyses, prefix_priors, suffix_priors
from csmt.morphology.arabic.orthography import fold_alifs, strip_diacritics
from csmt.morphology.arabic.patterns import borrowing_probability, derivations
from csmt.morphology.arabic.stores import pack_numbers, pack_texts, unpack_numbers, unpack_texts
from csmt.morphology.arabic.treebank import GoldWord
from csmt.text.memo import Memo

Ranking = list[tuple[Analysis, float]]
# An analysis, the name of its stem (kind and letters), and the stem's probability as a name or lexicon entry.
Candidate = tuple[Analysis, str, float]

_PASSES = 2
_MAX_TYPES = 100_000
# How many words each prior is worth.
_NEW_STEMS, _NEW_ROOTS, _PRIOR_AFFIXES = 1500, 600, 500
_SURPRISE = 0.4
_NEGLIGIBLE = 0.003
_RARE_AFFIX = 1e-4
_LISTED_STEM = 2e-5
_BARE_NAMES = 0.3  # a new name seldom has affixes, though many start like a clitic
# Counts share one table. A stem's is under its name, a kind's under its letter, and a root's under the root.
_TOKENS, _ROOTS = "#", "roots"


class StemModel:
    """`listed` gives the analyses that a lexicon has for a word. Without any, all that the grammar allows compete."""

    def __init__(self, listed: Callable[[str], list[Analysis]] = lambda word: []) -> None:
        self._listed = listed
        self._counts: dict[str, float] = {}
        self._prefixes = prefix_priors()
        self._suffixes = suffix_priors()
        self._seen: dict[str, str] = {}
        self._derivations = Memo(lambda stem: derivations(stem[0], stem[1:]))

    def fit(self, words: Iterable[str], gold: Iterable[GoldWord] = ()) -> None:
        frequencies: Counter[str] = Counter()
        for word, frequency in Counter(words).items():
            frequencies[strip_diacritics(word)] += frequency
        annotated = defaultdict(set)
        for example in gold:
            annotated[example.word].add(example)
            frequencies[example.word] += 1
        types = [word for word, _ in frequencies.most_common(_MAX_TYPES) if not fixed_analysis(word)]
        candidates = {word: self._candidates(word, annotated.get(word, ())) for word in types}
        counts = self._counts = defaultdict(float)
        self._prefixes, self._suffixes = prefix_priors(), suffix_priors()
        claims: dict[str, list[tuple[str, float]]] = {}
        rankings = {}
        for _ in range(_PASSES):
            for word in types:
                for name, count in claims.get(word, ()):
                    counts[name] = max(counts[name] - count, 0)
                rankings[word] = self._rank(candidates[word], frequencies[word])
                claims[word] = self._claims(rankings[word], frequencies[word])
                for name, count in claims[word]:
                    counts[name] += count
            self._fit_affixes(rankings.values())
        self._counts = {name: count for name, count in counts.items() if count > _NEGLIGIBLE}
        self._seen = {
            word: " ".join("|".join((*candidate[0].fields(), f"{share:.3f}")) for candidate, share in ranking)
            for word, ranking in rankings.items()
        }

    def rank(self, word: str) -> Ranking:
        """The likely analyses with their probabilities, the best first."""
        if seen := self._seen.get(word):
            entries = (entry.split("|") for entry in seen.split())
            return [(Analysis.from_fields(fields), float(fields[-1])) for fields in entries]
        if fixed := fixed_analysis(word):
            return [(fixed, 1.0)]
        return [(candidate[0], share) for candidate, share in self._rank(self._candidates(word), 1)]

    def to_arrays(self) -> dict[str, Array]:
        prefixes = {"|".join((kind, *prefix)): p for (kind, prefix), p in self._prefixes.items()}
        suffixes = {
            "|".join((kind, "+" * article, *suffix)): p for (kind, article, suffix), p in self._suffixes.items()
        }
        tables = pack_numbers("prefixes", prefixes) | pack_numbers("suffixes", suffixes)
        return tables | pack_numbers("counts", self._counts) | pack_texts("seen", self._seen)

    def restore(self, arrays: Mapping[str, Array]) -> None:
        prefixes, suffixes = (
            [(key.split("|"), p) for key, p in unpack_numbers(name, arrays).items()]
            for name in ("prefixes", "suffixes")
        )
        self._prefixes = {(kind, Prefix(*parts)): p for (kind, *parts), p in prefixes}
        self._suffixes = {(kind, bool(article), Suffix(*parts)): p for (kind, article, *parts), p in suffixes}
        self._counts = unpack_numbers("counts", arrays)
        self._seen = unpack_texts("seen", arrays)

    def _candidates(self, word: str, examples: Iterable[GoldWord] = ()) -> list[Candidate]:
        listed = self._listed(word)
        analyses = guess_analyses(word)
        if listed:  # the word may still be a name that the lexicon lacks
            analyses = listed + [a for a in analyses if a.kind == NOUN and not any(a.suffix) and a not in listed]
        if attested := {analysis for example in examples for analysis in example.closest(analyses)}:
            analyses = [analysis for analysis in analyses if analysis in attested]
        extra = dict.fromkeys(listed, _LISTED_STEM)
        if not word.startswith(ARTICLE):
            extra.setdefault(Analysis.whole(word, NOUN), _BARE_NAMES * borrowing_probability(fold_alifs(word)))
        return [(a, a.kind + fold_alifs(a.stem), extra.get(a, 0)) for a in analyses]

    def _rank(self, candidates: list[Candidate], frequency: int) -> list[tuple[Candidate, float]]:
        count = self._counts.get
        n_roots = count(_ROOTS, 0) + _NEW_ROOTS
        scores = []
        for (kind, prefix, _, suffix), stem, as_new in candidates:
            for root, pattern, letters in self._derivations[stem]:
                as_new += pattern * (count(root, 0) + _NEW_ROOTS * letters) / n_roots
            affixes = self._prefixes.get((kind, prefix), _RARE_AFFIX)
            affixes *= self._suffixes.get((kind, prefix.article != "", suffix), _RARE_AFFIX)
            if frequency > 1:
                # Rare affixes are a poor account of a word that outnumbers the other forms of its stem, like a name.
                affixes **= 1 + _SURPRISE * math.log1p((frequency - 1) / (count(_TOKENS + stem, 0) + 1))
            scores.append(affixes * (count(stem, 0) + _NEW_STEMS * as_new) / (count(kind, 0) + _NEW_STEMS))
        total = sum(scores)
        ranked = [
            (c, score / total) for c, score in zip(candidates, scores, strict=True) if score > _NEGLIGIBLE * total
        ]
        return sorted(ranked, key=lambda pair: -pair[1])

    def _claims(self, ranking: list[tuple[Candidate, float]], frequency: int) -> list[tuple[str, float]]:
        """What a word adds to the counts."""
        count = self._counts.get
        claims = []
        for (analysis, stem, _), share in ranking:
            first_use = share / (1 + count(stem, 0))  # a stem uses its root once, however many words share it
            claims += [(stem, share), (analysis.kind, share), (_TOKENS + stem, share * frequency), (_ROOTS, first_use)]
            roots = [
                (root, p * (count(root, 0) + _NEW_ROOTS * letters)) for root, p, letters in self._derivations[stem]
            ]
            total = sum(weight for _, weight in roots)
            claims += [(root, first_use * weight / total) for root, weight in roots if weight > _NEGLIGIBLE * total]
        return claims

    def _fit_affixes(self, rankings: Iterable[list[tuple[Candidate, float]]]) -> None:
        prefixes = defaultdict(float, {key: _PRIOR_AFFIXES * prior for key, prior in prefix_priors().items()})
        suffixes = defaultdict(float, {key: _PRIOR_AFFIXES * prior for key, prior in suffix_priors().items()})
        for ranking in rankings:
            for ((kind, prefix, _, suffix), _, _), share in ranking:
                prefixes[kind, prefix] += share
                suffixes[kind, prefix.article != "", suffix] += share
        total = sum(prefixes.values())
        totals: defaultdict[tuple[str, bool], float] = defaultdict(float)
        for key, count in suffixes.items():
            totals[key[:2]] += count
        self._prefixes = {key: count / total for key, count in prefixes.items()}
        self._suffixes = {key: count / totals[key[:2]] for key, count in suffixes.items()}
