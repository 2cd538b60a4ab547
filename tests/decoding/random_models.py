"""Small random models, and a search that tries everything, written from Moses' rules and sharing no code with ours."""

import math
import random
from dataclasses import dataclass

import kenlm
import numpy as np

from csmt.arrays import Ragged
from csmt.lm.arpa import write_arpa
from csmt.lm.kneser_ney import estimate
from csmt.model.description import Description, LanguageModel
from csmt.model.language_models import save_language_model
from csmt.model.model import save_vocabularies, seal
from csmt.tables.options import NO_IDS, REORDERING_FEATURES, Options
from csmt.tables.table import PhraseTable
from csmt.text.vocabulary import Vocabulary

SOURCE, TARGET = list("abcde"), list("tuvwxyz")


@dataclass
class RandomModel:
    description: Description
    table: dict  # source words -> [(target words, scores, reordering scores)]
    lms: list

    def sentence(self, rng):
        return rng.choices([*SOURCE, "q"], k=rng.randint(1, 5))

    def derivations(self, arcs):
        """(text, score) of every derivation of a lattice of (start, end, word, score) arcs."""
        last = max(end for _, end, _, _ in arcs)
        distance = _shortest_paths(arcs, last)
        for path in _paths(arcs, 0, last):
            words, bonus = [word for _, _, word, _ in path], sum(score for *_, score in path)
            nodes = [0, *(end for _, end, _, _ in path)]
            for steps in self._orders(words, lambda a, b, nodes=nodes: distance[nodes[min(a, b)], nodes[max(a, b)]]):
                text = " ".join(word for *_, option in steps for word in option[0])
                yield text, bonus + self._score(steps, text)

    def _orders(self, words, distance, covered=frozenset(), position=0):
        if len(covered) == len(words):
            yield []
            return
        limit = math.inf if self.description.distortion_limit is None else self.description.distortion_limit
        gap = min(set(range(len(words))) - covered)
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                span = set(range(start, end))
                if span & covered or (start != gap and max(distance(start, position), distance(gap, end)) > limit):
                    continue
                options = self.table.get(tuple(words[start:end]), [])
                if not options and end == start + 1:
                    options = [((words[start],), None, self.description.unknown_reordering)]
                for rest in self._orders(words, distance, covered | span, end) if options else ():
                    yield from ([(start, end, distance(start, position), option), *rest] for option in options)

    def _score(self, steps, text):
        weights = self.description.weights
        score = weights["phrase_penalty"] * len(steps) - weights["word_penalty"] * len(text.split())
        score += sum(weights[f"lm{n}"] * lm.score(text) * math.log(10) for n, lm in enumerate(self.lms))
        covered, left, right, before = set(), None, 0, None
        for start, end, jump, (_, scores, reordering) in steps:
            score -= weights["distortion"] * jump
            score += -100 if scores is None else weights["p"] * scores[0] + weights["q"] * scores[1]
            orientation = 0 if start == right else 1 if end == left else 2
            score += weights[REORDERING_FEATURES[orientation]] * reordering[orientation]
            if before:
                score += weights[REORDERING_FEATURES[3 + orientation]] * before[3 + orientation]
            covered |= set(range(start, end))
            left, right, before = start, end, reordering
            while self.description.reordering == "hierarchical" and (left - 1 in covered or right in covered):
                left, right = left - (left - 1 in covered), right + (right in covered)
        return score


def _paths(arcs, node, last):
    if node == last:
        yield []
    for arc in arcs:
        if arc[0] == node:
            yield from ([arc, *rest] for rest in _paths(arcs, arc[1], last))


def _shortest_paths(arcs, last):
    distance = {(node, node): 0 for node in range(last + 1)}
    for start, end, _, _ in sorted(arcs):
        for origin in range(start + 1):
            if (origin, start) in distance:
                distance[origin, end] = min(distance.get((origin, end), math.inf), distance[origin, start] + 1)
    return distance


def make_model(folder, seed):
    rng = random.Random(seed)
    source_words, target_words = Vocabulary(SOURCE), Vocabulary(TARGET)
    table = {}
    for length, count in [(1, 6), (2, 12), (3, 12)]:
        for _ in range(count):
            table[tuple(rng.choices(SOURCE, k=length))] = [
                (tuple(rng.choices(TARGET, k=rng.choice([0, 1, 1, 2, 4]))), _logs(rng, 2), _logs(rng, 6))
                for _ in range(rng.randint(1, 2))
            ]
    sources, targets, scores, reorderings = zip(*[(s, *option) for s in table for option in table[s]], strict=True)
    words = target_words.encode(targets)
    links = np.ones(len(words.values), np.uint8)
    scores, reorderings = np.array(scores, np.float32), np.array(reorderings, np.float32)
    options = Options(NO_IDS, scores, words.offsets, words.values, links, NO_IDS, np.arange(len(scores)), reorderings)
    PhraseTable.from_phrases(source_words.encode(sources), options, len(source_words)).save(folder / "table")
    save_vocabularies(folder, source_words, target_words)

    lms = []
    for number in range(rng.randint(1, 2)):
        text = Ragged.from_rows([[rng.randint(3, 8) for _ in range(rng.randint(1, 7))] for _ in range(40)])
        ngrams = estimate(text, len(target_words), rng.randint(2, 5))
        save_language_model(folder / "lm" / f"lm{number}", ngrams)
        with open(folder / f"{number}.arpa", "wb") as file:
            write_arpa(ngrams, target_words.words, file)
        lms.append(kenlm.Model(str(folder / f"{number}.arpa")))

    models = tuple(LanguageModel(f"lm{number}") for number in range(len(lms)))
    names = ["p", "q", "distortion", "word_penalty", "phrase_penalty", *REORDERING_FEATURES, *(m.name for m in models)]
    description = Description(
        {name: rng.uniform(-0.2, 1) for name in names} | {"unknown": 1},
        ("p", "q"),
        models,
        reordering=rng.choice(["word", "hierarchical"]),
        unknown_reordering=_logs(rng, 6),
        distortion_limit=rng.choice([0, 2, 3, 4, None]),
    )
    seal(folder, description)
    return RandomModel(description, table, lms)


def _logs(rng, count):
    return tuple(math.log(rng.uniform(0.05, 1)) for _ in range(count))
