"""CSV and its kin."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sigterms.errors import SigtermsError
from sigterms.parallel import ordered_map
from sigterms.reading import escapes, layout
from sigterms.reading.arrays import is_empty, matches, to_numpy, whole
from sigterms.reading.quoting import LF, Quoting
from sigterms.reading.source import MAX_ROW_BYTES, TOO_LONG, Chunk, Piece, Source

DELIMITERS = ",\t;|"
SAMPLE_BYTES = 128_000  # Under the csv module's limit for one cell.
PARSERS = 2


@dataclass
class _Parsed:
    """A chunk's records. Rows count from 0 within it, and ``fault`` is on the row after them."""

    done: float
    columns: list[pa.StringArray] = field(default_factory=list)
    count: int = 0
    ragged: list[pyarrow.csv.InvalidRow] = field(default_factory=list)
    fault: str = ""


class _Sample:
    """The first rows as one delimiter splits them, and how many lines each has brought."""

    def __init__(
        self, lines: list[str], delimiter: str, expect: Sequence[str], quoted: bool = True
    ) -> None:
        self.delimiter, self._quoted, self._expect = delimiter, quoted, expect
        reader = csv.reader(
            lines,
            delimiter=delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        )
        found = [(row, reader.line_num) for row in islice(reader, layout.SAMPLE_ROWS)] or [([], 0)]
        self.rows = [row for row, _ in found]
        self.header = layout.find_header(self.rows, expect)
        self.header_lines = found[self.header.rows - 1][1] if self.header.rows else 0
        self._body = [row for row in self.rows[self.header.rows :] if layout.filled(row)]

    def fit(self) -> tuple[float, ...]:
        """How much like a table the rows are."""
        names = self.header.names
        even = [len(row) == len(names) for row in self._body]
        share = sum(even) / len(even) if even else 1
        known = layout.known_names(names, self._expect)
        tabbed_rows = len(even) * (self.delimiter == "\t")  # A stray quote would merge some.
        return known, len(names) > 1, share, tabbed_rows, self._quoted, len(names)

    def width(self) -> int:
        """Cells in a record. Some programs end the header, or each record, with a delimiter."""
        names, records = self.header.names, self._body[:-1] or self._body  # The last may be cut.
        widths = set(map(len, records))
        if len(widths) == 1:
            (width,) = widths
            spare = [*names[width:], *(cell for row in records for cell in row[len(names) :])]
            if not layout.filled(spare):
                return width
        return len(names)


