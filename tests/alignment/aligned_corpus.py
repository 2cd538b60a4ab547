"""An invented language pair whose true links are known."""

import random
import string


def invent_corpus(n_pairs, seed=0):
    """Source lines, target lines and links. The target swaps some neighbours and has a particle of its own."""
    spelling = random.Random(0)
    sources, targets = (["".join(spelling.choices(string.ascii_lowercase, k=6)) for _ in range(120)] for _ in "st")
    rng = random.Random(seed)
    corpus = []
    for _ in range(n_pairs):
        words = rng.choices(range(120), [1 / (rank + 5) for rank in range(120)], k=rng.randint(2, 14))
        order = list(range(len(words)))
        for at in range(0, len(words) - 1, 2):
            if words[at] % 4 == 0:
                order[at : at + 2] = at + 1, at
        if rng.random() < 0.3:
            order.insert(rng.randrange(len(order)), None)
        target = " ".join("ya" if at is None else targets[words[at]] for at in order)
        links = sorted((at, j) for j, at in enumerate(order) if at is not None)
        corpus.append((" ".join(sources[word] for word in words), target, links))
    return [list(column) for column in zip(*corpus, strict=True)]


def error_rate(found, truth):
    found, truth = ({(row, *link) for row, links in enumerate(rows) for link in links} for rows in (found, truth))
    return 1 - 2 * len(found & truth) / (len(found) + len(truth))
