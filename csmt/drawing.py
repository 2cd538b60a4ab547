"""HTML for notebooks and the server's page. It is built as a tree, so text can never turn into markup."""

import unicodedata
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring

Span = tuple[int, int]

_ROW, _LETTER, _MARGIN, _BETWEEN = 26, 10, 10, 150  # pixels
_LONGEST_LABEL = 30
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")  # distinct to the colour-blind too


def tag(name: str, /, *content: Element | str, **attributes: object) -> Element:
    """An underscore in an attribute's name stands for a hyphen."""
    element = Element(name, {key.replace("_", "-"): str(value) for key, value in attributes.items()})
    for part in content:
        if not isinstance(part, str):
            element.append(part)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + part
        else:
            element.text = (element.text or "") + part
    return element


def markup(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")


def alignment_picture(
    source: Sequence[str], target: Sequence[str], links: Iterable[Span], phrases: Iterable[tuple[Span, Span]] = ()
) -> Element:
    """A line for each link and a band for each phrase. Tokens run downwards, which suits either way of writing."""
    left, right = (2 * _MARGIN + _LETTER * max(map(_width, side), default=0) for side in (source, target))
    start, end, width = left, left + _BETWEEN, left + _BETWEEN + right
    height = _ROW * max(len(source), len(target))

    def across(first: float, second: float, x: int = start, to: int = end) -> str:
        return f"{x},{first} C{(x + to) / 2},{first} {(x + to) / 2},{second} {to},{second}"

    bands = []
    for at, spans in enumerate(phrases):
        (top, bottom), (far_top, far_bottom) = ((_ROW * i + 1, _ROW * j - (1 if j > i else -1)) for i, j in spans)
        outline = (
            f"M0,{top} L{across(top, far_top)} H{width} V{far_bottom} L{across(far_bottom, bottom, end, start)} H0 Z"
        )
        bands.append(tag("path", d=outline, fill=_COLOURS[at % len(_COLOURS)]))
    lines = (tag("path", d="M" + across(_ROW * (i + 0.5), _ROW * (j + 0.5))) for i, j in links)
    return tag(
        "svg",
        tag("g", *bands, fill_opacity=0.2),
        tag("g", *lines, fill="none", stroke="currentColor", stroke_width=1.3),
        tag("g", *_labels(source, start - _MARGIN), text_anchor="end"),
        tag("g", *_labels(target, end + _MARGIN)),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        role="img",
        aria_label="Word alignment: source on the left, target on the right",
        style="font: 15px sans-serif; fill: currentColor; direction: ltr; max-width: 100%",
    )


def _labels(tokens: Sequence[str], x: int) -> Iterable[Element]:
    for row, token in enumerate(tokens):
        shown = token if len(token) <= _LONGEST_LABEL else token[: _LONGEST_LABEL - 1] + "…"
        yield tag("text", f"\u2068{shown}\u2069", x=x, y=_ROW * row + 18)  # isolated, to take its own direction


def _width(token: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in token[:_LONGEST_LABEL])
