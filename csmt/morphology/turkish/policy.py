"""Whether to keep, merge or delete each morpheme (Mermer et al. 2009, section 2.1), from a file or from word links."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged, pack
from csmt.errors import CsmtError
from csmt.morphology.turkish.suffixes import TAGS
from csmt.text.marks import MORPHEME
from csmt.text.reading import FilePath, name_of, numbered_lines

KEEP, MERGE, DELETE = ACTIONS = "keep", "merge", "delete"
DEFAULT_POLICY = Path(__file__).with_name("policy.txt")
# From a tag, or `pos:tag`, to an action. A morpheme that is not listed is kept, so `{}` splits words fully.
Policy = Mapping[str, str]

_PARTS_OF_SPEECH = {"", "Adj", "Adverb", "Apos", "Noun", "Num", "Postp", "Pron", "Prop", "Ques", "Verb"}
_MIN_COUNT = 20
_MIN_OWN_SHARE = 0.3
_MIN_SHARED_SHARE = 0.35


def read_policy(path: FilePath = DEFAULT_POLICY) -> dict[str, str]:
    policy = {}
    for number, line in numbered_lines(path):
        if fields := re.sub("#[^\r]*", "", line).split():  # a file with only CR line ends is not one comment
            pos, _, tag = fields[0].rpartition(":")
            where = f"{name_of(path)}:{number}"
            if len(fields) != 2 or fields[1] not in ACTIONS:
                raise CsmtError(f"{where}: expected a morpheme and then keep, merge or delete")
            if tag not in TAGS:
                raise CsmtError(f"{where}: no morpheme is called {tag!r}; there are {', '.join(sorted(TAGS))}")
            if pos not in _PARTS_OF_SPEECH:
                raise CsmtError(f"{where}: {pos!r} is not one of {', '.join(sorted(_PARTS_OF_SPEECH - {''}))}")
            policy[fields[0]] = fields[1]
    return policy


def format_policy(policy: Policy) -> str:
    return "".join(f"{tag} {action}\n" for tag, action in policy.items())


def apply_policy(policy: Policy, pos: str, morphemes: Sequence[str]) -> list[list[str]]:
    """The morphemes of each segment. The first list holds those that merge into the root."""
    groups: list[list[str]] = [[]]
    for tag in morphemes:
        action = policy.get(f"{pos}:{tag}") or policy.get(tag, KEEP)
        if action == KEEP:
            groups.append([tag])
        elif action == MERGE:
            groups[-1].append(tag)
    return groups


def learn_policy(segments: Sequence[str], corpus: Ragged, links: Ragged) -> dict[str, str]:
    """A policy from the word links of fully split text (the policy `{}`).

    `segments` spells the ids of `corpus`, and `links` has a row of (segment position, target position) pairs for each
    sentence. A morpheme that often has a target word to itself is kept. If not, it is merged if it often shares one
    with the segment before it, and otherwise deleted. Rare morphemes are left to the default policy.
    """
    rows, pairs = links.row_ids(), links.values.reshape(-1, 2).astype(np.int64)
    positions, width = corpus.offsets[rows] + pairs[:, 0], int(pairs[:, 1].max(initial=0)) + 1
    keys = pack(positions, pairs[:, 1], width)
    is_shared = np.isin(keys - width, keys) & (pairs[:, 0] > 0)

    def count(chosen: Array) -> Array:
        return np.bincount(corpus.values[np.unique(chosen)], minlength=len(segments))

    totals = np.bincount(corpus.values, minlength=len(segments))
    shared, own = count(positions[is_shared]), count(np.setdiff1d(positions, positions[is_shared]))
    policy = read_policy()
    for at, segment in enumerate(segments):
        if segment.startswith(MORPHEME) and segment[1:] in TAGS and totals[at] >= _MIN_COUNT:
            if own[at] >= _MIN_OWN_SHARE * totals[at]:
                policy[segment[1:]] = KEEP
            else:
                policy[segment[1:]] = MERGE if shared[at] >= _MIN_SHARED_SHARE * totals[at] else DELETE
    return policy
