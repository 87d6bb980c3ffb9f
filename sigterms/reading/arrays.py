"""Between Arrow, NumPy and Python.

``pa.array``, ``Array.to_numpy`` and a Python scalar in a compute function each import pandas, which
takes longer than reading most files. These do not.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.strings import Strings
from sigterms.writing import FORMULA_STARTS, as_cell


def strings(values: Iterable[str]) -> pa.StringArray:
    return Strings.of(values).to_arrow().cast(pa.string())


def to_arrow(values: np.ndarray) -> pa.Array:
    """Numbers or booleans, as an Arrow array."""
    content = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffer = pa.py_buffer(np.ascontiguousarray(content))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(values: pa.Array) -> np.ndarray:
    """Integers, doubles or booleans with no nulls, as a read-only NumPy array."""
    content = values.buffers()[1] or b""
    if values.type == pa.bool_():
        bits = np.frombuffer(content, np.uint8)
        count = values.offset + len(values)
        return np.unpackbits(bits, count=count, bitorder="little")[values.offset :].view(bool)
    kind = np.dtype(str(values.type))
    return np.frombuffer(content, kind, len(values), values.offset * kind.itemsize)


def whole(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(values, pa.ChunkedArray):
        return values
    if values.num_chunks == 1:
        return values.chunk(0)
    return pa.concat_arrays(values.chunks or [pa.nulls(0, values.type)])


def distinct(values: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The different values in order of appearance, and the place of each value among them."""
    encoded = whole(values).dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices)


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    """Which values match the whole pattern, in any letter case."""
    return to_numpy(pc.match_substring_regex(values, f"^(?:{pattern})$", ignore_case=True))


def is_empty(values: pa.Array) -> np.ndarray:
    return to_numpy(pc.binary_length(values)) == 0


def as_cells(values: pa.StringArray) -> pa.StringArray:
    """``as_cell`` of each text."""
    risky = np.any([to_numpy(pc.starts_with(values, start)) for start in FORMULA_STARTS], axis=0)
    if not risky.any():
        return values
    mask = to_arrow(risky)
    cells = strings(str(as_cell(text)) for text in values.filter(mask).to_pylist())
    return pc.replace_with_mask(values, mask, cells)
