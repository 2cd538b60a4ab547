"""The bundled phrasebook as test data."""

import csmt
from csmt.cli.demo import read_columns

BOOK, UNSEEN = read_columns("phrasebook.tsv"), read_columns("unseen.tsv")


def train(out, source="tr", target="en", more=(), size=None, **settings):
    """Train on the phrasebook and `more` pairs."""
    sides = [BOOK[code][:size] + [pair[at] for pair in more] for at, code in enumerate([source, target])]
    csmt.train(source=sides[0], target=sides[1], source_lang=source, target_lang=target, out=out, threads=1, **settings)
    return csmt.Translator(out)


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(path, lines):
    path.write_bytes("".join(line + "\n" for line in lines).encode())
    return path
