"""Choosing which systems to combine (Mansour et al. 2010, section 7)."""

from collections.abc import Callable

from csmt.progress import say

_MIN_SYSTEMS = 2


def select_systems(ranking: list[int], score: Callable[[list[int]], float]) -> list[int]:
    """The best n of the ranking for the best n, less each system in turn whose removal gains the most."""
    options = [ranking[:n] for n in range(len(ranking), _MIN_SYSTEMS - 1, -1)]
    chosen, best = ranking, -float("inf")
    while options:
        reached, members = max(((score(members), members) for members in options), key=lambda result: result[0])
        if reached <= best:
            break
        chosen, best = members, reached
        say(f"selection: {len(chosen)} systems score {best:.2f}")
        options = [[m for m in chosen if m != dropped] for dropped in chosen] if len(chosen) > _MIN_SYSTEMS else []
    return chosen
