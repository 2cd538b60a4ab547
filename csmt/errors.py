"""The one exception that csmt raises on purpose."""


class CsmtError(ValueError):
    """Bad input, a bad setting or a damaged model. The message is one line, led by file and line where known."""
