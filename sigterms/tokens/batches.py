"""Texts as blocks of bytes, small enough for the processor's cache."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.strings import Strings

BATCH_BYTES = 1 << 20


def from_arrow(arrays: Iterable[Any]) -> Iterator[Strings]:
    """Batches in which each text ends with an added line feed, from Arrow strings, none null."""
    import pyarrow.compute as pc

    nothing, line_feed = Strings.of(["", "\n"]).to_arrow()
    for array in arrays:
        ends = Strings.from_arrow(array).offsets[1:] + np.arange(len(array))
        pieces = max(1, round(ends[-1] / BATCH_BYTES)) if len(ends) else 1
        cuts = np.searchsorted(ends, np.linspace(0, ends[-1:].sum(), pieces + 1)[1:-1])
        for start, stop in pairwise(np.unique([0, *cuts, len(array)]).tolist()):
            part = array[start:stop].cast(nothing.type)
            yield Strings.from_arrow(pc.binary_join_element_wise(part, nothing, line_feed))


def from_python(texts: Iterable[str], batch_bytes: int = BATCH_BYTES) -> Iterator[Strings]:
    """The same from Python strings."""
    pending: list[bytes] = []
    size = 0
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise SigtermsError(
                f"Text {position} is a {type(text).__name__}, not a string. "
                'Give one string for each note, and "" for a missing one.'
            )
        pending.append(text.encode(errors="replace"))
        size += len(pending[-1]) + 1
        if size >= batch_bytes:
            yield joined(pending)
            pending, size = [], 0
    if pending:
        yield joined(pending)


def joined(texts: list[bytes]) -> Strings:
    """One batch of these texts."""
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1, out=offsets[1:])
    return Strings(np.frombuffer(b"\n".join([*texts, b""]), np.uint8), offsets)


def batches_of(texts: Any, allow_missing: bool = False) -> Iterator[Strings]:
    """Batches from whatever a Python caller holds: a list, an array, a Series, one column.

    With ``allow_missing``, None and NaN are empty texts.
    """
    if isinstance(texts, str | bytes):
        raise SigtermsError("Give a list of texts, not one string.")
    shape: tuple[int, ...] = getattr(texts, "shape", ())
    if len(shape) == 2:
        if shape[1] != 1:
            raise SigtermsError(f"Give the one column that holds the texts, not {shape[1]}.")
        texts = texts.iloc[:, 0] if hasattr(texts, "iloc") else texts[:, 0]
    storage = getattr(getattr(texts, "dtype", None), "storage", "")
    if storage == "pyarrow" or hasattr(texts, "to_pylist"):
        import pyarrow as pa

        column = pa.table({"text": texts})["text"]
        if column.type in (pa.string(), pa.large_string()) and not column.null_count:
            return from_arrow(column.chunks)
        texts = column.to_pylist()
    if allow_missing:
        texts = ("" if _is_missing(text) else text for text in texts)
    return from_python(texts)


def _is_missing(text: object) -> bool:
    return not isinstance(text, str) and str(text) in ("None", "nan", "<NA>")
