"""A small experiment on the phrasebook."""

import os

from pipeline.corpus import BOOK, write

HEAD = """source_lang = "tr"
target_lang = "en"
train = { source = "train.tr", target = "train.en" }
dev = { source = "dev.tr", target = "dev.en" }
test = { source = "test.tr", target = "test.en" }
"""
GRID = """[settings]
rounds = 1
classes = 0
approximations = 0
beam = 10

[grid]
segmenter = ["none", "morfessor"]
decoder = ["phrase", "hiero"]

[[combination]]
name = "all"
"""


def write_experiment(folder, text=GRID, test_pairs=()):
    """Every twelfth pair is dev, and the one after it test."""
    for side, code in enumerate(["tr", "en"]):
        lines = BOOK[code]
        write(folder / f"train.{code}", [line for at, line in enumerate(lines) if at % 12 > 1])
        write(folder / f"dev.{code}", lines[::12])
        write(folder / f"test.{code}", lines[1::12] + [pair[side] for pair in test_pairs])
    return write(folder / "small.toml", [HEAD + text])


def note_process(folder, resources, dies=False, **ignored):
    """A stage for other processes to import."""
    if dies:
        os._exit(1)
    (folder / "process").write_text(str(os.getpid()))
