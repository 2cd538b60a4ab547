"""Dictionaries of strings as arrays, which load in milliseconds."""

from collections.abc import Iterable, Mapping

import numpy as np

from csmt.arrays import Array


def pack_lines(lines: Iterable[str]) -> Array:
    return np.frombuffer("".join(line + "\n" for line in lines).encode(), np.uint8)


def unpack_lines(array: Array) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


def pack_numbers(name: str, table: Mapping[str, float]) -> dict[str, Array]:
    return {f"{name}_keys": pack_lines(table), f"{name}_values": np.array(list(table.values()), np.float64)}


def unpack_numbers(name: str, arrays: Mapping[str, Array]) -> dict[str, float]:
    return dict(zip(unpack_lines(arrays[f"{name}_keys"]), arrays[f"{name}_values"].tolist(), strict=True))


def pack_texts(name: str, table: Mapping[str, str]) -> dict[str, Array]:
    return {f"{name}_keys": pack_lines(table), f"{name}_values": pack_lines(table.values())}


def unpack_texts(name: str, arrays: Mapping[str, Array]) -> dict[str, str]:
    return dict(zip(unpack_lines(arrays[f"{name}_keys"]), unpack_lines(arrays[f"{name}_values"]), strict=True))
