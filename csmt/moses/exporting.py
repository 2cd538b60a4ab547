"""A model folder to the files that Moses loads."""

import gzip
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of, pack, ranges, sort_keys
from csmt.ext.moses_table import print_links, print_probabilities, print_words
from csmt.lm.arpa import write_arpa
from csmt.lm.automaton import to_ngrams
from csmt.model.description import MAX_SPAN, Description, LanguageModel, TextSettings
from csmt.model.language_models import KENLM_FILE
from csmt.model.model import LANGUAGE_MODELS, Model
from csmt.moses.configuration import HIERARCHICAL_NOTE, PENALTIES
from csmt.moses.escaping import escape
from csmt.moses.hierarchical import GAP, HEAD, glue_text, with_gap_links
from csmt.progress import say, track
from csmt.storage import load_arrays, replacing_folder, require_replaceable, write_manifest
from csmt.tables.options import FIRST_GAP, REORDERING_FEATURES, SECOND_GAP
from csmt.text.reading import FilePath

PHRASE_TABLE, REORDERING_TABLE, INI, LISTING = "phrase-table.gz", "reordering-table.gz", "moses.ini", "export.json"
GLUE = "glue-grammar"

_BLOCK_OPTIONS = 200_000
_FACTORS = "input-factor=0 output-factor=0"


def export_moses(model: FilePath, out: FilePath) -> list[str]:
    """Write tables, language models and moses.ini. Returns the names of the features that Moses lacks."""
    opened, out = Model(model), Path(out)
    description = opened.description
    spell = str if "moses_features" in description.about else escape  # an imported model is escaped already
    source, target = (list(map(spell, side.words)) for side in (opened.source_words, opened.target_words))
    require_replaceable(out, LISTING)
    with replacing_folder(out) as draft:
        longest = _write_tables(opened, source, target, draft)
        if description.has_gaps:
            (draft / GLUE).write_text(glue_text(*description.glue_scores), encoding="utf-8", newline="\n")
        for lm in _plain_models(description):
            _write_language_model(opened.folder / LANGUAGE_MODELS / lm.name, lm, target, draft / _file_of(lm))
        # Moses cannot read a path with a space or a #, so those are left relative to the folder.
        place = Path() if re.search(r"[\s#]", str(out.resolve())) else out.resolve()
        features = list(_features(description, place))
        (draft / INI).write_text(_ini(description, features, longest), encoding="utf-8", newline="\n")
        write_manifest(draft / LISTING, {})
    kept = {part for _, _, parts in features for part in parts}
    lacking = [name for name in description.weights if name not in kept]
    _report(description, lacking)
    return lacking


def _report(description: Description, lacking: list[str]) -> None:
    if lacking:
        say(f"Moses lacks these features, so they are left out; tune again: {', '.join(lacking)}")
    if description.reordering != "none" and any(description.unknown_reordering):
        say("Moses lacks the reordering scores of copied words, and gives them 0")
    if description.reordering == "hierarchical":
        say(HIERARCHICAL_NOTE)
    if description.text != TextSettings(drop_unknown=description.text.drop_unknown):
        say("Moses lacks this model's text processing: its input must be the table's tokens (see docs/moses.md)")


def _plain_models(description: Description) -> list[LanguageModel]:
    return [lm for lm in description.language_models if lm.kind in ("words", "kenlm")]


def _file_of(lm: LanguageModel) -> str:
    return lm.name + (".kenlm" if lm.kind == "kenlm" else ".arpa")


def _write_language_model(folder: Path, lm: LanguageModel, spellings: list[str], path: Path) -> None:
    if lm.kind == "kenlm":
        shutil.copyfile(folder / KENLM_FILE, path)
        return
    with open(path, "wb") as stream:
        write_arpa(to_ngrams(load_arrays(folder)), spellings, stream)


