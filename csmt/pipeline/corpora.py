"""The stages that turn raw lines into corpora of word ids."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from csmt.alignment.links import read_links
from csmt.arrays import Array, Ragged
from csmt.errors import CsmtError
from csmt.model.description import TextSettings
from csmt.model.source import SourceReader
from csmt.model.target import TargetWriter
from csmt.pipeline.stages import Resources, load_text
from csmt.progress import say, track
from csmt.storage import load_arrays, save_arrays
from csmt.text.casing import truecase
from csmt.text.cleaning import usable_pairs, warn_if_shifted
from csmt.text.markup import strip_tags
from csmt.text.vocabulary import Vocabulary, compact, index_corpus

MIN_PAIRS_TO_HOLD_OUT = 1000
MAX_HELD_OUT = 1000

_HELD_OUT_SHARE = 0.1
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)

Corpus = tuple[Vocabulary, Ragged]


def save_corpus(folder: Path, words: Vocabulary, corpus: Ragged) -> None:
    save_arrays(folder, {"words": words.to_array(), **vars(corpus)})


def load_corpus(folder: Path) -> Corpus:
    return Vocabulary.from_array(load_arrays(folder)["words"]), load_rows(folder)


def load_rows(folder: Path) -> Ragged:
    arrays = load_arrays(folder)
    return Ragged(arrays["values"], arrays["offsets"])


def tokenize(
    folder: Path, resources: Resources, texts: Path, settings: TextSettings, max_length: int, links: Path | None
) -> None:
    """Writes `source`, and `target`, whose rows go on with the monolingual text; also the user's `links`."""
    reader, writer = SourceReader(settings), TargetWriter(settings)
    source_words, source = _index(load_text(texts / "source"), reader.forms, settings)
    target_words, target = _index(
        load_text(texts / "target") + load_text(texts / "monolingual"), writer.tokenize, settings
    )
    parallel = target.slice(0, len(source))
    warn_if_shifted(source, parallel)
    pairs = usable_pairs(source, parallel, max_length)
    if not len(pairs):
        raise CsmtError("no sentence pair is left to train on")
    if links:
        save_arrays(folder / "links", vars(read_links(links, source.lengths, parallel.lengths).take(pairs)))
    save_arrays(folder, {"pairs": pairs})
    save_corpus(folder / "source", *respell(source_words, source.take(pairs), reader.keys.__getitem__))

    target = target.take(np.concatenate([pairs, len(source) + np.flatnonzero(target.lengths[len(source) :])]))
    capitalize = False
    if settings.casing != "none":
        target, capitalize = truecase(target_words, target, writer.language)
    if settings.casing == "recase":
        save_corpus(folder / "cased", *compact(target_words, target))
        target_words, target = respell(target_words, target, writer.language.lower)
    save_corpus(folder / "target", *compact(target_words, target))
    (folder / "capitalize.json").write_text(json.dumps(capitalize))


def _index(lines: list[str], split: Callable[[str], list[str]], settings: TextSettings) -> Corpus:
    """Words never span white space, so each distinct chunk of text between spaces is split only once."""
    if settings.unit == "char":
        return index_corpus(map(split, lines))
    if settings.protect:
        lines = [strip_tags(line)[0] if "<" in line else line for line in lines]
    chunks, corpus = index_corpus(map(str.split, track(lines, "reading")))
    words, spelled = index_corpus(map(split, chunks.words))
    tokens = spelled.take(corpus.values)
    return words, Ragged(tokens.values, tokens.offsets[corpus.offsets])


def respell(words: Vocabulary, corpus: Ragged, spelling_of: Callable[[str], str]) -> Corpus:
    words, corpus = compact(words, corpus)
    new_words = Vocabulary()
    new_ids = np.concatenate(
        [np.arange(len(new_words)), new_words.add(map(spelling_of, words.words[len(new_words) :]))]
    )
    return compact(new_words, corpus.with_values(new_ids[corpus.values]))


def hold_out(folder: Path, resources: Resources, texts: Path, tokens: Path) -> None:
    """Choose sentences to tune on, by a hash of their words, so that no copy of one stays behind.

    Writes them as `source` and `reference-0`, and the rows of the other pairs as `training`.
    """
    hashes = row_hashes(load_rows(tokens / "source"))
    distinct, firsts = np.unique(hashes, return_index=True)
    size = min(MAX_HELD_OUT, int(len(distinct) * _HELD_OUT_SHARE)) if len(distinct) >= MIN_PAIRS_TO_HOLD_OUT else 0
    if size:
        say(f"holding out {size:,} pairs to tune on; the final model learns from them too")
    else:
        say(f"not tuning: there is no --dev-source, and under {MIN_PAIRS_TO_HOLD_OUT:,} sentences to hold some out of")
    chosen = load_arrays(tokens)["pairs"][np.sort(firsts[:size])].tolist()
    for name, side in [("source", "source"), ("reference-0", "target")]:
        lines = load_text(texts / side)
        (folder / name).write_bytes("".join(lines[at] + "\n" for at in chosen).encode())
    save_arrays(folder, {"training": np.flatnonzero(hashes >= distinct[size])})


def training_rows(held_out: Path | None, n_pairs: int) -> Array:
    return load_arrays(held_out)["training"] if held_out else np.arange(n_pairs)


def row_hashes(rows: Ragged) -> Array:
    """No row may be empty."""
    mixed = (rows.values.astype(np.uint64) << np.uint64(32) | rows.remaining().astype(np.uint64)) * _HASH_BASE
    return np.add.reduceat((mixed ^ mixed >> np.uint64(29)) * _HASH_BASE, rows.offsets[:-1])
