"""A corpus as named bundles of arrays, and a bundle as bytes. Both engines store just these.

The bundles are ``facts``, ``class-counts`` and, for each block of notes, ``counts-N``. Every field
of ``Notes`` is stored, so a new array for each note needs nothing here.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cached_property
from typing import IO, Any

import numpy as np
from scipy import sparse

from sigterms.corpus.base import Corpus, CorpusInfo, CountBlock, Notes
from sigterms.parallel import ordered_map
from sigterms.strings import Strings

FORMAT = 2

Arrays = dict[str, np.ndarray]
Bundle = tuple[str, Arrays]


def corpus_bundles(corpus: Corpus) -> Iterator[Bundle]:
    """All but the blocks."""
    notes = {field.name: getattr(corpus.notes, field.name) for field in fields(Notes)}
    yield "facts", _flatten(notes | {"vocabulary": corpus.vocabulary})
    yield "class-counts", _matrix_arrays(corpus.class_counts)


def block_bundle(number: int, block: CountBlock) -> Bundle:
    rows, counts = block
    return f"counts-{number}", _matrix_arrays(counts) | {"rows": rows}


class StoredCorpus(Corpus):
    """Holds the facts, and gets each block from ``read`` when it is needed, on ``threads``."""

    def __init__(
        self, info: CorpusInfo, blocks: int, read: Callable[[str], Arrays], threads: int = 1
    ) -> None:
        self.info, self._blocks, self._read, self._threads = info, blocks, read, threads
        facts = _unflatten(read("facts"))
        self.vocabulary = facts.pop("vocabulary")
        self._width = len(self.vocabulary)
        self.notes = Notes(groups=facts.pop("groups", None), **facts)

    @cached_property
    def vocabulary(self) -> Strings:  # type: ignore[override]
        """Read again after ``release``."""
        return _unflatten(self._read("facts"))["vocabulary"]

    def release(self) -> None:
        for name in "vocabulary", "class_counts":
            vars(self).pop(name, None)

    def blocks(self) -> Iterator[CountBlock]:
        numbers = range(self._blocks)
        if self._threads == 1:
            return map(self._block, numbers)
        return ordered_map(self._block, numbers, self._threads)

    @cached_property
    def class_counts(self) -> sparse.csr_array:
        """As counted when the notes were indexed, which saves a pass over them."""
        return self._matrix(self._read("class-counts"))

    def _block(self, number: int) -> CountBlock:
        arrays = self._read(f"counts-{number}")
        return arrays["rows"], self._matrix(arrays)

    def _matrix(self, arrays: Arrays) -> sparse.csr_array:
        shape = len(arrays["indptr"]) - 1, self._width
        return sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)


def _matrix_arrays(counts: sparse.csr_array) -> Arrays:
    return {"data": counts.data, "indices": counts.indices, "indptr": counts.indptr}


def _flatten(values: dict[str, Any]) -> Arrays:
    """Strings become ``name.data`` and ``name.offsets``, and a dict's arrays ``name:key``."""
    arrays: Arrays = {}
    for name, value in values.items():
        if isinstance(value, Strings):
            arrays |= {f"{name}.data": value.data, f"{name}.offsets": value.offsets}
        elif isinstance(value, dict):
            arrays |= {f"{name}:{key}": array for key, array in value.items()}
        elif value is not None:
            arrays[name] = value
    return arrays


def _unflatten(arrays: Arrays) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for path, array in arrays.items():
        if ":" in path:
            name, key = path.split(":", 1)
            values.setdefault(name, {})[key] = array
        elif path.endswith(".data"):
            name = path.removesuffix(".data")
            values[name] = Strings(array, arrays[f"{name}.offsets"])
        elif not path.endswith(".offsets"):
            values[path] = array
    return values


def as_bytes(arrays: Arrays) -> Iterator[memoryview]:
    """A line of JSON with each array's name, type and length, and then the arrays' bytes.

    Not ``.npz``: NumPy reads that with ``ast``, which fails on threads in some releases of Python.
    """
    layout = [[name, array.dtype.str, len(array)] for name, array in arrays.items()]
    yield memoryview(json.dumps(layout).encode() + b"\n")
    for array in arrays.values():
        yield np.ascontiguousarray(array).view(np.uint8).data


def read_arrays(stream: IO[bytes]) -> Arrays:
    """The inverse of ``as_bytes``."""
    layout = json.loads(stream.readline())
    return {name: read_array(stream, kind, length) for name, kind, length in layout}


def read_array(stream: Any, kind: str, length: int) -> np.ndarray:
    array = np.empty(length, kind)
    if stream.readinto(array.view(np.uint8).data) != array.nbytes:
        raise EOFError("The stored corpus was cut short while it was being read.")
    return array
