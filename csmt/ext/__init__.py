"""The compiled kernels. Their sources are in ext/ at the top of the repository."""
