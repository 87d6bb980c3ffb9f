"""Streaming new notes through a model, with a check on drift, and their risks as rows of CSV."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sigterms.features.base import Inputs
from sigterms.features.covariates import Column
from sigterms.models.inputs import read_covariate
from sigterms.models.saved import SavedModel
from sigterms.models.status import OK, STATUSES, status_codes
from sigterms.monitoring.drift import DriftCheck
from sigterms.parallel import ordered_map
from sigterms.reading.arrays import as_cells, strings, to_arrow
from sigterms.reading.new_notes import NoteBatch
from sigterms.strings import Strings
from sigterms.tokens.batches import from_arrow

T = TypeVar("T")


@dataclass(frozen=True)
class Scored:
    """Some notes in a row. A risk means something only where ``is_ok``, and no other is flagged."""

    ids: pa.Array
    texts: Strings
    inputs: Inputs
    statuses: np.ndarray
    is_ok: np.ndarray
    risks: np.ndarray
    flags: np.ndarray


class Scorer:
    """``counts`` and ``drift`` describe all the notes that ``score`` has gone through."""

    def __init__(self, model: SavedModel) -> None:
        self.model, self.drift = model, DriftCheck(model)
        self._statuses, self._flagged = np.zeros(len(STATUSES), int), 0

    def score(self, batches: Iterable[NoteBatch], use: Callable[[Scored], T]) -> Iterator[T]:
        """What ``use`` makes of each run of notes, in order. It is called on several threads."""
        model = self.model

        def work(part: tuple[pa.Array, Strings, dict[str, Column]]) -> tuple[Scored, np.ndarray, T]:
            ids, texts, covariates = part
            counts, lengths, familiar = model.counter.count_with_familiar(texts)
            inputs = Inputs(counts, lengths, covariates)
            statuses = status_codes(texts, lengths, familiar, model.least_familiar_share)
            risks, is_ok = model.risks(inputs), statuses == OK
            flags = is_ok & (risks >= model.threshold)
            scored = Scored(ids, texts, inputs, statuses, is_ok, risks, flags)
            return scored, self.drift.count(inputs, flags, is_ok), use(scored)

        for scored, signals, result in ordered_map(work, self._parts(batches)):
            self.drift.add(signals)
            self._statuses += np.bincount(scored.statuses, minlength=len(STATUSES))
            self._flagged += int(scored.flags.sum())
            yield result

    def counts(self) -> dict[str, int]:
        scored, empty, unfamiliar = self._statuses.tolist()
        counts = {"scored": scored, "empty": empty, "unfamiliar": unfamiliar}
        return {"notes": sum(counts.values()), **counts, "flagged": self._flagged}

    def _parts(
        self, batches: Iterable[NoteBatch]
    ) -> Iterator[tuple[pa.Array, Strings, dict[str, Column]]]:
        for batch in batches:
            covariates = {
                name: read_covariate(batch.extra[name], name, is_number, batch.where)
                for name, is_number in self.model.covariates.items()
            }
            start = 0
            for texts in from_arrow([batch.texts]):
                rows = slice(start, start := start + len(texts))
                yield batch.ids[rows], texts, {name: c[rows] for name, c in covariates.items()}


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
