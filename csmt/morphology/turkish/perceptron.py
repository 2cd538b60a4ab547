"""Choosing each word's reading in context, left to right, with an averaged perceptron (after Sak et al. 2007)."""

import math
import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from csmt.text.memo import Memo


class Reading(NamedTuple):
    score: float  # out of context
    root: str
    tags: str


class Example(NamedTuple):
    context: Sequence[str]
    readings: Sequence[Reading]
    right: Collection[int]
    is_annotated: bool = True  # or else the word was never seen in this context, and only its tags are of use


Readings = Sequence[Reading]  # of one word: at least one, the likeliest first

# Steps are small, so that the weights stay on the scale of the log probabilities to which they are added.
_STEP, _BORROWED_STEP = 0.15, 0.03
_MARGIN = 2.0
_EPOCHS = 4
_CASES = ("Acc", "Dat", "Loc", "Abl", "Gen", "Ins", "Equ")
_SURE = 2.0  # a lead in log probability


def _summarize(tags: str) -> tuple[str, str, str]:
    """The last inflectional group, and coarser views of it: its case, and its possessor."""
    group = tags.rpartition("^DB+")[2]
    pos, *rest = group.split("+")
    case = next((tag for tag in rest if tag in _CASES), "")
    possessor = next((tag for tag in rest if tag[:2] in ("P1", "P2", "P3")), "")
    return group, f"{pos}/{case}", f"{'Prop' in rest or pos == 'Prop'}:{possessor}"


_SUMMARIES = Memo(_summarize)


def context_of(words: Sequence[str], readings: Sequence[Readings], chosen: Sequence[Reading], at: int) -> list[str]:
    """What is known around a word: the choices made to its left, and the likeliest readings to its right."""
    left, left_case, _ = _SUMMARIES[chosen[at - 1].tags if at else ""]
    far_left = _SUMMARIES[chosen[at - 2].tags if at > 1 else ""][1]
    next_word, (_, next_root, next_tags) = (words[at + 1], readings[at + 1][0]) if at + 1 < len(words) else _EDGE
    right, right_case, right_owner = _SUMMARIES[next_tags]
    far_right = _SUMMARIES[readings[at + 2][0].tags if at + 2 < len(words) else ""][1]
    owner = next((r for r in reversed(chosen[max(at - 5, 0) : at]) if r.tags.endswith("Gen")), None)
    return [
        f"case {words[at][:1].isupper()} {words[at].isupper()} {at == 0} {next_word[:1].isupper()}",
        f"left {left}",
        f"lefts {far_left} {left_case}",
        f"left-word {words[at - 1] if at else ''}",
        f"right {right}",
        f"rights {right_case} {far_right}",
        f"right-root {next_root}",
        f"around {left_case} {right_case} {right_owner}",
        f"owner {owner and (owner.root if owner.tags.startswith('Pron') else 'noun')}",
    ]


_EDGE = "", Reading(0.0, "", "")


def _features(reading: Reading, is_annotated: bool) -> tuple[Sequence[str], Sequence[str]]:
    """The views of a reading that are crossed with its context, and those that count alone."""
    summary = _SUMMARIES[reading.tags]
    if not is_annotated:
        return summary, ()
    whole = f"{reading.root}+{reading.tags}"
    groups = reading.tags.split("^DB+")
    alone = [whole, reading.tags, f"{reading.root}/{groups[0].partition('+')[0]}", f"{reading.root}>{summary[1]}"]
    return (*summary, whole), [*alone, f"{len(groups)} groups", *(f"^{group}" for group in groups)]


@dataclass
class Perceptron:
    weights: dict[str, dict[str, float]] = field(default_factory=dict)  # context, or "" for any → view → weight

    def choose(self, words: Sequence[str], readings: Sequence[Readings]) -> list[Reading]:
        chosen = [options[0] for options in readings]
        for at, options in enumerate(readings):
            if len(options) > 1:
                scores = self._scores(context_of(words, readings, chosen, at), options, "" in self.weights)
                chosen[at] = options[scores.index(max(scores))]
        return chosen

    def _scores(self, context: Sequence[str], readings: Readings, is_annotated: bool) -> list[float]:
        weights = self.weights
        rows = [weights[fact] for fact in context if fact in weights]
        scores = []
        for reading in readings:
            crossed, alone = _features(reading, is_annotated)
            score = reading.score
            for view in crossed:
                for row in rows:
                    if view in row:
                        score += row[view]
            for view in alone:
                score += weights[""].get(view, 0.0)
            scores.append(score)
        return scores


def train_perceptron(examples: Iterable[Example]) -> Perceptron:
    examples = [example for example in examples if 0 < len(example.right) < len(example.readings)]
    model = Perceptron({"": {}} if any(example.is_annotated for example in examples) else {})
    lateness: defaultdict[tuple[str, str], float] = defaultdict(float)  # each change times when it was made
    shuffle, clock = random.Random(0).shuffle, 0
    for _ in range(_EPOCHS):
        shuffle(examples)
        for context, readings, right, is_annotated in examples:
            clock += 1
            scores = model._scores(context, readings, is_annotated)
            best = max(right, key=scores.__getitem__)
            rival = max((at for at in range(len(readings)) if at not in right), key=scores.__getitem__)
            if scores[best] - scores[rival] < _MARGIN:
                size = _STEP if is_annotated else _BORROWED_STEP
                for at, step in ((best, size), (rival, -size)):
                    crossed, alone = _features(readings[at], is_annotated)
                    for fact, views in (("", alone), *((fact, crossed) for fact in context)):
                        for view in views:
                            row = model.weights.setdefault(fact, {})
                            row[view] = row.get(view, 0.0) + step
                            lateness[fact, view] += step * clock
    averaged: dict[str, dict[str, float]] = {}
    for (fact, view), late in lateness.items():
        if weight := round(model.weights[fact][view] - late / clock, 2):
            averaged.setdefault(fact, {})[view] = weight
    return Perceptron(averaged)


def annotated_examples(
    words: Sequence[str], readings: Sequence[Readings], right: Sequence[Sequence[int]]
) -> Iterator[Example]:
    """The choices of a sentence whose right readings are known."""
    chosen = [options[indices[0] if indices else 0] for options, indices in zip(readings, right, strict=True)]
    for at, options in enumerate(readings):
        if len(options) > 1:
            yield Example(context_of(words, readings, chosen, at), options, right[at])


def borrowed_examples(sentences: Iterable[tuple[Sequence[str], Sequence[Readings]]]) -> Iterator[Example]:
    """Examples from plain text. `evi` may be accusative or possessed, but `arabayı` and `arabası` are one each.

    So an ambiguous word draws a reading by its probability, and borrows the context of a sure word with that ending.
    """
    ambiguous = []
    sure = defaultdict(list)
    for words, readings in sentences:
        for at, options in enumerate(readings):
            if len(options) == 1 or options[0].score - options[1].score > _SURE:
                sure[_SUMMARIES[options[0].tags][1:]].append((words, readings, at))
            else:
                ambiguous.append(options)
    draw = random.Random(0)
    for options in ambiguous:
        groups = [_SUMMARIES[option.tags][1:] for option in options]
        (group,) = draw.choices(groups, [math.exp(option.score - options[0].score) for option in options])
        if group in sure:
            words, readings, at = draw.choice(sure[group])
            context = context_of(words, readings, [first for first, *_ in readings[:at]], at)
            yield Example(context, options, [at for at, other in enumerate(groups) if other == group], False)
