"""JSON: one object on each line, or one array of objects."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from sigterms.errors import SigtermsError
from sigterms.reading.arrays import whole
from sigterms.reading.cells import column_as_text, values_as_text
from sigterms.reading.source import MAX_ROW_BYTES, TOO_LONG, Chunk, Piece, Source, last_line_end

SAMPLE_LINES = 1000
BATCH_RECORDS = 2000
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class JsonLines:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.notices: list[str] = []
        self._types: dict[str, pa.DataType] = {}
        with closing(source.chunks(last_line_end)) as chunks:
            lines: list[bytes] = []
            for chunk in islice(chunks, 2):  # A last line with no line break is a chunk of its own.
                lines += self._lines(chunk, len(lines) + 1)
                if len(lines) >= SAMPLE_LINES:
                    break
        records = self._records(lines[:SAMPLE_LINES], 1)
        for record in records.values():
            for key, value in record.items():
                if value is not None or key not in self._types:
                    self._types[key] = _TYPES.get(type(value), pa.string())
        self.header = list(self._types)
        values = [value for record in records.values() for value in record.values()]
        if len(records) == 1 and values and all(isinstance(v, list | dict) for v in values):
            raise SigtermsError(
                f"{source.path} is one JSON object, with the records nested inside it. Export them "
                "as one array of objects, as pandas does with orient='records'."
            )

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        keys = [self.header[at] for at in positions]
        row = 1
        for chunk in self._source.chunks(last_line_end):
            count = int(np.count_nonzero(chunk.content[:-1] == ord("\n"))) + 1
            columns = self._evenly_typed(chunk, keys, count)
            if columns:
                yield Piece(columns, np.arange(row, row + count), chunk.done)
            else:
                lines = self._lines(chunk, row)
                records, count = self._records(lines, row), len(lines)
                columns = [values_as_text(r.get(key) for r in records.values()) for key in keys]
                yield Piece(columns, np.array(list(records), np.int64), chunk.done)
            row += count

    def _evenly_typed(self, chunk: Chunk, keys: list[str], count: int) -> list[pa.StringArray]:
        """Arrow's quick reading, if each line is a record and each key keeps to its type."""
        self._source.check_decodes(chunk.content)
        schema = pa.schema({key: self._types[key] for key in keys})
        with suppress(pa.ArrowInvalid):
            table = pyarrow.json.read_json(
                pa.BufferReader(chunk.content.data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk.content) + 1),
                pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
            )
            table.validate(full=True)
            if table.num_rows == count:
                return [column_as_text(whole(table[key])) for key in keys]
        return []

    def _lines(self, chunk: Chunk, row: int) -> list[bytes]:
        if chunk.last and len(chunk.content) > MAX_ROW_BYTES:
            raise SigtermsError(f"{self._source.path}, row {row:,} {TOO_LONG}. Shorten it.")
        self._source.check_decodes(chunk.content)
        return chunk.content.tobytes().splitlines()

    def _records(self, lines: list[bytes], first_row: int) -> dict[int, dict[str, Any]]:
        records = {}
        for row, line in enumerate(lines, first_row):
            if not line.strip():
                continue
            try:
                records[row] = json.loads(line)
            except (ValueError, RecursionError):
                records[row] = None
            if not isinstance(records[row], dict):
                raise SigtermsError(
                    f"{self._source.path}, row {row:,} is not a whole JSON object. The file is "
                    "truncated, or is not JSON Lines. Export it with one object on each line, or "
                    "as one array of objects."
                )
        return records


class JsonArray:
    """Held in memory whole."""

    def __init__(self, source: Source) -> None:
        self.notices: list[str] = []
        try:
            self._records = json.loads(source.text())
        except (json.JSONDecodeError, RecursionError) as error:
            raise SigtermsError(
                f"{source.path}, line {getattr(error, 'lineno', 1):,} is not valid JSON. The file "
                "is truncated, or holds more than one array. Export it again."
            ) from None
        for row, record in enumerate(self._records, 1):
            if not isinstance(record, dict):
                raise SigtermsError(
                    f"{source.path}, item {row:,} is not a JSON object. Export the records as "
                    'objects, such as {"text": "...", "label": 1}.'
                )
        self.header = list(dict.fromkeys(key for record in self._records for key in record))

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        for start in range(0, len(self._records), BATCH_RECORDS):
            records = self._records[start : start + BATCH_RECORDS]
            end = start + len(records)
            columns = [values_as_text(r.get(self.header[at]) for r in records) for at in positions]
            yield Piece(columns, np.arange(start, end) + 1, end / len(self._records))
