"""CSV and its kin."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sigterms.errors import SigtermsError
from sigterms.parallel import ordered_map
from sigterms.reading import layout, long_cells
from sigterms.reading.arrays import is_empty, whole
from sigterms.reading.quoting import Quoting
from sigterms.reading.source import MAX_ROW_BYTES, TOO_LONG, Block, Piece, Source

DELIMITERS = ",\t;|"
SAMPLE_BYTES = 128_000  # Under the csv module's limit for one cell.
PARSERS = 1  # It keeps pace with the thread that reads and unzips.

_Cells = tuple[list[pa.StringArray], list[pyarrow.csv.InvalidRow]]


@dataclass
class _Parsed:
    """A block's records. Rows count from 0 within it, and ``fault`` is on the row after them."""

    done: float
    columns: list[pa.StringArray] = field(default_factory=list)
    count: int = 0
    ragged: list[pyarrow.csv.InvalidRow] = field(default_factory=list)
    fault: str = ""


class Delimited:
    def __init__(self, source: Source, expect: Sequence[str]) -> None:
        self._source = source
        text = source.opening(SAMPLE_BYTES)
        declared = re.match(r'"?sep=([,;|\t])"?[,;|\t]*(\r\n|\r|\n)', text, re.IGNORECASE)
        start = declared.end() if declared else 0
        lines = io.StringIO(text[start:], newline="").readlines()
        samples = {mark: _sample(lines, mark) for mark in (declared[1] if declared else DELIMITERS)}
        self._delimiter = max(samples, key=lambda mark: _fit(samples[mark][0], expect))
        rows, line_counts = samples[self._delimiter]
        at = layout.find_header(rows, expect)
        self.header = rows[at]
        self.notices = layout.title_notice(rows[:at])
        self._first_row = at + 2
        self._skip = start + len("".join(lines[: line_counts[at]]).encode())
        self._width = _width(self.header, rows[at + 1 :])

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        return layout.records_only(self._all_columns(), self.header, positions, self.notices)

    def _all_columns(self) -> Iterator[Piece]:
        row = self._first_row
        for parsed in ordered_map(self._parse, self._blocks(), PARSERS):
            for ragged in parsed.ragged:
                self._excuse(ragged, row + ragged.number - 1)
            if parsed.fault:
                raise SigtermsError(
                    f"{self._source.path}, row {row + parsed.count:,} {parsed.fault}"
                )
            skipped = [ragged.number - 1 for ragged in parsed.ragged]
            rows = np.delete(np.arange(row, row + parsed.count), skipped)
            for spare in parsed.columns[len(self.header) :]:
                if not (empty := is_empty(spare)).all():
                    raise self._ragged(rows[empty.argmin()], self._width)
            yield Piece(parsed.columns, rows, parsed.done)
            row += parsed.count

    def _blocks(self) -> Iterator[tuple[Block, Quoting]]:
        found: list[Quoting] = []

        def cut(content: np.ndarray) -> int:
            found[:] = [Quoting.of(content, self._delimiter)]
            return found[0].last_row_end()

        for block in self._source.blocks(cut, self._skip):
            quoting = Quoting.of(block.content, self._delimiter) if block.last else found[0]
            yield block, quoting.before(len(block.content))

    def _parse(self, item: tuple[Block, Quoting]) -> _Parsed:
        block, quoting = item
        parsed = _Parsed(block.done)
        if block.last and len(block.content) > MAX_ROW_BYTES:
            parsed.fault = f"{TOO_LONG}. Shorten it, or close the quote that it leaves open."
            return parsed
        self._source.check_decodes(block)
        if (runaway := quoting.runaway()) is not None:
            parsed.fault = (
                "opens a quote that does not close at the end of its cell. The file is truncated, "
                "or the quotes in its text are not doubled. Export it again."
            )
            quoting = quoting.before(quoting.last_row_end(runaway + 1))
        if len(quoting.data):
            parsed.columns, parsed.ragged = self._cells(quoting)
            parsed.count = len(parsed.columns[0]) + len(parsed.ragged)
        return parsed

    def _cells(self, quoting: Quoting) -> _Cells:
        if lifted := long_cells.lift(quoting):
            columns, ragged = self._read(lifted[0])
            if not ragged and (restored := long_cells.put_back(columns, lifted[1])):
                return restored, []
        return self._read(quoting.data)

    def _read(self, content: np.ndarray) -> _Cells:
        ragged = []

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        names = list(map(str, range(self._width)))
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content.data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(content) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=self._width == 1,
                quoted_strings_can_be_null=False,
            ),
        )
        return list(map(whole, table.columns)), ragged

    def _excuse(self, ragged: pyarrow.csv.InvalidRow, row: int) -> None:
        """Refuse a row with too few or too many cells, unless it holds no record."""
        cells = ragged.text.replace('"', "").split(self._delimiter)
        if layout.is_total(cells):
            self.notices.append(layout.total_notice(row))
        elif layout.filled(cells):
            raise self._ragged(row, ragged.actual_columns)

    def _ragged(self, row: int, cells: int) -> SigtermsError:
        cause = (
            "The file is truncated, or a text with a line break does not begin with a quote"
            if cells < self._width
            else f"A text with {self._delimiter!r} in it must be in quotes"
        )
        return SigtermsError(
            f"{self._source.path}, row {row:,} has {cells} cell{'s' * (cells > 1)} in a table of "
            f"{self._width if cells < self._width else len(self.header)} columns. {cause}. "
            "Mend the row, or export the file again."
        )


def _sample(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and how many lines have been read after each."""
    reader = csv.reader(lines, delimiter=delimiter)
    found = [(row, reader.line_num) for row in islice(reader, layout.SAMPLE_ROWS)] or [([], 0)]
    return [row for row, _ in found], [count for _, count in found]


def _width(header: list[str], body: list[list[str]]) -> int:
    """Cells in a record. Some programs end the header, or else each record, with a delimiter."""
    records = [row for row in body[:-1] or body if layout.filled(row)]  # The last may be cut.
    widths = set(map(len, records))
    if len(widths) == 1:
        (width,) = widths
        spare = [*header[width:], *(cell for row in records for cell in row[len(header) :])]
        if not layout.filled(spare):
            return width
    return len(header)


def _fit(rows: list[list[str]], expect: Sequence[str]) -> tuple[int, bool, float, int]:
    """How much like a table the rows are, when they are split by one of the delimiters."""
    header, *body = rows[layout.find_header(rows, expect) :]
    even = [len(row) == len(header) for row in body if layout.filled(row)]
    share = sum(even) / len(even) if even else 1
    return layout.known_names(header, expect), len(header) > 1, share, len(header)
