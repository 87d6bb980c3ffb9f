"""Writing files: whole or not at all, for their owner alone, and safe in a spreadsheet."""

import csv
import io
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a private temporary file that replaces ``path`` only if the block succeeds."""
    if path.exists() and not path.is_file():  # A pipe or a device must not be renamed over.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as file:
        file.write(text.encode(errors="replace"))  # A file's name need not be Unicode.


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def as_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def records(table: Mapping[str, Any], **constants: Any) -> list[dict[str, Any]]:
    """The rows of a table of arrays, as plain values. What is not a number is None."""
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    return [
        constants | {key: v if v == v else None for key, v in zip(table, row, strict=True)}
        for row in rows
    ]


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, row) for row in rows)
    return text.getvalue()


def write_csv(path: Path, rows: Sequence[dict[str, Any]], columns: Sequence[str] = ()) -> None:
    """Write rows under a header. ``columns`` defaults to the keys of the first row."""
    header = list(columns or rows[0])
    write_text(path, csv_text([header, *([row.get(key) for key in header] for row in rows)]))
