"""Tables that a program hands over: pandas frames, and any library's stream of Arrow batches."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from sigterms.errors import SigtermsError
from sigterms.reading.arrays import whole
from sigterms.reading.cells import column_as_text, values_as_text
from sigterms.reading.source import BATCH_BYTES, Piece

FRAME_ROWS = 2000


class PandasFrame:
    """Read a column at a time, as Arrow refuses a whole frame for one column of mixed types."""

    def __init__(self, frame: Any) -> None:
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame = frame.reset_index(levels) if levels else frame
        self.header = list(map(str, self._frame.columns))
        firsts = next(self._frame.itertuples(index=False, name=None), ())
        self.nested = [
            name
            for name, value in zip(self.header, firsts, strict=False)
            if isinstance(value, list | dict | np.ndarray)
        ]
        self.notices: list[str] = []

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        total = len(self._frame)
        for start in range(0, total, FRAME_ROWS):
            end = min(start + FRAME_ROWS, total)
            columns = [_series_as_text(self._frame.iloc[start:end, at]) for at in positions]
            yield Piece(columns, np.arange(start, end), end / total)


def _series_as_text(series: Any) -> pa.StringArray:
    if series.dtype == "category":
        codes = pa.array(series.cat.codes, mask=series.isna().to_numpy())
        return _series_as_text(series.cat.categories).take(codes).fill_null("")
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
        values = whole(pa.array(series, pa.large_string() if series.dtype == object else None))
        if not isinstance(values.type, pa.ExtensionType):  # Arrow holds a month as a bare count.
            return column_as_text(values)
    pairs = zip(series, series.isna(), strict=True)
    return values_as_text(None if missing else value for value, missing in pairs)


class ArrowStream:
    """Whatever has ``__arrow_c_stream__``. It is never held whole, and may not start again."""

    def __init__(self, source: Any, name: str) -> None:
        self._source, self._name = source, name
        self._unread: pa.RecordBatchReader | None = self._start()
        self._count: int | None = None
        self.header: list[str] = self._unread.schema.names
        self.nested = [field.name for field in self._unread.schema if field.type.num_fields]
        self.notices: list[str] = []

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        reader, self._unread = self._unread, None
        if reader is None and isinstance(self._source, Iterator):
            raise self._used_up()
        row = 0
        try:
            for batch in reader or self._start():
                for part in _slices(batch.select(positions)):
                    rows = np.arange(row, row + len(part))
                    row += len(part)
                    yield Piece(list(map(column_as_text, part.columns)), rows, 0)
        except (pa.ArrowException, OSError) as error:
            raise SigtermsError(
                f"Reading {self._name} failed after {row:,} rows. Make it again."
            ) from error
        if self._count not in (None, row) or (not row and isinstance(self._source, Iterator)):
            raise self._used_up()
        self._count = row

    def _start(self) -> pa.RecordBatchReader:
        try:
            return pa.RecordBatchReader.from_stream(self._source)
        except (pa.ArrowException, OSError) as error:
            raise SigtermsError(
                f"Cannot read {self._name}: it is closed, or is one column and not a table. "
                "Give a table with named columns."
            ) from error

    def _used_up(self) -> SigtermsError:
        return SigtermsError(
            f"No rows are left in {self._name}, which can be read only once. Make it again, or "
            "keep its rows with pyarrow.table(...)."
        )


def _slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """A library may hand over gigabytes as one batch."""
    size = max(len(batch) * BATCH_BYTES // max(batch.get_total_buffer_size(), 1), 1)
    return (batch.slice(start, size) for start in range(0, len(batch), size))
