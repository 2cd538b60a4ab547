"""Putting inline tags back into a translation, by its word links."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from csmt.text.marks import MORPHEME, SPACING
from csmt.text.markup import Tag

MAX_TAGS = 2000  # in a line


@dataclass
class _Element:
    """A pair of tags, or a lone one, and the source tokens that it covers."""

    opener: int
    start: int
    end: int
    children: list["_Element"] = field(default_factory=list)


class TagPlacer:
    """A pair goes around the translation of what it enclosed, and a lone tag before that of the word after it.

    Pairs stay nested as they were. They may change places with their siblings, as the words do.
    """

    def __init__(self, plain: str, tags: list[Tag], split: Callable[[str], list[str]]) -> None:
        self._tags = tags
        counter = _TokenCounter(plain, split)
        self._root = _Element(-1, 0, len(split(plain)))
        path = [self._root]
        for at, tag in enumerate(tags):
            if tag.partner is not None and tag.partner < at:
                element = path.pop()
                element.end = max(counter.begun_before(tag.position), element.start)
                continue
            start = counter.ended_before(tag.position)
            path[-1].children.append(element := _Element(at, start, start))
            if tag.partner is not None:
                path.append(element)

    def place(self, tokens: list[str], links: list[tuple[int, int]], sentence_starts: dict[int, int]) -> list[str]:
        """Block tags stand between sentences, so `sentence_starts` places them with no need of links."""
        edges = sentence_starts | {0: 0, self._root.end: len(tokens)}
        targets = defaultdict(list)
        for source, target in links:
            targets[source].append(target)
        inserted: defaultdict[int, list[str]] = defaultdict(list)
        agenda: list[tuple[_Element, int, int, bool]] = [(self._root, 0, len(tokens), True)]
        while agenda:
            element, start, end, is_opening = agenda.pop()
            if element is not self._root:
                inserted[start if is_opening else end] += self._spelled(element, is_opening, start == end)
            if is_opening:
                agenda.append((element, start, end, False))
                agenda += reversed(self._arranged(element, start, end, tokens, targets, edges))
        return [token for at in range(len(tokens) + 1) for token in (*inserted.get(at, ()), *tokens[at : at + 1])]

    def _arranged(
        self,
        parent: _Element,
        start: int,
        end: int,
        tokens: list[str],
        targets: dict[int, list[int]],
        edges: dict[int, int],
    ) -> list[tuple[_Element, int, int, bool]]:
        """The children in target order, with ranges that lie in the parent's and do not overlap."""
        spans = []
        for child in parent.children:
            low, high = edges.get(child.start, -1), edges.get(child.end, -1)
            if not start <= low <= high <= end:
                low, high = self._span(child, parent, start, end, targets)
            spans.append((low, high, child.opener, child))
        spans.sort(key=lambda span: span[:3])
        arranged = []
        for (low, high, _, child), following in zip(spans, [*(span[0] for span in spans[1:]), end], strict=False):
            low = max(_word_start(tokens, low), start)
            start = max(min(_word_end(tokens, high), _word_start(tokens, following), end), low)
            arranged.append((child, low, start, True))
        return arranged

    @staticmethod
    def _span(
        element: _Element, parent: _Element, start: int, end: int, targets: dict[int, list[int]]
    ) -> tuple[int, int]:
        def linked(sources: range) -> list[int]:
            return [target for source in sources for target in targets.get(source, ()) if start <= target < end]

        if element.start <= parent.start and element.end >= parent.end:
            return start, end if element.end > element.start else start
        if own := linked(range(element.start, element.end)):
            return min(own), max(own) + 1
        if element.end <= parent.start:
            return start, start
        after = next(filter(None, (linked(range(at, at + 1)) for at in range(element.end, parent.end))), [end])
        return min(after), min(after)

    def _spelled(self, element: _Element, is_opening: bool, is_empty: bool) -> list[str]:
        """As a token, with a mark on each side that touches its neighbour."""
        tag = self._tags[element.opener]
        before, after = tag.touches
        if tag.partner is not None:
            closer = self._tags[tag.partner]
            # Inside, a pair keeps its spacing. Outside, the words around it decide, unless it touched another tag.
            if is_opening:
                before = self._touches_next(element.opener - 1)
            else:
                tag, before, after = closer, closer.touches[0] or is_empty, False
        elif not is_opening:
            return []
        return [SPACING * before + tag.text + SPACING * after]

    def _touches_next(self, at: int) -> bool:
        tag, following = self._tags[at], self._tags[at + 1]
        return at >= 0 and tag.position == following.position and following.touches[0]


def _word_start(tokens: list[str], at: int) -> int:
    while 0 < at < len(tokens) and _continues_word(tokens, at):
        at -= 1
    return at


def _word_end(tokens: list[str], at: int) -> int:
    while 0 < at < len(tokens) and _continues_word(tokens, at):
        at += 1
    return at


def _continues_word(tokens: list[str], at: int) -> bool:
    return tokens[at].startswith(MORPHEME) or tokens[at - 1].endswith(MORPHEME)


class _TokenCounter:
    """Counts the tokens before positions, which must not go back."""

    def __init__(self, text: str, split: Callable[[str], list[str]]) -> None:
        self._text, self._split = text, split
        self._done = self._n_done = 0

    def begun_before(self, position: int) -> int:
        space = self._text.rfind(" ", self._done, position)
        if space > self._done:
            self._n_done += len(self._split(self._text[self._done : space]))
            self._done = space
        return self._n_done + len(self._split(self._text[self._done : position]))

    def ended_before(self, position: int) -> int:
        begun = self.begun_before(position)
        with_next = self._n_done + len(self._split(self._text[self._done : position + 1]))
        return begun - (with_next == begun > 0 and bool(self._text[position : position + 1].strip()))
