"""The stages that build a table of hierarchical rules."""

import tempfile
from bisect import bisect_left, bisect_right
from pathlib import Path

import numpy as np

from csmt.arrays import offsets_of
from csmt.errors import CsmtError
from csmt.lm.classes import cluster_words
from csmt.pipeline.corpora import load_corpus, load_rows, training_rows
from csmt.pipeline.estimating import shard_count
from csmt.pipeline.stages import Resources, load_text
from csmt.pipeline.views import merge_views
from csmt.progress import say, track
from csmt.storage import load_arrays, save_arrays
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.labellings import MAX_LABELS
from csmt.tables.labels import cluster_labels, nearest_node_labels
from csmt.tables.rule_occurrences import Limits, Occurrences
from csmt.tables.rules import RuleTableBuilder
from csmt.text.language import Language
from csmt.text.trees import Letters, parse, read_trees
from csmt.text.vocabulary import N_RESERVED, index_corpus

_N_WORD_CLASSES = 50
_RULE_COST = 8  # how many times as much memory a token's rules take as its phrase pairs


def rule_table(
    folder: Path,
    resources: Resources,
    source: Path,
    links: Path,
    target: Path,
    held_out: Path | None,
    features: tuple[str, ...],
    limits: Limits,
    nodes: Path | None,
    n_clusters: int,
) -> None:
    """Writes `table` and the source `words`. Labels come from the `nodes` of parse trees, or from clusters."""
    views = merge_views([source], [links], target, held_out)
    n_shards = shard_count(len(views.source.values) * _RULE_COST, resources)
    occurrences = Occurrences(AlignedCorpus.build(views.source, views.target, views.links), limits)
    labels = None
    if nodes:
        rows = training_rows(held_out, len(load_rows(source)))
        labels = nearest_node_labels(occurrences, load_rows(nodes).take(rows))
    elif n_clusters:
        sides = views.source, views.target
        classes = [cluster_words(side, int(side.values.max()) + 1, _N_WORD_CLASSES)[side.values] for side in sides]
        labels = cluster_labels(occurrences, classes, n_clusters)
    save_arrays(folder, {"words": views.source_words.to_array()})
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        builder = RuleTableBuilder(occurrences, len(views.source_words), features, n_shards, Path(scratch), labels)
        builder.build(folder / "table", resources.threads)


def tree_nodes(
    folder: Path,
    resources: Resources,
    texts: Path,
    tokens: Path,
    target: Path,
    language: str,
    trees: Path | None,
    parser: str,
) -> None:
    """Writes a row of (start, end, label) for each training pair, counting in the tokens of `target`.

    A parser's words need not be ours, so a node takes all the tokens that share letters with it.
    """
    letters, lines = Letters(Language(language)), load_text(texts / "target")
    pairs = load_arrays(tokens)["pairs"]
    if trees:
        is_used = np.isin(np.arange(len(lines)), pairs).tolist()
        parses = (tree for tree, is_kept in zip(read_trees(trees, lines, letters), is_used, strict=True) if is_kept)
    else:
        parses = (tree for tree in parse((" ".join(lines[at].split()) for at in pairs.tolist()), parser))
    words, corpus = load_corpus(tokens / "target")
    spans, labels = [], []
    for tree, sentence in zip(
        track(parses, "trees", len(pairs)), words.decode(corpus.slice(0, len(pairs))), strict=True
    ):
        theirs, ours = letters.offsets(tree.words), letters.offsets(sentence)
        nodes = {
            (bisect_right(ours, theirs[start]) - 1, bisect_left(ours, theirs[end])): label
            for start, end, label in tree.nodes
            if theirs[start] < theirs[end] <= ours[-1]
        }
        spans.append(np.array(list(nodes), np.int32).reshape(-1, 2))
        labels.append(list(nodes.values()))

    if not any(labels):
        raise CsmtError(f"{trees or parser}: no sentence has a parse")
    if n_failed := labels.count([]):
        say(f"{n_failed:,} of {len(labels):,} sentences have no parse")
    ids = index_corpus(labels)[1]  # the most frequent first; the rarest share 0
    bounds, firsts = np.concatenate(spans), corpus.offsets[ids.row_ids()][:, None]
    if (n_segments := load_arrays(target).get("n_segments")) is not None:
        segments_before = offsets_of(n_segments)
        bounds = segments_before[firsts + bounds] - segments_before[firsts]
    numbers = ids.values - N_RESERVED + 1
    save_arrays(folder, vars(ids.with_values(np.column_stack([bounds, np.where(numbers < MAX_LABELS, numbers, 0)]))))
