"""Writing the cohort: one row for each stay, as CSV or Parquet."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
from isal import igzip
from pyarrow import csv

from sigterms.cohort.people import with_blanks
from sigterms.cohort.spells import Spells
from sigterms.cohort.spool import Spooled
from sigterms.errors import SigtermsError
from sigterms.parallel import ordered_map
from sigterms.progress import Progress
from sigterms.reading.arrays import as_cells, to_arrow
from sigterms.reading.columns import first_column
from sigterms.reading.identifiers import as_numbers
from sigterms.writing import csv_text, whole_file

ENDINGS = (".csv", ".csv.gz", ".parquet")
WRITERS = 2


def check_ending(path: Path) -> None:
    if not path.name.lower().endswith(ENDINGS):
        raise SigtermsError(f"--out {path} must end in {', '.join(ENDINGS[:-1])} or {ENDINGS[-1]}.")


def columns(spells: Spells, readmitted: np.ndarray | None) -> dict[str, pa.Array]:
    """Every column but the text, for every stay."""
    stays = spells.stays
    ages = stays.people.ages(stays.admitted)
    # As integers, the ids merge with the tables that they came from.
    found = {
        "hadm_id": as_numbers(stays.ids.spelled),
        "subject_id": as_numbers(stays.patients.spelled),
    }
    if readmitted is not None:
        found["readmit"] = to_arrow(readmitted.astype(np.int64))
    found |= stays.people.subgroups(ages)
    if stays.has_real_dates:
        found["discharge_date"] = to_arrow(stays.discharged.view(np.int64)).cast(pa.timestamp("s"))
    if ages is not None:
        found["age"] = with_blanks(ages)
    found["length_of_stay"] = to_arrow(spells.length_of_stay())
    found["prior_admissions"] = with_blanks(spells.prior_admissions)
    # A hospital's own count or length, if it is asked for, takes the place of ours.
    kept = stays.people.kept()
    return {
        name: column for name, column in found.items() if not first_column(list(kept), [name])
    } | kept


def rows(
    columns: dict[str, pa.Array], texts: Spooled, stays: np.ndarray, progress: Progress
) -> Iterator[pa.RecordBatch]:
    """A row for each of the stays that the texts are of. The text comes after the two ids."""
    names = list(columns)
    for members, joined in texts.joined(stays, line_feeds=2):
        cells = [column.take(to_arrow(members)) for column in columns.values()]
        yield pa.RecordBatch.from_arrays(
            [*cells[:2], joined.cast(pa.string()), *cells[2:]], [*names[:2], "text", *names[2:]]
        )
        progress((members[-1] + 1) / (stays[-1] + 1))


def write_rows(path: Path, batches: Iterator[pa.RecordBatch]) -> None:
    first = next(batches)
    batches = chain([first], batches)
    with whole_file(path) as file:
        if path.suffix.lower() == ".parquet":
            from pyarrow.parquet import ParquetWriter

            plain = {"use_dictionary": False, "write_statistics": False}
            with ParquetWriter(file, first.schema, **plain) as writer:
                for batch in batches:
                    writer.write_batch(batch)
            return
        zipped = path.suffix.lower() == ".gz"
        with igzip.GzipFile("", "wb", 1, file, 0) if zipped else nullcontext(file) as stream:
            stream.write(csv_text([first.schema.names]).encode())
            for text in ordered_map(_as_csv, batches, WRITERS):
                stream.write(text)


def _as_csv(batch: pa.RecordBatch) -> pa.Buffer:
    text = pa.BufferOutputStream()
    cells = [as_cells(c) if c.type == pa.string() else c for c in batch.columns]
    csv.write_csv(
        pa.record_batch(cells, schema=batch.schema), text, csv.WriteOptions(include_header=False)
    )
    return text.getvalue()
