"""Reading, normalising, tokenising and casing text. The only layer that opens a user's text."""
