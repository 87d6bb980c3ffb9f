"""Scored notes as rows of CSV."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sigterms.models.saved import SavedModel
from sigterms.models.status import STATUSES
from sigterms.monitoring.scoring import Scored
from sigterms.reading.arrays import as_cells, strings, to_arrow


def column_names(explain: bool, audit: bool) -> list[str]:
    names = ["id", "risk", "flag"]
    return names + ["score", "contributions"] * explain + ["status", "model_id"] * audit


def csv_rows(model: SavedModel, explain: bool, audit: bool, notes: Scored) -> pa.Buffer:
    """A note that cannot be scored keeps its row, with its figures blank."""
    figures = [to_arrow(notes.risks), to_arrow(notes.flags.view(np.uint8))]
    if explain:
        parts = list(model.explanations(notes.inputs))
        figures.append(to_arrow(np.array([sum(part.values()) for part in parts])))
        figures.append(strings(map(json.JSONEncoder(ensure_ascii=False).encode, parts)))
    if not notes.is_ok.all():
        blanks = len(notes.ids)
        figures = [pc.if_else(to_arrow(notes.is_ok), c, pa.nulls(blanks, c.type)) for c in figures]
    columns = [as_cells(notes.ids), *figures]
    if audit:
        columns.append(strings(STATUSES).take(to_arrow(notes.statuses)))
        columns.append(pa.repeat(strings([model.id])[0], len(notes.ids)))
    # Arrow quotes every text or none.
    quoted = explain or pc.any(pc.match_substring_regex(notes.ids, '[",\r\n]')).as_py()
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    text = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns, names=column_names(explain, audit)), text, options)
    return text.getvalue()
