"""What is not language: inline tags, which are set aside, and tokens that must come through unchanged."""

import re
from dataclasses import dataclass
from itertools import pairwise

from csmt.text.marks import SPACING

PLACEHOLDERS = (
    r"\$?\{\{?[^{}]{0,40}\}\}?",
    r"%(?:\d+\$|\(\w+\))?[-+#0]?\d*(?:\.\d+)?l{0,2}[sdifuxXgeEc@](?!\w)",
)
URL = r"(?:https?://|www\.)\S*[\w/=#}]"

BRACED = re.compile(PLACEHOLDERS[0])

_NUMBER = re.compile(r"\d+(?:[.,:٫٬]\d+)*")
_PROTECTED = re.compile("|".join([*PLACEHOLDERS, URL, r"[\w.+-]+@[\w-]+\.[\w.-]+", _NUMBER.pattern])).fullmatch
_TAG = (
    r"<(?:script|style)\b(?:[^<]++|<(?!/?(?:script|style)\b))*+</(?:script|style)>|"  # with their code
    r"(?!(?<!\S)(?:</?s>|<unk>)(?!\S))"  # the markers of language models are words when they stand alone
    r"</?[A-Za-z\d][\w:.-]*(?:\s[^<>=]*=[^<>]*)?\s?/?>"
    r"|<(?:input|option|select|button|details|audio|video)\s[\w\s]*/?>|<!--[^<>]*-->"
)
_BLOCK = r"</?(?i:p|div|li|[uod]l|d[dt]|t[dhr]|table|h[1-6]|title|caption|blockquote|section|option|hr{})\b(?![:.-])"
ENDS_SENTENCE = _BLOCK.format("")
_IS_BLOCK = re.compile(_BLOCK.format("|br")).match
_TAGS = re.compile(_TAG)
_TAG_RUNS = re.compile(f"(?:{_TAG})+")
_TAG_NAME = re.compile(r"</?([\w:.-]+)|")


@dataclass(frozen=True)
class Tag:
    text: str
    position: int  # in the line without its tags
    partner: int | None  # the index of the tag that closes this one, or that it closes
    touches: tuple[bool, bool]  # whether there is no space before it, and after it

    @property
    def is_block(self) -> bool:
        """Whether no word may cross it."""
        return _IS_BLOCK(self.text) is not None


def is_protected(token: str) -> bool:
    """Whether it is a number, an address or a placeholder."""
    return _PROTECTED(token.strip(SPACING)) is not None


def is_number(token: str) -> bool:
    return _NUMBER.fullmatch(token.strip(SPACING)) is not None


def split_lines(text: str) -> list[str]:
    """Cut at the line feeds that are not inside a tag."""
    breaks = [found.start() for found in re.finditer(f"{_TAG}|\n", text) if found[0] == "\n"]
    return [text[start + 1 : end] for start, end in pairwise([-1, *breaks, len(text)])]


def strip_tags(line: str) -> tuple[str, list[Tag]]:
    """The line as it reads, and its tags."""
    runs = [(run, _TAGS.findall(run[0])) for run in _TAG_RUNS.finditer(line)]
    partners = _pair([text for _, texts in runs for text in texts])
    parts: list[str] = []
    tags: list[Tag] = []
    length = end = 0
    for run, texts in runs:
        parts.append(line[end : run.start()])
        length, end = length + len(parts[-1]), run.end()
        before, after = (not line[at].isspace() if 0 <= at < len(line) else False for at in (run.start() - 1, end))
        numbers = range(len(tags), len(tags) + len(texts))
        for at, text in zip(numbers, texts, strict=True):
            tags.append(Tag(text, length, partners.get(at), (before or at > numbers[0], after or at < numbers[-1])))
        # `<b>bold</b>ly` is one word, but `one<br>two` and `<td>one</td><td>two</td>` are not.
        roles = {"alone" if at not in partners else partners[at] > at for at in numbers}
        is_block = any(tags[at].is_block for at in numbers)
        if before and after and (is_block or (line[end].isalnum() and roles not in ({True}, {False}))):
            parts.append(" ")
            length += 1
    return "".join([*parts, line[end:]]), tags


def _pair(tags: list[str]) -> dict[int, int]:
    partners: dict[int, int] = {}
    unclosed: list[tuple[str, int]] = []
    n_open: dict[str, int] = {}
    for at, tag in enumerate(tags):
        name = (found[1] or "").lower() if (found := _TAG_NAME.match(tag)) else ""
        if not tag.startswith("</"):
            if name and not tag.endswith(("/>", f"</{name}>")):
                unclosed.append((name, at))
                n_open[name] = n_open.get(name, 0) + 1
            continue
        while n_open.get(name):
            opened, opener = unclosed.pop()
            n_open[opened] -= 1
            if opened == name:
                partners |= {opener: at, at: opener}
                break
    return partners
