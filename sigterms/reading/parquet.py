"""Parquet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sigterms.reading.cells import column_as_text
from sigterms.reading.source import BATCH_BYTES, Piece, Source


class Parquet:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.notices: list[str] = []
        with self._open() as file:
            self.header: list[str] = file.schema_arrow.names
            self.nested = [field.name for field in file.schema_arrow if field.type.num_fields]

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        names = [self.header[at] for at in positions]
        with self._open() as file:
            total, row = file.metadata.num_rows, 0
            if not total:
                return
            # The sizes that the file states are those after dictionary encoding, so measure too.
            sample = next(file.iter_batches(16, columns=names, use_threads=False))
            stated = sum(
                file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)
            )
            row_bytes = max(stated / total, sample.nbytes / len(sample), 16)
            size = int(BATCH_BYTES / row_bytes) + 1
            for batch in file.iter_batches(size, columns=names, use_threads=False):
                batch.validate(full=True)  # Arrow reads any bytes as text.
                rows = np.arange(row, row + len(batch)) + 1
                row += len(batch)
                yield Piece([column_as_text(batch[name]) for name in names], rows, row / total)

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        try:
            with self._source.seekable() as stream:
                yield pq.ParquetFile(stream, buffer_size=BATCH_BYTES, pre_buffer=False)
        except (pa.ArrowException, OSError):
            raise self._source.damaged() from None
