"""Writing the cohort: one row for each stay, as CSV or Parquet."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
from isal import igzip
from pyarrow import csv

from sigterms.cohort.notes import ChosenNotes
from sigterms.cohort.stays import Stays
from sigterms.errors import SigtermsError
from sigterms.parallel import ordered_map
from sigterms.progress import Progress
from sigterms.reading.arrays import as_cells, strings, to_arrow
from sigterms.reading.identifiers import as_numbers
from sigterms.reading.roles import USUAL_SUBGROUPS
from sigterms.writing import whole_file

ENDINGS = (".csv", ".csv.gz", ".parquet")
WRITERS = 2


def check_ending(path: Path) -> None:
    if not path.name.lower().endswith(ENDINGS):
        raise SigtermsError(f"--out {path} must end in {', '.join(ENDINGS[:-1])} or {ENDINGS[-1]}.")


def rows(
    stays: Stays, readmitted: np.ndarray, notes: ChosenNotes, dated: bool, progress: Progress
) -> Iterator[pa.RecordBatch]:
    # As integers, the ids merge with the tables that they came from.
    before = {"hadm_id": as_numbers(stays.ids), "subject_id": as_numbers(stays.patient_ids)}
    after = {"readmit": to_arrow(readmitted.astype(np.int64))}
    for name in USUAL_SUBGROUPS:
        if name in stays.subgroups:
            levels, codes = stays.subgroups[name]
            after[name] = strings(["", *levels]).take(to_arrow(codes + 1))
    if dated:
        after["discharge_date"] = to_arrow(stays.discharged.view(np.int64)).cast(pa.timestamp("s"))
    for members, texts in notes.joined():
        taken = to_arrow(members)
        columns = [[column.take(taken) for column in part.values()] for part in (before, after)]
        yield pa.RecordBatch.from_arrays(
            [*columns[0], texts.cast(pa.string()), *columns[1]], [*before, "text", *after]
        )
        progress((members[-1] + 1) / len(stays.ids))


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
            stream.write(",".join(first.schema.names).encode() + b"\n")
            for text in ordered_map(_as_csv, batches, WRITERS):
                stream.write(text)


def _as_csv(batch: pa.RecordBatch) -> pa.Buffer:
    text = pa.BufferOutputStream()
    cells = [as_cells(c) if c.type == pa.string() else c for c in batch.columns]
    csv.write_csv(
        pa.record_batch(cells, schema=batch.schema), text, csv.WriteOptions(include_header=False)
    )
    return text.getvalue()
