"""Phrase extraction, scoring and storage."""
