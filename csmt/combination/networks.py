"""A confusion network for each skeleton: slots, in each of which every hypothesis votes for a word or for none."""

from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, offsets_of, pack, rank
from csmt.combination.hypotheses import Hypotheses, Tokens
from csmt.ext.network import NetworkBuilder
from csmt.text.vocabulary import END, Vocabulary

EMPTY = 0  # the word of an empty arc


@dataclass(frozen=True)
class Networks:
    """Slots are numbered through all networks, and arcs through all slots. A network's last slot holds END."""

    skeletons: Array  # per network: a hypothesis
    starts: Array  # network i owns the slots starts[i]:starts[i + 1]
    slots: Array  # slot i owns the arcs slots[i]:slots[i + 1]
    votes: Array  # [slot, hypothesis]: an arc
    words: Array  # per arc
    forms: Array  # per arc: the case and spacing that most of its voters gave it

    @classmethod
    def build(cls, hypotheses: Hypotheses, tokens: Tokens, links: Array, chances: Array, style: Array) -> "Networks":
        """`links` and `chances` come from the aligner. `style` weighs each system's vote on case and spacing."""
        owners, n_hypotheses = tokens.words.row_ids(), len(hypotheses.texts)
        strengths = chances[:, None] * (n_hypotheses * hypotheses.weights)[owners[links]]
        builder = NetworkBuilder(tokens.words.offsets, links, strengths.astype(np.float32))
        skeletons = np.unique(hypotheses.firsts[hypotheses.firsts >= 0])
        grids = []
        for skeleton in skeletons:
            places = builder.build(np.argsort(np.arange(n_hypotheses) != skeleton, kind="stable"))
            grid = np.full((places.max() + 2, n_hypotheses), -1)
            grid[places, owners] = np.arange(len(owners))
            grid[-1] = -2
            grids.append(grid)
        grid = np.vstack(grids)  # [slot, hypothesis]: a token; -1 and -2 index what is appended to the tokens below

        n_words = len(tokens.vocabulary)
        words = np.append(tokens.words.values, [END, EMPTY])[grid]
        keys, votes = rank(pack(np.arange(len(grid))[:, None], words, n_words).ravel())
        forms = Vocabulary()
        form_ids = forms.add([*tokens.forms, "", ""])[grid].ravel()
        winners = _elect(votes, form_ids, np.tile(hypotheses.spread(style), len(grid)))
        return cls(
            skeletons,
            offsets_of(list(map(len, grids))),
            offsets_of(np.bincount(keys // n_words)),
            votes.reshape(grid.shape),
            (keys % n_words).astype(np.uint32),
            np.array(forms.words, object)[winners],
        )

    def support(self, weights: Array) -> Array:
        """For each arc, the summed weight of the hypotheses that vote for it."""
        return np.bincount(self.votes.ravel(), np.tile(weights, len(self.votes)))

    def slot_skeletons(self) -> Array:
        return np.repeat(self.skeletons, np.diff(self.starts))

    def slots_of(self, arcs: Array) -> Array:
        return np.searchsorted(self.slots, arcs, side="right") - 1


def _elect(elections: Array, choices: Array, weights: Array) -> Array:
    """The choice with the most weight in each election; the lowest, if several tie."""
    n_choices = int(choices.max()) + 1
    keys, ids = rank(pack(elections, choices, n_choices))
    ranked = keys[np.lexsort((-np.bincount(ids, weights), keys // n_choices))]
    return ranked[np.diff(ranked // n_choices, prepend=-1) > 0] % n_choices
