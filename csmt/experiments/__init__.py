"""Grids of systems: reading an experiment file, running it, and reporting on it."""
