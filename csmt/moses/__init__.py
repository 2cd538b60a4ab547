"""Moses' file formats."""
