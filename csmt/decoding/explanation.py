"""Why a line was translated as it was, for a terminal, a notebook or a page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from xml.etree.ElementTree import Element

from csmt.decoding.derivations import Phrase
from csmt.decoding.translation import Translation
from csmt.drawing import alignment_picture, markup, tag
from csmt.text.marks import visible

if TYPE_CHECKING:
    from csmt.decoding.translator import Translator

N_ALTERNATIVES = 4

_BRANCH = "· "  # one level of a tree
_SMALLEST = 0.005  # rounds to nothing


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True, repr=False)
class Explanation:
    """Print it, or let a notebook draw it."""

    line: str
    segments: list[str]  # by the model's first splitter; each phrase tells which segments the decoder took
    best: Translation
    alternatives: list[Translation]
    weights: Mapping[str, float]
    members: Mapping[str, Translation]  # an ensemble's, which has no phrases and only its score for a feature

    def shares(self, translation: Translation | None = None) -> dict[str, float]:
        """Weight times value, for each feature of the best translation or another. They sum to its score."""
        return {name: self.weights.get(name, 1) * value for name, value in (translation or self.best).features.items()}

    def __repr__(self) -> str:
        from tabulate import tabulate

        facts = [("Source", self.line), ("Segments", " ".join(self.segments)), ("Translation", self.best.text)]
        parts = ["\n".join(f"{label:13}{_printable(text)}" for label, text in facts)]
        for title, header, rows in self._tables():
            sides = ["left" if isinstance(cell, str) else "right" for cell in rows[0]]
            cells = [[_printable(_shown(cell)) for cell in row] for row in rows]
            parts.append(f"{title}\n{tabulate(cells, header, colalign=sides, disable_numparse=True)}")
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        return markup(self.element())

    def element(self) -> Element:
        parts = [picture(self.best), tag("h3", "Segments"), tag("p", " ".join(self.segments), dir="auto")]
        for title, header, rows in self._tables():
            heads = tag("tr", *(_cell("th", name, like) for name, like in zip(header, rows[0], strict=True)))
            body = (tag("tr", *(_cell("td", _shown(cell), cell) for cell in row)) for row in rows)
            parts += [tag("h3", title), tag("table", heads, *body)]
        return tag("section", *parts)

    def _tables(self) -> list[Table]:
        best, shares = self.best, self.shares()
        steps = [
            (_BRANCH * depth + _span(phrase.source), *_sides(best, phrase)) for depth, phrase in _walk(best.phrases)
        ]
        is_tree = any(hasattr(phrase, "gaps") for phrase in best.phrases)
        others = [(each.text, each.score - best.score, self._loses_on(each)) for each in self.alternatives]
        used = sorted((name for name in shares if shares[name]), key=lambda name: -abs(shares[name]))
        features: list[Sequence[str | float]] = [
            (name, best.features[name], self.weights.get(name, 1), shares[name]) for name in used
        ]
        tables = [
            Table("Tree" if is_tree else "Phrases", ("tokens", "source", "read as", "target"), steps),
            Table("Members", ("member", "translation"), [(name, each.text) for name, each in self.members.items()]),
            Table("Alternatives", ("translation", "behind", "loses most on"), others),
            Table("Features", ("feature", "value", "weight", "share"), [*features, ("score", "", "", best.score)]),
        ]
        return [table for table in tables if table.rows]

    def _loses_on(self, other: Translation) -> str:
        own = self.shares()
        changes = sorted((share - own[name], name) for name, share in self.shares(other).items())
        return ", ".join(f"{name} {change:.2f}" for change, name in changes[:2] if change < -_SMALLEST)


def explain(translator: "Translator", line: str, alternatives: int = N_ALTERNATIVES) -> Explanation:
    """The translation that `translator.translate` gives, with its steps, its features and its nearest rivals.

    >>> print(explain(Translator("model"), "Otel nerede?"))
    """
    best = translator.translate(line)  # a search for a list prunes less, and might put another first
    others = [each for each in translator.n_best(line, alternatives + 1) if each.text != best.text]
    members = {name: member.translate(line) for name, member in getattr(translator, "members", {}).items()}
    model = translator.model
    split = model.splitter.segment([model.reader.keys[token] for token in best.source_tokens if token])
    return Explanation(
        line,
        [visible(segment) for word in split for segment in word],
        best,
        others[:alternatives],
        translator.weights,
        members,
    )


def picture(translation: Translation) -> Element:
    spans = [(phrase.source, phrase.target) for _, phrase in _walk(translation.phrases)]
    drawn = alignment_picture(translation.source_tokens, translation.target_tokens, translation.alignment, spans)
    return tag("div", tag("p", tag("strong", translation.text), dir="auto"), drawn)


def _gaps(phrase: Phrase) -> dict[str, Phrase]:
    return {f"[{number}]": gap for number, gap in enumerate(getattr(phrase, "gaps", ()), 1)}


def _walk(phrases: Sequence[Phrase], depth: int = 0) -> Iterator[tuple[int, Phrase]]:
    for phrase in phrases:
        yield depth, phrase
        yield from _walk(list(_gaps(phrase).values()), depth + 1)


def _sides(translation: Translation, phrase: Phrase) -> tuple[str, str, str]:
    """Its source as written and as read, and its target with the gaps marked."""
    first, target = phrase.target[0], translation.target_tokens[slice(*phrase.target)]
    for name, gap in sorted(_gaps(phrase).items(), key=lambda named: named[1].target, reverse=True):
        target[gap.target[0] - first : gap.target[1] - first] = [name]
    source = translation.source_tokens[slice(*phrase.source)]
    return " ".join(source), " ".join(phrase.source_segments), " ".join(target)


def _span(span: tuple[int, int]) -> str:
    return str(span[0]) if span[1] - span[0] == 1 else f"{span[0]}-{span[1] - 1}"


def _shown(cell: str | float) -> str:
    return cell if isinstance(cell, str) else f"{cell:.3f}"


def _printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "".join(" " if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text)


def _cell(name: str, text: str, like: str | float) -> Element:
    return tag(name, tag("bdi", text), style=f"text-align: {'left' if isinstance(like, str) else 'right'}")
