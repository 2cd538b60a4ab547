"""The stages that link words."""

from pathlib import Path

import numpy as np

from csmt.alignment.links import unite
from csmt.alignment.training import align_corpus
from csmt.arrays import Ragged
from csmt.pipeline.corpora import load_corpus, load_rows
from csmt.pipeline.stages import Resources, share
from csmt.storage import load_arrays, save_arrays


def align(folder: Path, resources: Resources, source: Path, target: Path, symmetrization: str) -> None:
    (source_words, sources), (target_words, targets) = load_corpus(source), load_corpus(target)
    targets = targets.slice(0, len(sources))
    links = align_corpus(
        source_words, sources, target_words, targets, symmetrization=symmetrization, threads=resources.threads
    )
    save_arrays(folder, vars(links))


def project(folder: Path, resources: Resources, links: Path, segments: Path, words: Path) -> None:
    """Link each word to all that its segments are linked to. Morphemes align better than rare words do."""
    rows, n_segments = load_rows(links), load_arrays(segments)["n_segments"]
    sentences = rows.row_ids()
    word_of = np.repeat(np.arange(len(n_segments)), n_segments)
    positions = (
        word_of[load_rows(segments).offsets[sentences] + rows.values[:, 0]] - load_rows(words).offsets[sentences]
    )
    projected = Ragged(np.stack([positions, rows.values[:, 1]], axis=1).astype(np.int32), rows.offsets)
    save_arrays(folder, vars(unite(projected)[0]))


def part(folder: Path, resources: Resources, whole: Path, name: str) -> None:
    """One subfolder of another stage."""
    share(whole / name, folder)
