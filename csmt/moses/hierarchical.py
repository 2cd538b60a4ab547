"""Moses' rule tables and glue. A gap is `[X][X]` on both sides, joined by a link, and each side ends in `[X]`."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of
from csmt.errors import CsmtError
from csmt.ext.moses_table import Lexicon
from csmt.moses.entries import Entries
from csmt.moses.settings import Line
from csmt.tables.options import FIRST_GAP, SECOND_GAP
from csmt.text.reading import numbered_lines

GAP, HEAD = b"[X][X]", b"[X]"
RESERVED = (GAP, HEAD)  # a rule table is read with these as the ids 1 and 2

_GAP_ID, _HEAD_ID = 1, 2
_UNPAIRED = "each gap must be linked to one gap of the other side"
_START, _END, _JOIN = (
    "<s> [X] ||| <s> [S] |||",
    "[X][S] </s> [X] ||| [X][S] </s> [S] |||",
    "[X][S] [X][X] [X] ||| [X][S] [X][X] [S] |||",
)


def read_glue(path: Path) -> tuple[float, float]:
    """Its score for each join, and once for a sentence."""
    scores = {}
    for number, text in numbered_lines(path):
        line, fields = Line(f"{path}:{number}", text), [" ".join(field.split()) for field in text.split("|||")]
        rule = " ||| ".join(fields[:2]) + " |||"
        if rule in (_START, _END, _JOIN) and rule not in scores and len(fields) > 2:
            if any("0-1" in field.split() for field in fields[3:4]):
                raise line.error("glue must keep its gaps in order")
            probability = line.number(fields[2])
            scores[rule] = max(math.log(probability), -100) if probability > 0 else -100
        elif text.strip():
            raise line.error("the last table must be Moses' usual glue grammar, of three rules")
    if len(scores) < 3:
        raise CsmtError(f"{path}:1: the glue grammar must have Moses' usual three rules")
    return scores[_JOIN], scores[_START] + scores[_END]


def glue_text(each_join: float, once: float) -> str:
    return f"{_START} {math.exp(once)} ||| 0-0\n{_END} 1 ||| 0-0 1-1\n{_JOIN} {math.exp(each_join)} ||| 0-0 1-1\n"


def rule_lexicon() -> Lexicon:
    lexicon = Lexicon(_GAP_ID)
    for symbol in RESERVED:
        lexicon.number_rows(np.frombuffer(symbol, np.uint8)[None])
    return lexicon


def read_rules(entries: Entries, path: Path, n_before: int) -> Entries:
    """Without their heads, and with their gaps numbered in source order."""

    def require(holds: Array, cause: str) -> None:
        if not holds.all():
            raise CsmtError(f"{path}:{n_before + 1 + np.argmin(holds)}: {cause}")

    sides = []
    for side in (entries.sources, entries.targets):
        is_head = side.values == _HEAD_ID
        ends_in_head = side.with_values(np.where(is_head, side.remaining(), 0)).sums() == 1
        require(ends_in_head, "each side of a rule must end in [X]; other labels are not supported")
        sides.append(Ragged.from_lengths(side.values[~is_head], side.lengths - 1))
    (sources, targets), links = sides, entries.links[~is_head].astype(np.uint64)

    gaps, places = np.flatnonzero(sources.values == _GAP_ID), np.flatnonzero(targets.values == _GAP_ID)
    rules, target_rules = sources.row_ids()[gaps], targets.row_ids()[places]
    n_gaps = np.bincount(rules, minlength=len(entries))
    touching = rules[1:][(np.diff(gaps) == 1) & (np.diff(rules) == 0)]
    is_usual = (n_gaps <= 2) & (n_gaps < sources.lengths) & (np.bincount(touching, minlength=len(entries)) == 0)
    require(is_usual, "a rule needs a source word, and may have two gaps, with a word between them")
    symbols = FIRST_GAP + np.arange(len(gaps)) - offsets_of(n_gaps)[rules]
    sources.values[gaps] = symbols

    bits = _gap_bits(sources)
    for symbol in (FIRST_GAP, SECOND_GAP):
        is_linked = (links[places] == bits[target_rules, symbol]) & (links[places] > 0)
        require(np.bincount(target_rules[is_linked], minlength=len(entries)) == (n_gaps >= symbol), _UNPAIRED)
        targets.values[places[is_linked]] = symbol
    require(np.bincount(target_rules, minlength=len(entries)) == n_gaps, _UNPAIRED)
    links &= ~(bits[:, FIRST_GAP] | bits[:, SECOND_GAP])[targets.row_ids()]
    return replace(entries, sources=sources, targets=targets, links=links)


def with_gap_links(sources: Ragged, targets: Ragged, links: Array) -> Array:
    """The inverse of what `read_rules` does to links."""
    symbols = np.where(targets.values <= SECOND_GAP, targets.values, 0)
    return links | _gap_bits(sources)[targets.row_ids(), symbols]


def _gap_bits(sources: Ragged) -> Array:
    """By rule and gap symbol, the bit of the gap's position."""
    bits = np.zeros((len(sources), SECOND_GAP + 1), np.uint64)
    gaps = np.flatnonzero(sources.values <= SECOND_GAP)
    rules = sources.row_ids()[gaps]
    bits[rules, sources.values[gaps]] = np.uint64(1) << (gaps - sources.offsets[rules]).astype(np.uint64)
    return bits
