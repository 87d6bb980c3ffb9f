"""Corpora of format 1, in which each engine had a layout of its own, as today's bundles."""

from itertools import accumulate
from typing import IO, Any

import numpy as np

from sigterms.corpus.base import CorpusInfo
from sigterms.engines.serialising import Arrays, read_array

ALIGNMENT = 64


class FileBundles:
    """A ``corpus.bin`` whose arrays follow its first line, each padded to ``ALIGNMENT`` bytes."""

    def __init__(self, file: IO[bytes], header: dict[str, Any], header_bytes: int) -> None:
        layout = header["arrays"]
        sizes = [header_bytes, *(np.dtype(kind).itemsize * length for _, kind, length in layout)]
        starts = accumulate(size + -size % ALIGNMENT for size in sizes)
        self._file = file
        self._places = {
            name: (start, kind, length)
            for (name, kind, length), start in zip(layout, starts, strict=False)
        }
        blocks = range(header["blocks"])
        lengths = (self._places[f"block{number}.indptr"][2] - 1 for number in blocks)
        self._first_rows = [0, *accumulate(lengths)]

    def read(self, bundle: str) -> Arrays:
        if bundle == "facts":
            names = [name for name in self._places if not name.startswith(("block", "class_"))]
            return {_fact_name(name): self._array(name) for name in names}
        if bundle == "class-counts":
            return self._matrix("class_counts")
        number = int(bundle.removeprefix("counts-"))
        rows = np.arange(self._first_rows[number], self._first_rows[number + 1])
        return self._matrix(f"block{number}") | {"rows": rows}

    def _matrix(self, name: str) -> Arrays:
        return {part: self._array(f"{name}.{part}") for part in ("data", "indices", "indptr")}

    def _array(self, name: str) -> np.ndarray:
        start, kind, length = self._places[name]
        self._file.seek(start)
        return read_array(self._file, kind, length)


def _fact_name(name: str) -> str:
    if name.startswith("subgroup."):
        return "subgroups:" + name.removeprefix("subgroup.")
    return "clusters" if name == "units" else name


def from_server(arrays: Arrays, info: CorpusInfo) -> Arrays:
    """A server's bundle, which differs only in its names, and in keeping counts narrow."""
    names = {
        "units": "clusters",
        "ids": "ids.data",
        "ids_offsets": "ids.offsets",
        "terms": "vocabulary.data",
        "terms_offsets": "vocabulary.offsets",
        "starts": "indptr",
    }
    names |= {f"subgroup_{i}": f"subgroups:{name}" for i, name in enumerate(info.subgroups)}
    renamed = {names.get(name, name): array for name, array in arrays.items()}
    if "counts" in arrays:
        renamed["data"] = arrays["counts"].astype(arrays["type"].dtype)
    return renamed
