from csmt.arrays import Array

Rows = tuple[Array, Array]

class Forest:
    def take(self) -> tuple[Rows, Rows, Rows]: ...
