"""Bundles as compressed bytes, in blocks small enough for a request."""

import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sigterms.corpus.base import Corpus, CountBlock
from sigterms.engines.serialising import Arrays, as_bytes, read_arrays

BLOCK_ENTRIES = 250_000
"""Counts in a block. A reader holds a few blocks at a time, so this bounds its memory."""
BLOCK_NOTES = 10_000


def pack(arrays: Arrays) -> pa.Buffer:
    """In Zstandard. Columns are kept as steps from the one before, which halves their size."""
    arrays = dict(arrays)
    if "indices" in arrays:
        columns = arrays.pop("indices")
        arrays["steps"] = np.diff(columns, prepend=columns.dtype.type(0))
    packed = pa.BufferOutputStream()
    with pa.CompressedOutputStream(packed, "zstd") as stream:
        for content in as_bytes(arrays):
            stream.write(content)
    return packed.getvalue()


def unpack(packed: bytearray) -> Arrays:
    with io.BufferedReader(pa.CompressedInputStream(pa.BufferReader(packed), "zstd")) as stream:
        arrays = read_arrays(stream)
    if "steps" in arrays:
        steps = arrays.pop("steps")
        arrays["indices"] = np.cumsum(steps, out=steps)
    return arrays


def small_blocks(corpus: Corpus) -> Iterator[CountBlock]:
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
