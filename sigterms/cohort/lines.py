"""Notes that are cut into rows: which rows make each note, and in what order."""

import numpy as np
import pyarrow as pa

from sigterms.cohort.fields import Fields
from sigterms.reading.arrays import distinct
from sigterms.reading.identifiers import id_keys, is_missing, tidy_ids
from sigterms.reading.numerals import read_numbers


def number_notes(
    fields: Fields, stay: str, note: str | None, alike: list[np.ndarray]
) -> np.ndarray:
    """A number for each row's note. Rows of a stay with no note id are one if they are alike."""
    keys = [_numbered(fields.values[stay])]
    has_id = np.zeros(len(fields), bool)
    if note:
        has_id = ~is_missing(tidy_ids(fields.values[note]))
        keys.append(np.where(has_id, _numbered(fields.values[note]), -1))
    keys += [np.where(has_id, 0, key) for key in alike]
    order = np.lexsort(keys)
    differs = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    numbers = np.zeros(len(fields), int)
    numbers[order[1:]] = np.cumsum(differs)
    return numbers


def order_lines(fields: Fields, line: str, notes: np.ndarray) -> np.ndarray:
    """The rows note by note, and line by line."""
    lines = np.asarray(read_numbers(fields.values[line], line, fields.where, required=True))
    fields.refuse_blanks(np.isnan(lines) & (np.bincount(notes)[notes] > 1), line)
    order = np.lexsort([lines, notes])
    repeats = np.zeros(len(fields), bool)
    repeats[order[1:]] = (np.diff(notes[order]) == 0) & (np.diff(lines[order]) == 0)
    remedy = "Name the column that tells notes apart with --note-id, or remove the repeats."
    fields.refuse(repeats, line, f"comes twice in one note. {remedy}")
    return order


def check_whole(fields: Fields, stay: str, note: str) -> None:
    """Refuse rows of one note that nothing orders."""
    rows = np.arange(len(fields))
    notes = number_notes(fields, stay, note, [rows])
    fields.refuse(
        np.unique(notes, return_index=True)[1][notes] != rows,
        note,
        "is repeated. If notes are cut into rows, name the column that orders them with "
        "--note-line. Otherwise keep one row of each note, or give --note-id none.",
    )


def _numbered(ids: pa.Array) -> np.ndarray:
    return distinct(id_keys(ids))[1]
