"""The bundled phrasebook as test data."""

import numpy as np

import csmt
from csmt.arrays import Ragged
from csmt.cli.demo import read_columns

BOOK, UNSEEN = read_columns("phrasebook.tsv"), read_columns("unseen.tsv")


def train(out, source="tr", target="en", more=(), size=None, **settings):
    """Train on the phrasebook and `more` pairs."""
    sides = [BOOK[code][:size] + [pair[at] for pair in more] for at, code in enumerate([source, target])]
    csmt.train(source=sides[0], target=sides[1], source_lang=source, target_lang=target, out=out, threads=1, **settings)
    return csmt.Translator(out)


def entries(model):
    """The scores of each phrase pair."""
    options = model.table.options
    sources = Ragged.concatenate(model.table.source_phrases()).tolist()
    rows = Ragged(np.arange(len(options)), options.row_offsets.astype(int)).tolist()
    targets = Ragged(options.words, options.word_offsets).tolist()
    return {(tuple(s), tuple(targets[o])): options.scores[o] for s, row in zip(sources, rows, strict=True) for o in row}


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(path, lines):
    path.write_bytes("".join(line + "\n" for line in lines).encode())
    return path
