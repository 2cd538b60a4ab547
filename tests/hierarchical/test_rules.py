import math
import random
from collections import Counter, defaultdict
from itertools import combinations, product

import numpy as np
import pytest

from csmt.arrays import Ragged
from csmt.storage import load_arrays
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.labels import cluster_labels, nearest_node_labels
from csmt.tables.rule_occurrences import Limits, Occurrences
from csmt.tables.rules import RuleTableBuilder
from csmt.tables.table import PhraseTable

FEATURES = ("phrase", "inverse_phrase", "lexical", "one_gap", "two_gaps", "swapped")
N_WORDS = 12


def random_pairs(rng, count=12):
    pairs = []
    for _ in range(count):
        source, target = (rng.choices(range(3, N_WORDS), k=rng.randint(1, 12)) for _ in range(2))
        near = [(f, f * len(target) // len(source) + rng.choice([0, 0, 0, 1, -2])) for f in range(len(source))]
        pairs.append((source, target, sorted({(f, e) for f, e in near if 0 <= e < len(target) and rng.random() < 0.8})))
    return pairs


def aligned(pairs):
    sources, targets, links = zip(*pairs, strict=True)
    flat = np.array([link for row in links for link in row], np.int32).reshape(-1, 2)
    rows = Ragged.from_lengths(flat, list(map(len, links)))
    return AlignedCorpus.build(Ragged.from_rows(sources), Ragged.from_rows(targets), rows)


def spans(words):
    return [range(start, end) for start, end in combinations(range(len(words) + 1), 2) if end - start <= 10]


def cut(words, frame, gaps):
    starts = {gap[0]: number for number, gap in enumerate(gaps, 1)}
    return tuple(starts.get(at, words[at]) for at in frame if at in starts or not any(at in gap for gap in gaps))


def rules_of(source, target, links, limits):
    """(source side, target side, count, the target spans of the frame and gaps), straight from the definition."""
    boxes = [
        (f, e)
        for f, e in product(spans(source), spans(target))
        if any(i in f for i, _ in links) and all((i in f) == (j in e) for i, j in links)
    ]
    linked = [{link[side] for link in links} for side in (0, 1)]
    nesting = [box for box in boxes if limits.loose or all({box[s][0], box[s][-1]} <= linked[s] for s in (0, 1))]
    for f, e in boxes:
        inner = [(g, h) for g, h in nesting if set(g) <= set(f) and set(h) <= set(e) and len(g) >= limits.min_gap]
        choices = [()] * (len(f) <= limits.max_length)
        for gaps in [*combinations(inner, 1), *combinations(inner, 2)] if (f, e) in nesting else []:
            is_apart = len(gaps) == 1 or (gaps[0][0].stop < gaps[1][0].start and not set(gaps[0][1]) & set(gaps[1][1]))
            holes = [g for g, _ in gaps]
            if is_apart and len(cut(source, f, holes)) <= 5 and (linked[0] & set(f)).difference(*holes):
                choices.append(gaps)
        for gaps in choices:
            sides = cut(source, f, [g for g, _ in gaps]), cut(target, e, [h for _, h in gaps])
            yield *sides, 1 / len(choices), [e, *(h for _, h in gaps)]


def stored_rules(folder):
    table = PhraseTable.load(folder)
    options = table.options
    sources = Ragged.concatenate(table.source_phrases()).tolist()
    targets = Ragged(options.words, options.word_offsets).tolist()
    rows = np.repeat(np.arange(len(sources)), np.diff(options.row_offsets.astype(int)))
    return {(tuple(sources[row]), tuple(targets[at])): at for at, row in enumerate(rows)}, options


def build(folder, occurrences, labels=None, n_shards=3, threads=1):
    (folder / "scratch").mkdir(parents=True)
    RuleTableBuilder(occurrences, N_WORDS, FEATURES, n_shards, folder / "scratch", labels).build(folder / "t", threads)
    return stored_rules(folder / "t")


@pytest.mark.parametrize("limits", [Limits(5, 2, True, False), Limits(7, 1, False, False)])
@pytest.mark.parametrize("seed", range(2))
def test_rules_counts_and_labellings_follow_the_definition(tmp_path, monkeypatch, seed, limits):
    monkeypatch.setattr("csmt.tables.rules.MAX_TARGETS", 10_000)
    pairs = random_pairs(random.Random(seed))
    occurrences = Occurrences(aligned(pairs), limits)
    found, options = build(tmp_path, occurrences, occurrences.pairs["lengths"][:, 1] % 3)
    counts, totals, labellings = Counter(), Counter(), defaultdict(Counter)
    for source, target, count, nodes in (rule for pair in pairs for rule in rules_of(*pair, limits)):
        counts[source, target] += count
        totals.update({("source", source): count, ("target", tuple(max(word, 2) for word in target)): count})
        labellings[source, target][(*(len(node) % 3 for node in nodes), 0, 0)[:3]] += count
    assert found.keys() == counts.keys()

    labels = load_arrays(tmp_path / "t" / "labels")
    discounts = defaultdict(list)
    for (source, target), at in found.items():
        phrase, inverse, _, one_gap, two_gaps, swapped = options.scores[at].tolist()
        count, gaps = counts[source, target], [word for word in target if word < 3]
        target_total = totals["target", tuple(max(word, 2) for word in target)]
        assert phrase - inverse == pytest.approx(math.log(target_total / totals["source", source]), abs=1e-4)
        discounts[math.ceil(count - 1e-4)].append(math.exp(phrase) * totals["source", source] / count)
        assert (-one_gap, -two_gaps, -swapped) == (len(gaps) == 1, len(gaps) == 2, gaps == [2, 1])
        own = slice(*labels["offsets"][at : at + 2])
        shares = dict(zip(map(tuple, labels["labels"][own].tolist()), labels["shares"][own] * count, strict=True))
        assert shares == pytest.approx(dict(labellings[source, target]), rel=1e-4)
    assert all(max(shares) - min(shares) < 1e-3 and max(shares) < 1.001 for shares in discounts.values())


def test_gaps_add_nothing_to_lexical_weights_and_links(tmp_path):
    pairs = [([3, 4, 5], [8, 7, 6], [(0, 2), (1, 1), (2, 0)]), ([4, 3], [9, 10], [(0, 0), (1, 1)])]
    found, options = build(tmp_path, Occurrences(aligned(pairs), Limits(7, 1, False, False)))
    at = found[(1, 4, 2), (2, 7, 1)]
    assert options.scores[at, FEATURES.index("lexical")] == pytest.approx(math.log(1 / 2))
    assert Ragged(options.links, options.word_offsets)[at].tolist() == [0, 0b10, 0]


def test_the_table_does_not_depend_on_shards_or_threads(tmp_path):
    occurrences = Occurrences(aligned(random_pairs(random.Random(5), 60)), Limits(5, 1, True, True))
    (one, first), (many, second) = (build(tmp_path / str(n), occurrences, None, n, n) for n in (1, 4))
    assert one.keys() == many.keys()
    assert np.isfinite(first.scores).all()
    assert first.scores[list(one.values())] == pytest.approx(second.scores[[many[rule] for rule in one]], abs=1e-5)
    assert PhraseTable.load(tmp_path / "4" / "t").translatable_words()[3:].all()


def test_a_span_takes_the_label_of_the_nearest_node():
    words = list(range(3, 9))
    occurrences = Occurrences(aligned([(words, words, [(at, at) for at in range(6)])] * 2), Limits(7, 1, False, False))
    nodes = {(at, at + 1): 1 for at in range(6)} | {(0, 2): 2, (3, 6): 3, (2, 6): 4, (0, 6): 5}
    rows = Ragged.from_lengths(np.array([(*span, label) for span, label in nodes.items()] * 2), [len(nodes)] * 2)
    for pair, label in zip(occurrences.pairs, nearest_node_labels(occurrences, rows), strict=True):
        start = pair["starts"][1] % 6
        end = start + pair["lengths"][1]
        costs = {span: (abs(span[0] - start) + abs(span[1] - end), span[0] - span[1]) for span in nodes}
        assert label in [nodes[span] for span in nodes if costs[span] == min(costs.values())]


def test_clusters_part_phrases_of_different_classes():
    rng = random.Random(0)
    pairs = [([word], [word], [(0, 0)]) for word in rng.choices(range(3, 9), k=200)]
    occurrences = Occurrences(aligned(pairs), Limits(7, 1, False, False))
    classes = occurrences.corpus.target.values % 2
    labels = cluster_labels(occurrences, [classes, classes], 2)
    assert len(set(labels)) == len(set(zip(labels, classes, strict=True))) == 2