class Delimited:
    def __init__(self, source: Source, expect: Sequence[str]) -> None:
        self._source = source
        text = source.opening(SAMPLE_BYTES)
        declared = re.match(r'"?sep=([,;|\t])"?[,;|\t]*(\r\n|\r|\n)', text, re.IGNORECASE)
        start = declared.end() if declared else 0
        lines = io.StringIO(text[start:], newline="").readlines()
        samples = [
            _Sample(lines, mark, expect) for mark in (declared[1] if declared else DELIMITERS)
        ]
        if not declared:
            samples.append(_Sample(lines, "\t", expect, quoted=False))
        sample = max(samples, key=_Sample.fit)
        self._delimiter, self._width = sample.delimiter, sample.width()
        self.header, self.notices = sample.header.names[: self._width], sample.header.notices
        self._first_row = sample.header.rows + 1
        self._skip = start + len("".join(lines[: sample.header_lines]).encode())
        heading = lines[sample.header_lines - 1] if sample.header_lines else ""
        self._header_is_quoted = '"' in heading
        # Where the header has a space after each delimiter, that space is part of no cell.
        self._is_spaced = heading.count(f"{self._delimiter} ") >= len(self.header) - 1 > 0

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        records = layout.Records(self._source.path, self.header, self.notices)
        return records.of(self._all_columns(), positions)

    def _all_columns(self) -> Iterator[Piece | layout.Row]:
        row = self._first_row
        for parsed in ordered_map(self._parse, self._chunks(), PARSERS):
            ragged = [self._ragged_row(each, row + each.number - 1) for each in parsed.ragged]
            ragged = [each for each in ragged if layout.filled(each.cells)]
            if parsed.fault:
                fault = f"{self._source.path}, row {row + parsed.count:,} {parsed.fault}"
                layout.refuse(ragged)  # An earlier row's fault comes first.
                raise SigtermsError(fault)
            skipped = [each.number - 1 for each in parsed.ragged]
            rows = np.delete(np.arange(row, row + parsed.count), skipped)
            for spare in parsed.columns[len(self.header) :]:
                if not (empty := is_empty(spare)).all():
                    raise self._wrong_width(rows[empty.argmin()], self._width)
            yield Piece(parsed.columns, rows, parsed.done)
            for each in ragged:
                if layout.is_total(each.cells):
                    self.notices.append(f"skipped row {each.number:,}, a total")
                else:
                    yield each
            row += parsed.count

    def _chunks(self) -> Iterator[tuple[Chunk, Quoting, bool]]:
        """Each chunk, its quoted cells, and whether the file has such cells at all.

        The first chunk in which it makes a difference settles that for the rest.
        """
        quoted: bool | None = self._header_is_quoted or None
        quoting: Quoting

        def find_quotes(content: np.ndarray, last: bool) -> int:
            nonlocal quoted, quoting
            unquoted = Quoting.none(content, self._delimiter)
            quoting = unquoted if quoted is False else Quoting.of(content, self._delimiter)
            end = len(content) if last else quoting.last_row_end()
            # A file that stops in mid-line was cut, though in a table with tabs quotes are rare.
            cut_off = last and self._delimiter != "\t" and LF not in content
            if quoted is None and not cut_off:
                stuck = not end and len(content) > MAX_ROW_BYTES
                judged = quoting.before(unquoted.last_row_end() if stuck else end)
                opening = judged.before(judged.last_row_end(SAMPLE_BYTES))
                quoted = opening.are_needed(self._width) or judged.are_needed(self._width)
                if quoted is False:
                    return find_quotes(content, last)
            return end

        for chunk in self._source.chunks(lambda content: find_quotes(content, False), self._skip):
            if chunk.last:
                find_quotes(chunk.content, True)
            yield chunk, quoting.before(len(chunk.content)), quoted is not False

    def _parse(self, item: tuple[Chunk, Quoting, bool]) -> _Parsed:
        chunk, quoting, quoted = item
        parsed = _Parsed(chunk.done)
        if chunk.last and len(chunk.content) > MAX_ROW_BYTES:
            parsed.fault = f"{TOO_LONG}. Shorten it, or close the quote that it leaves open."
            return parsed
        self._source.check_decodes(chunk.content)
        if (runaway := quoting.runaway()) is not None:
            parsed.fault = (
                "opens a quote that does not close at the end of its cell. The file is truncated, "
                "or the quotes in its text are not doubled. Export it again."
            )
            quoting = quoting.before(quoting.last_row_end(runaway + 1))
        if len(quoting.data):
            columns, parsed.ragged = self._read(quoting.data, quoted)
            parsed.count = len(columns[0]) + len(parsed.ragged)
            if self._width == 1 and not self._header_is_quoted:
                _check_lone_quotes(parsed, columns[0], len(quoting.opens))
            if self._is_spaced:
                columns[1:] = [pc.replace_substring_regex(c, "^ ", "") for c in columns[1:]]
            if escapes.are_escaped(quoting.data, columns, self._delimiter):
                self.notices.append(r"read backslashes as escapes, so that \n is a line break")
                columns = list(map(escapes.unescape, columns))
            parsed.columns = columns
        return parsed

    def _read(
        self, content: np.ndarray, quoted: bool
    ) -> tuple[list[pa.StringArray], list[pyarrow.csv.InvalidRow]]:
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
                quote_char=quoted and '"',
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

    def _ragged_row(self, ragged: pyarrow.csv.InvalidRow, number: int) -> layout.Row:
        cells = [cell.strip() for cell in ragged.text.replace('"', "").split(self._delimiter)]
        return layout.Row(
            number, cells, self._wrong_width(number, ragged.actual_columns, ragged.text)
        )

    def _wrong_width(self, row: int, cells: int, text: str = "") -> SigtermsError:
        if text.endswith("\\") or any(f"\\{mark}" in text for mark in (self._delimiter, '"')):
            cause = "It has backslashes where CSV has quotes around a text, and doubles its own"
        elif f'{self._delimiter} "' in text:
            cause = "A space before a cell's opening quote makes the quote a part of the text"
        elif cells < self._width:
            cause = (
                "The file is truncated, the row is a footer, or a text with a line break does not "
                "begin with a quote"
            )
        else:
            cause = f"A text with {self._delimiter!r} in it must be in quotes"
        return SigtermsError(
            f"{self._source.path}, row {row:,} has {cells} cell{'s' * (cells > 1)} in a table of "
            f"{self._width if cells < self._width else len(self.header)} columns. {cause}. "
            "Mend the row, or export the file again."
        )


def _check_lone_quotes(parsed: _Parsed, cells: pa.StringArray, quoted_cells: int) -> None:
    """Among notes of one bare line each, quotes around many lines may be two that met by chance."""
    if 0 < 10 * quoted_cells < len(cells):
        has_lines = matches(cells.drop_null(), r"(?s)(.*\n){3}.*")
        if has_lines.any():
            parsed.count = int(np.flatnonzero(to_numpy(cells.is_valid()))[has_lines.argmax()])
            parsed.fault = (
                "opens a quote that closes lines later. If those lines are one note, put the "
                "header in quotes. If they are several, remove the quote."
            )
