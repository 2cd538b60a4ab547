"""Cuts a hierarchical model down to the rules that some sentences can use, as Moses' users do before decoding."""

import shutil
from pathlib import Path

import numpy as np

from csmt.arrays import Ragged, ranges
from csmt.decoding.chart import ChartDecoder
from csmt.decoding.source_lattices import LatticeBuilder
from csmt.model.model import TABLE, Model, seal
from csmt.tables.table import PhraseTable

_BATCH = 100


def filter_rules(model: Model, lines: list[str], out: Path) -> None:
    sources: dict[int, list[int]] = {}
    lattices = LatticeBuilder(model)
    decoder = ChartDecoder(model, model.description.weights, lattices.features)
    for start in range(0, len(lines), _BATCH):
        batch = decoder.decode(lattices.build(lines[start : start + _BATCH]), beam=1)
        words = batch.lattices.arcs["word"].tolist()
        spelled: list[list[int]] = []
        for row, arc, prefix in batch.matches[["row", "arc", "prefix"]].tolist():
            spelled.append([*(spelled[prefix] if prefix >= 0 else ()), words[arc] if arc >= 0 else -arc])
            sources[row] = spelled[-1]
    offsets = model.table.options.row_offsets
    rows = np.array([row for row in sources if 0 <= row < len(offsets) - 1])
    starts, sizes = offsets[rows].astype(np.int64), (offsets[rows + 1] - offsets[rows]).astype(np.int64)
    phrases = Ragged.from_rows([sources[row] for row in rows.tolist()]).take(np.repeat(np.arange(len(rows)), sizes))
    options = model.table.options.take(ranges(starts, sizes), sizes)
    shutil.copytree(model.folder, out, ignore=shutil.ignore_patterns(TABLE))
    PhraseTable.from_phrases(phrases, options, len(model.source_words)).save(out / TABLE)
    seal(out, model.description)
