"""KenLM's binary files, which only kenlm can read."""

import os
from pathlib import Path
from typing import Any

from csmt.errors import CsmtError
from csmt.text.reading import FilePath, open_bytes

_MAGIC = b"mmap lm "


def is_kenlm_binary(path: FilePath) -> bool:
    if not Path(path).is_file():  # a pipe can be read only once, and cannot be mapped
        return False
    with open_bytes(path) as stream:
        return stream.read(len(_MAGIC)) == _MAGIC


def load_kenlm_binary(path: FilePath) -> Any:
    """A `kenlm.Model`. It expects words as `csmt.lm.arpa.escape` spells them."""
    import kenlm

    config = kenlm.Config()
    config.show_progress = False
    try:
        return kenlm.Model(os.fsencode(path), config)
    except (OSError, UnicodeError) as error:
        cause = " ".join(str(error).rpartition("threw")[2].split())
        raise CsmtError(f"{os.fspath(path)}: kenlm cannot load this binary file: {cause[:300]}") from None
