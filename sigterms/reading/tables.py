"""Any table, from a file or from a program, as a stream of batches of text."""

import os
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.reading.arrays import is_empty, to_numpy, whole
from sigterms.reading.cells import as_paragraphs
from sigterms.reading.columns import check_text, find_column, first_column, name_key
from sigterms.reading.source import MAX_ROW_BYTES, TOO_LONG, Format, Source

MAX_COLUMN_BYTES = 2**31 - 1
"""All that one Arrow ``string`` array can hold."""
_NO_NAME = re.compile(r"(Unnamed: [1-9]\d*)?")  # The second is what pandas calls such a column.
_OTHER_ARCHIVES = re.compile(rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|%PDF-")


class Table:
    """Records under a header. ``names`` are the columns that have a name, trimmed.

    ``name`` is what messages call the table, and ``unit`` what they call a record. ``size`` weighs
    it against other tables in a progress bar: a file's bytes, or else 1. ``nested`` are the columns
    known to hold lists or structures, which are slow to read.
    """

    def __init__(
        self, name: Path | str, content: Format, unit: str = "row", expect: Sequence[str] = ()
    ) -> None:
        self.name, self._unit = str(name), unit
        self.path = Path(name)
        self.size = max(name.stat().st_size, 1) if isinstance(name, Path) and name.exists() else 1
        self._content = content
        self._header = [name.replace("\ufeff", "").strip() for name in content.header]
        self.names = [name for name in self._header if name]
        first = self._header.index(self.names[0]) if self.names else 0
        self._unnamed = [
            at
            for at, name in enumerate(self._header)
            if at > first and _NO_NAME.fullmatch(name) and not first_column(expect, [name])
        ]
        self.nested: list[str] = getattr(content, "nested", [])
        # From record _starts[i] on, a record's row is its number plus _shifts[i].
        self._starts: list[int] = []
        self._shifts: list[int] = []

    @property
    def notices(self) -> list[str]:
        """What was skipped, for the user to see. Complete once the batches have been read."""
        return [f"{self.name}: {notice}." for notice in dict.fromkeys(self._content.notices)]

    def find(self, wanted: str | Sequence[str], option: str = "") -> str:
        """The name of a column that must be there. A number that is no name is a position."""
        by_position = {str(at): name for at, name in enumerate(self._header, 1) if name}
        if isinstance(wanted, str) and wanted in by_position and wanted not in self.names:
            return by_position[wanted]
        return find_column(self.names, wanted, self.name, option)

    def where(self, record: int) -> str:
        """The file and spreadsheet row of a record that has been read. Records count from 0."""
        shift = self._shifts[bisect_right(self._starts, record) - 1]
        return f"{self.name}, {self._unit} {record + shift:,}"

    def batches(
        self, columns: Sequence[str], progress: Progress = silent, texts: Sequence[str] = ()
    ) -> Iterator[pa.RecordBatch]:
        """The named columns, a few megabytes at a time, as strings with no nulls.

        Those of them that are ``texts`` must hold text.
        """
        names = list(dict.fromkeys(columns))
        self._starts, self._shifts, count = [], [], 0
        for piece in self._content.pieces([*map(self._position, names), *self._unnamed]):
            if not len(piece.rows):
                progress(piece.done)
                continue
            self._note_rows(count, piece.rows)
            for column in piece.columns:
                self._check_lengths(count, column)
            for at, cells in zip(self._unnamed, piece.columns[len(names) :], strict=True):
                self._check_is_empty(count, at, cells)
            named = zip(names, piece.columns, strict=False)
            arrays = [as_paragraphs(cells) if name in texts else cells for name, cells in named]
            batch = pa.RecordBatch.from_arrays(arrays, names)
            for name in () if count else texts:
                check_text(batch[name][:50].to_pylist(), name, self.name)
            count += len(batch)
            yield batch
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
                    f"{self.name}: the column {name!r} is over the limit of 2 GB for a table that "
                    "is read whole. Remove the column, or use fewer rows."
                )
            cells[name] = whole(pa.chunked_array(parts, pa.string()))
        return cells

    def _position(self, name: str) -> int:
        name = self.find(name)
        if sum(name_key(other) == name_key(name) for other in self.names) > 1:
            raise SigtermsError(
                f"{self.name} has more than one column named {name!r}. Rename or remove one."
            )
        return self._header.index(name)

    def _note_rows(self, first: int, rows: np.ndarray) -> None:
        shifts = rows - np.arange(first, first + len(rows))
        changes = np.flatnonzero(np.diff(shifts, prepend=-1))
        self._starts += (first + changes).tolist()
        self._shifts += shifts[changes].tolist()

    def _check_is_empty(self, first: int, position: int, cells: pa.StringArray) -> None:
        if not (empty := is_empty(pc.utf8_ltrim_whitespace(cells))).all():
            raise SigtermsError(
                f"{self.where(first + int(empty.argmin()))} has a value in column {position + 1}, "
                "which has no name. A text may have spilled over at its commas. Give the column a "
                "name (--text a,b then joins it to the note), or remove it."
            )

    def _check_lengths(self, first: int, column: pa.StringArray) -> None:
        if column.nbytes > MAX_ROW_BYTES:
            over = np.flatnonzero(to_numpy(pc.binary_length(column)) > MAX_ROW_BYTES)
            if len(over):
                raise SigtermsError(f"{self.where(first + over[0])} {TOO_LONG}. Shorten it.")


def open_table(source: Any, *, encoding: str | None = None, expect: Sequence[str] = ()) -> Table:
    """Open a path, a pandas frame, a dict of columns or an Arrow stream. A table is left as it is.

    A folder holds a folder of text files for each class. A file is CSV, TSV, JSON, Parquet or xlsx,
    plain or gzipped, and is known by its content. ``expect`` holds likely column names, which help
    to find the header under a title.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        if Path(source).is_dir():
            from sigterms.reading.folders import Folder

            return Table(Path(source), Folder(Path(source), encoding), "file")
        file = Source(Path(source), encoding)
        content = _format(file, expect)
        content.notices[:0] = file.notices
        return Table(file.path, content, expect=expect)
    from sigterms.reading.frames import ArrowStream, PandasFrame

    name = f"the {type(source).__name__}"
    if isinstance(source, Mapping):
        import pandas as pd

        source = pd.DataFrame(source)
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        return Table(name, PandasFrame(source), expect=expect)
    if hasattr(source, "__arrow_c_stream__"):
        return Table(name, ArrowStream(source, name), expect=expect)
    raise SigtermsError(
        f"Cannot read {name} as a table. Give a path, a pandas or polars DataFrame, or any other "
        "Arrow stream."
    )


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
    if re.match(r'\{|\[\s*(\{|[\["\]][^\t\n]*(\n|$))', opening):
        from sigterms.reading.json_records import JsonArray, JsonLines

        return JsonLines(source) if opening.startswith("{") else JsonArray(source)
    from sigterms.reading.delimited import Delimited

    return Delimited(source, expect)
