"""Tokens as Moses spells them."""

from csmt.text.marks import MORPHEME, SPACING

_ENTITIES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_MARKS = {SPACING: "\uffed", MORPHEME: "\uffee"}
_EXPORTED = str.maketrans({**_ENTITIES, **_MARKS, **{sign: f"&#{ord(sign)};" for sign in _MARKS.values()}})


def escape(token: str) -> str:
    """Different tokens stay different, so csmt's marks, which are white space, get signs of their own."""
    return token.translate(_EXPORTED)
