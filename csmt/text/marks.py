"""Marks that csmt adds to tokens. Both count as white space, so no token of a user's text can hold one."""

# On either side of a token: its spacing on that side is the opposite of the usual.
SPACING = "\x1f"
# Before a suffix or after a prefix: the segment is part of a word.
MORPHEME = "\x1e"


def visible(token: str) -> str:
    """A token as people are shown it."""
    return token.replace(SPACING, "").replace(MORPHEME, "+")
