"""Any table file, as a stream of batches of text."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.reading.arrays import to_numpy, whole
from sigterms.reading.columns import find_column, name_key
from sigterms.reading.source import MAX_ROW_BYTES, TOO_LONG, Format, Source

MAX_COLUMN_BYTES = 2**31 - 1
"""All that one Arrow ``string`` array can hold."""
_OTHER_ARCHIVES = re.compile(rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|%PDF-")


class Table:
    """Records under a header. ``names`` are the columns that have a name, trimmed."""

    def __init__(self, path: Path, content: Format) -> None:
        self.path = path
        self._content = content
        self._header = [name.replace("\ufeff", "").strip() for name in content.header]
        self.names = [name for name in self._header if name]
        # From record _starts[i] on, a record's row is its number plus _shifts[i].
        self._starts: list[int] = []
        self._shifts: list[int] = []

    @property
    def notices(self) -> list[str]:
        """What was skipped, for the user to see. Complete once the batches have been read."""
        return [f"{self.path}: {notice}." for notice in dict.fromkeys(self._content.notices)]

    def find(self, wanted: str | Sequence[str], option: str = "") -> str:
        """The name of a column that must be there. See ``columns.find_column``."""
        return find_column(self.names, wanted, self.path, option)

    def where(self, record: int) -> str:
        """The file and spreadsheet row of a record that has been read. Records count from 0."""
        shift = self._shifts[bisect_right(self._starts, record) - 1]
        return f"{self.path}, row {record + shift:,}"

    def batches(
        self, columns: Sequence[str], progress: Progress = silent
    ) -> Iterator[pa.RecordBatch]:
        """The named columns, a few megabytes at a time, as strings with no nulls."""
        names = list(dict.fromkeys(columns))
        self._starts, self._shifts, count = [], [], 0
        for piece in self._content.pieces([self._position(name) for name in names]):
            if not len(piece.rows):
                continue
            self._note_rows(count, piece.rows)
            for column in piece.columns:
                self._check_lengths(count, column)
            count += len(piece.rows)
            yield pa.RecordBatch.from_arrays(piece.columns, names)
            progress(piece.done)
        progress(1)

    def read(self, columns: Sequence[str]) -> dict[str, pa.StringArray]:
        """The named columns whole, for a table that fits in memory."""
        batches = list(self.batches(columns))
        cells = {}
        for name in columns:
            parts = [batch[name] for batch in batches]
            if sum(part.nbytes for part in parts) > MAX_COLUMN_BYTES:
                raise SigtermsError(
                    f"{self.path}: the column {name!r} is over the limit of 2 GB for a table that "
                    "is read whole. Remove the column, or use fewer rows."
                )
            cells[name] = whole(pa.chunked_array(parts, pa.string()))
        return cells

    def _position(self, name: str) -> int:
        name = self.find(name)
        if sum(name_key(other) == name_key(name) for other in self.names) > 1:
            raise SigtermsError(
                f"{self.path} has more than one column named {name!r}. Rename or remove one."
            )
        return self._header.index(name)

    def _note_rows(self, first: int, rows: np.ndarray) -> None:
        shifts = rows - np.arange(first, first + len(rows))
        changes = np.flatnonzero(np.diff(shifts, prepend=-1))
        self._starts += (first + changes).tolist()
        self._shifts += shifts[changes].tolist()

    def _check_lengths(self, first: int, column: pa.StringArray) -> None:
        if column.nbytes > MAX_ROW_BYTES:
            over = np.flatnonzero(to_numpy(pc.binary_length(column)) > MAX_ROW_BYTES)
            if len(over):
                raise SigtermsError(f"{self.where(first + over[0])} {TOO_LONG}. Shorten it.")


def open_table(
    path: Path | str, *, encoding: str | None = None, expect: Sequence[str] = ()
) -> Table:
    """Open CSV, TSV, JSON Lines, Parquet or xlsx, plain or gzipped, known by its content.

    ``expect`` holds likely column names, which help to find the header under a title.
    """
    source = Source(Path(path), encoding)
    content = _format(source, expect)
    content.notices[:0] = source.notices
    return Table(source.path, content)


def _format(source: Source, expect: Sequence[str]) -> Format:
    if source.head.startswith(b"PAR1\x15"):
        from sigterms.reading.parquet import Parquet

        return Parquet(source)
    if source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from sigterms.reading.excel import Excel

        return Excel(source, expect)
    if _OTHER_ARCHIVES.match(source.head):
        raise SigtermsError(
            f"{source.path} is not CSV, TSV, JSON Lines, Parquet or xlsx, plain or gzipped. "
            "Unpack or convert it."
        )
    opening = source.opening(4096).lstrip()
    if not opening:
        raise SigtermsError(f"{source.path} is empty. Download or export it again.")
    if re.match(r"<(!doctype|html|table|\?xml)", opening, re.IGNORECASE):
        raise SigtermsError(
            f"{source.path} is a web page or XML, whatever its name. Save it again as xlsx or CSV."
        )
    if re.match(r"\{|\[\s*\{", opening):
        from sigterms.reading.json_lines import JsonLines

        return JsonLines(source)
    from sigterms.reading.delimited import Delimited

    return Delimited(source, expect)