def _features(description: Description, place: Path) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Each feature's name, its line, and csmt's names for its values."""
    for kind, (part, _) in PENALTIES.items():
        if not (description.has_gaps and kind == "Distortion"):
            yield f"{kind}0", kind, (part,)
    name, parts = "TranslationModel0", description.table_features
    keys = f"num-features={len(parts)} table-limit={description.table_limit} {_FACTORS}"
    yield name, f"PhraseDictionaryMemory name={name} {keys} path={place / PHRASE_TABLE}", parts
    if description.has_gaps:
        name = "TranslationModel1"
        yield name, f"PhraseDictionaryMemory name={name} num-features=1 {_FACTORS} path={place / GLUE}", ("glue",)
    if description.reordering != "none":
        name, unit = "LexicalReordering0", "hier" if description.reordering == "hierarchical" else "wbe"
        keys = f"num-features=6 type={unit}-msd-bidirectional-fe-allff {_FACTORS}"
        yield name, f"LexicalReordering name={name} {keys} path={place / REORDERING_TABLE}", REORDERING_FEATURES
    for at, lm in enumerate(_plain_models(description)):
        yield f"LM{at}", f"KENLM name=LM{at} factor=0 path={place / _file_of(lm)}", (lm.name,)


def _ini(description: Description, features: list[tuple[str, str, tuple[str, ...]]], longest: int) -> str:
    weights = dict(PENALTIES.values()) | description.weights
    sections: dict[str, list[object]] = {
        "input-factors": [0],
        "mapping": ["0 T 0"],
        "distortion-limit": [-1 if description.distortion_limit is None else description.distortion_limit],
        **({"max-phrase-length": [longest]} if longest > 20 else {}),
        **({"drop-unknown": [1]} if description.text.drop_unknown else {}),
        "feature": [line for _, line, _ in features],
        "weight": [f"{name}= {' '.join(str(weights[part]) for part in parts)}" for name, _, parts in features],
    }
    if description.has_gaps:
        del sections["distortion-limit"]
        sections |= {"mapping": ["0 T 0", "1 T 1"], "search-algorithm": [3], "non-terminals": ["X"], "inputtype": [3]}
        sections["max-chart-span"] = [description.max_span, MAX_SPAN]
    return "\n".join(f"[{name}]\n" + "".join(f"{line}\n" for line in lines) for name, lines in sections.items())


def _write_tables(model: Model, source: list[str], target: list[str], folder: Path) -> int:
    """Lines are in the order of `LC_ALL=C sort`, which Moses' tools require. Returns the longest source's length."""
    table = model.table.options
    phrases = Ragged.concatenate(model.table.source_phrases())
    source_bytes, target_bytes = ([word.encode() for word in side] for side in (source, target))
    for spellings in (source_bytes, target_bytes):
        spellings[FIRST_GAP] = spellings[SECOND_GAP] = GAP
    row_offsets = table.row_offsets.astype(np.int64)
    sizes = np.diff(row_offsets)
    reorderings = print_probabilities(table.reorderings)
    with ExitStack() as stack:
        names = [PHRASE_TABLE, REORDERING_TABLE] if reorderings else [PHRASE_TABLE]
        files = [stack.enter_context(gzip.GzipFile(folder / name, "wb", compresslevel=3, mtime=0)) for name in names]
        for rows in track(_blocks(phrases, sizes, source_bytes), "writing phrases"):
            options = table.take(ranges(row_offsets[rows], sizes[rows]), sizes[rows])
            sources, word_offsets = phrases.take(np.repeat(rows, sizes[rows])), options.word_offsets.astype(np.int64)
            pairs = [
                print_words(sources.values.astype(np.int64), sources.offsets, source_bytes),
                print_words(options.words.astype(np.int64), word_offsets, target_bytes),
            ]
            links = options.links.astype(np.uint64)
            if model.description.has_gaps:
                pairs = [[side + HEAD + b" " for side in sides] for sides in pairs]
                links = with_gap_links(sources, Ragged(options.words, word_offsets), links)
            rests = [
                [print_probabilities(options.scores), print_links(links, word_offsets)],
                [[reorderings[row] for row in options.reordering_ids.tolist()]],
            ]
            for file, rest in zip(files, rests, strict=False):
                lines = sorted(map(b"||| ".join, zip(*pairs, *rest, strict=True)))
                file.write(b"".join([line[:-1] + b"\n" for line in lines]))
    return int(phrases.lengths.max(initial=0))


def _blocks(phrases: Ragged, sizes: Array, spellings: list[bytes]) -> list[Array]:
    """Rows in the order of their first words, cut only where that word changes, so that blocks sort alone."""
    ranks = np.empty(len(spellings), np.int64)
    ranks[sorted(range(len(spellings)), key=lambda word: spellings[word] + b" ")] = np.arange(len(spellings))
    leading, following = (phrases.values.take(phrases.offsets[:-1] + at, mode="clip") for at in (0, 1))
    firsts, rows = sort_keys(pack(ranks[leading], ranks[following] * (leading == FIRST_GAP), len(ranks)))
    starts = np.flatnonzero(np.diff(firsts, prepend=-1))
    blocks = offsets_of(sizes[rows])[starts] // _BLOCK_OPTIONS
    return np.split(rows, starts[np.flatnonzero(np.diff(blocks)) + 1])
