from numpy.typing import NDArray

class EntryParser:
    spellings: list[str]
    n_lines_read: int
    def parse(self, text: bytes, length: int) -> tuple[NDArray, NDArray, NDArray]: ...

def print_entries(
    words: NDArray, log_probs: NDArray, backoffs: NDArray | None, letters: NDArray, offsets: NDArray
) -> NDArray: ...
