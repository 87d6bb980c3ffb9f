"""A corpus as named arrays, and arrays as compressed bytes."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy import sparse

from sigterms.corpus.base import Block, Corpus
from sigterms.corpus.facts import CorpusInfo, Notes
from sigterms.strings import Strings

Arrays = dict[str, np.ndarray]

BLOCK_ENTRIES = 1_000_000
"""Counts in a block. A reader holds a few blocks at a time, so this bounds its memory."""
BLOCK_NOTES = 10_000


def pack(arrays: Arrays) -> bytes:
    """A line of JSON that lists the arrays, and then their bytes, all in Zstandard.

    Not ``.npz``: NumPy reads that with ``ast``, which fails on threads in some releases of Python.
    """
    layout = [[name, array.dtype.str, len(array)] for name, array in arrays.items()]
    packed = pa.BufferOutputStream()
    with pa.CompressedOutputStream(packed, "zstd") as stream:
        stream.write(json.dumps(layout).encode() + b"\n")
        for array in arrays.values():
            stream.write(array.tobytes())
    return packed.getvalue().to_pybytes()


def unpack(packed: bytes) -> Arrays:
    plain = pa.CompressedInputStream(pa.BufferReader(packed), "zstd").read()
    arrays, position = {}, plain.index(b"\n") + 1
    for name, kind, length in json.loads(plain[:position]):
        arrays[name] = np.frombuffer(plain, kind, length, position).copy()  # Aligned, writable.
        position += arrays[name].nbytes
    return arrays


def small_blocks(corpus: Corpus) -> Iterator[Block]:
    """The corpus in blocks of bounded size, each note's terms in the vocabulary's order.

    In the order of their first use, they would give away some of the text.
    """
    for rows, counts in corpus.blocks():
        start = 0
        while start < len(rows):
            full = np.searchsorted(counts.indptr, int(counts.indptr[start]) + BLOCK_ENTRIES)
            end = min(int(full), start + BLOCK_NOTES, len(rows))
            yield rows[start:end], counts[start:end].sorted_indices()
            start = end


def matrix_arrays(counts: sparse.csr_array) -> Arrays:
    """Columns are kept as steps from the one before, which compress to half the size."""
    steps = np.diff(counts.indices, prepend=0).astype(counts.indices.dtype)
    return {
        "shape": np.array(counts.shape),
        "starts": counts.indptr,
        "steps": steps,
        "counts": counts.data.astype(np.min_scalar_type(counts.data.max(initial=0))),
        "type": np.empty(0, counts.dtype),
    }


def matrix_from(arrays: Arrays) -> sparse.csr_array:
    columns = np.cumsum(arrays["steps"], dtype=arrays["steps"].dtype)
    parts = arrays["counts"].astype(arrays["type"].dtype), columns, arrays["starts"]
    return sparse.csr_array(parts, shape=tuple(arrays["shape"]))


def fact_arrays(corpus: Corpus) -> Arrays:
    notes = corpus.notes
    arrays = {name: getattr(notes, name) for name in ("labels", "is_test", "lengths")}
    arrays["units"] = notes.clusters
    if notes.groups is not None:
        arrays["groups"] = notes.groups
    for name, strings in (("ids", notes.ids), ("terms", corpus.vocabulary)):
        arrays |= {name: strings.data, f"{name}_offsets": strings.offsets}
    for number, name in enumerate(corpus.info.subgroups):
        arrays[f"subgroup_{number}"] = notes.subgroups[name]
    return arrays


def facts_from(arrays: Arrays, info: CorpusInfo) -> tuple[Notes, Strings]:
    """The notes and the vocabulary."""
    notes = Notes(
        Strings(arrays["ids"], arrays["ids_offsets"]),
        arrays["labels"],
        arrays.get("groups"),
        arrays["units"],
        arrays["is_test"],
        arrays["lengths"],
        {name: arrays[f"subgroup_{number}"] for number, name in enumerate(info.subgroups)},
    )
    return notes, Strings(arrays["terms"], arrays["terms_offsets"])
