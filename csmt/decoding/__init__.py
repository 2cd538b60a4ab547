"""Translation: the Python face of the search kernels."""
