"""Streaming new notes through a model into CSV."""

import json
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sigterms.features.base import Inputs
from sigterms.models.saved import SavedModel
from sigterms.parallel import ordered_map
from sigterms.reading.arrays import as_cells, strings, to_arrow
from sigterms.strings import Strings
from sigterms.tokens.batches import from_arrow


def write_predictions(
    model: SavedModel, notes: Iterable[tuple[pa.Array, pa.Array]], out: IO[bytes], explain: bool
) -> tuple[int, int, int]:
    """Write a row for each id and text. Count the notes, those flagged and those with no words."""

    def batches() -> Iterator[tuple[pa.Array, Strings]]:
        for ids, texts in notes:
            for batch in from_arrow([texts]):
                yield ids[: len(batch)], batch
                ids = ids[len(batch) :]

    def rows(batch: tuple[pa.Array, Strings]) -> tuple[pa.Buffer, list[int]]:
        ids, (counts, lengths) = batch[0], model.counter.count_batch(batch[1])
        risks = model.risks(inputs := Inputs(counts, lengths))
        flags = risks >= model.threshold
        columns = [as_cells(ids), to_arrow(risks)]
        columns.append(to_arrow(flags.view(np.uint8)))
        if explain:
            parts = list(model.explanations(inputs))
            columns.append(to_arrow(np.array([sum(part.values()) for part in parts])))
            columns.append(strings(map(json.JSONEncoder(ensure_ascii=False).encode, parts)))
        # Arrow quotes every text or none.
        quoted = explain or pc.any(pc.match_substring_regex(ids, '[",\r\n]')).as_py()
        options = csv.WriteOptions(
            include_header=False, quoting_style="needed" if quoted else "none"
        )
        text = pa.BufferOutputStream()
        csv.write_csv(pa.table(columns, names=names), text, options)
        return text.getvalue(), [len(ids), flags.sum(), (lengths == 0).sum()]

    names = ["id", "risk", "flag", *["score", "contributions"] * explain]
    header, totals = (",".join(names) + "\n").encode(), np.zeros(3, int)
    for text, counted in ordered_map(rows, batches()):
        out.write(header)  # Not before the file has been found good.
        out.write(text)
        header, totals = b"", totals + counted
    out.write(header)
    return tuple(totals.tolist())
