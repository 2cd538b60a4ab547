"""Splitting words into morphemes, and standing in for unknown words."""
