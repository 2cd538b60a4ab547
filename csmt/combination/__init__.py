"""Merging the outputs of several systems through confusion networks."""
