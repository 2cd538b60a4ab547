"""Adding corrected pairs to a model, without retraining."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from csmt.arrays import Ragged
from csmt.decoding.inspection import options_of, spellings_of
from csmt.decoding.overrides import MAX_OFFERED_LENGTH
from csmt.errors import CsmtError
from csmt.model.corrections import CORRECTIONS, Corrections, Entry
from csmt.model.description import MANIFEST
from csmt.model.model import Model
from csmt.pipeline.stages import share
from csmt.progress import say
from csmt.storage import replacing_folder, reporting_damage
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.pairs import extract_instances
from csmt.text.casing import WORD, kind_of
from csmt.text.corpus import read_corpus
from csmt.text.markup import is_protected, strip_tags
from csmt.text.memo import Memo
from csmt.text.reading import FilePath, TextInput, several
from csmt.text.vocabulary import index_corpus

_MAX_ALIGNED_LENGTH = 100
_MAX_TERM_LENGTH = 3
_N_OPTIONS = 10

Links = list[tuple[int, int]]


def update(
    model: FilePath,
    *,
    source: TextInput | Sequence[TextInput] | None = None,
    target: TextInput | Sequence[TextInput] | None = None,
    pairs: FilePath | Sequence[FilePath] = (),
) -> None:
    """Make these sentences translate as given, and let their phrases help with others. Texts are as for `train`."""
    opened = Model(model)
    files = [pairs] if isinstance(pairs, str | os.PathLike) else pairs
    sides = read_corpus(several(source), several(target), files, opened.reader.language, opened.writer.language)
    given = [(" ".join(s.split()), " ".join(t.split())) for s, t in zip(*sides, strict=True)]
    usable = [pair for pair in given if opened.reader.tokenize(pair[0]) and pair[1]]
    if not usable:
        raise CsmtError("no pair has both a source and a target")
    earlier = opened.corrections.pairs if opened.corrections else []
    corrections = learn(opened, [*earlier, *usable])
    del opened  # some systems cannot rename a folder whose files are mapped
    with replacing_folder(Path(model)) as draft:
        share(Path(model), draft)
        Model(draft).store_corrections(corrections)
    skipped = f", skipping {len(given) - len(usable):,} with an empty side" if len(usable) < len(given) else ""
    say(f"added {len(usable):,} pairs{skipped}; the model now holds {len(corrections.pairs):,}")


def carry_over(earlier: Path, model: Model) -> None:
    """Give a model the corrections of the one that it is about to replace, if that is for the same languages."""
    if not (earlier / CORRECTIONS).is_file():
        return
    text, own = json.loads((earlier / MANIFEST).read_bytes())["text"], model.description.text
    if (text["source_lang"], text["target_lang"]) == (own.source_lang, own.target_lang):
        with reporting_damage(earlier / CORRECTIONS):
            pairs = Corrections.load(earlier / CORRECTIONS).pairs
        model.store_corrections(learn(model, pairs))
        say(f"kept the {len(pairs):,} pairs that csmt update had added")


def learn(model: Model, pairs: Sequence[Sequence[str]]) -> Corrections:
    """A later pair replaces an earlier one with the same source."""
    kept = list({tuple(model.reader.forms(source)): (source, target) for source, target in pairs}.values())
    linker = _Linker(model)
    aligned = [pair for source, target in kept if (pair := linker.align(source, target))]
    terms = _most_frequent(entry for _, _, _, entries in aligned for entry in entries)
    return Corrections(kept, terms, _most_frequent(_phrases(aligned)) if aligned else [])


class _Linker:
    """Links words that the table gives as translations, and then a lone unknown word to the words left over."""

    def __init__(self, model: Model) -> None:
        self._model, self._lower = model, model.writer.language.lower
        self._translations = Memo(self._look_up)

    def _look_up(self, key: str) -> tuple[set[str], bool]:
        """The target words that a source word or its segments may give, and whether the model knows them all."""
        model = self._model
        options = {
            part: options_of(model, [part], model.description.weights)
            for part in {key, *model.splitter.segment([key])[0]}
        }
        words = {word for listed in options.values() for option in listed[:_N_OPTIONS] for word in option.tokens}
        is_known = bool(options[key]) or (len(options) > 1 and all(options[part] for part in options if part != key))
        return {key, *map(self._lower, words)}, is_known or is_protected(key)

    def align(self, source: str, target: str) -> tuple[list[str], list[str], Links, list[Entry]] | None:
        keys, spellings = (
            self._model.reader.tokenize(strip_tags(source)[0]),
            spellings_of(self._model, strip_tags(target)[0]),
        )
        tokens = min(spellings, key=lambda tokens: sum(token not in self._model.target_words.ids for token in tokens))
        if not (0 < len(keys) <= _MAX_ALIGNED_LENGTH and 0 < len(tokens) <= _MAX_ALIGNED_LENGTH):
            return None
        links, free = [], []
        for j, token in enumerate(tokens):
            sources = [i for i, key in enumerate(keys) if self._lower(token) in self._translations[key][0]]
            if sources:
                links.append((min(sources, key=lambda i: abs(i / len(keys) - j / len(tokens))), j))
            elif kind_of(token) == WORD:
                free.append(j)
        unknown = [i for i, key in enumerate(keys) if kind_of(key) == WORD and not self._translations[key][1]]
        unknown = [i for i in unknown if all(i != linked for linked, _ in links)]
        new = [j for j in free if tokens[j] not in self._model.target_words.ids] or free
        if not (_is_short_run(unknown) and _is_short_run(new)):
            return keys, tokens, sorted(links), []
        term = keys[unknown[0] : unknown[-1] + 1], tokens[new[0] : new[-1] + 1]
        return keys, tokens, sorted(links + [(i, j) for i in unknown for j in new]), [term]


def _is_short_run(positions: list[int]) -> bool:
    return bool(positions) and len(positions) == positions[-1] - positions[0] + 1 <= _MAX_TERM_LENGTH


def _phrases(aligned: list[tuple[list[str], list[str], Links, list[Entry]]]) -> Iterator[Entry]:
    """The pairs of two or more source words, all linked."""
    sources, targets, links, _ = zip(*aligned, strict=True)
    flat = np.array(list(chain.from_iterable(links)), np.int32).reshape(-1, 2)
    corpus = AlignedCorpus.build(
        index_corpus(sources)[1], index_corpus(targets)[1], Ragged.from_lengths(flat, list(map(len, links)))
    )
    keys, tokens = (list(chain.from_iterable(side)) for side in (sources, targets))
    is_linked = corpus.linked_targets.lengths > 0
    instances = extract_instances(corpus, np.arange(len(keys), dtype=np.int32), 2 * MAX_OFFERED_LENGTH, False)
    for start, low, length, height, *_ in instances.tolist():
        end, high = start + length, low + height
        is_tight = corpus.first_sources[low] >= 0 and corpus.first_sources[high - 1] >= 0
        if 2 <= length <= MAX_OFFERED_LENGTH and is_tight and is_linked[start:end].all():
            yield keys[start:end], tokens[low:high]


def _most_frequent(entries: Iterator[Entry]) -> list[Entry]:
    counts: defaultdict[tuple[str, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
    for source, target in entries:
        counts[tuple(source)][tuple(target)] += 1
    return [(list(source), list(targets.most_common(1)[0][0])) for source, targets in counts.items()]
