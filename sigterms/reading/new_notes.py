"""Notes for a saved model to score, as a stream."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.progress import Progress, silent
from sigterms.reading.arrays import is_empty, to_arrow
from sigterms.reading.columns import first_column
from sigterms.reading.identifiers import check_not_rounded
from sigterms.reading.labels import LabelRule
from sigterms.reading.roles import USUAL_NAMES, ColumnChoice, find_roles, joined_text, text_columns
from sigterms.reading.tables import Table, open_table


@dataclass(frozen=True)
class NoteBatch:
    """``truth`` is 1, 0, or -1 for no label. ``groups`` and ``extra`` are the cells as written.

    ``records`` number the notes among the table's records, from 0.
    """

    ids: pa.StringArray
    texts: pa.StringArray
    truth: np.ndarray | None
    groups: pa.StringArray | None
    extra: dict[str, pa.StringArray]
    records: np.ndarray
    table: Table

    def where(self, note: int) -> str:
        """The file and row of a note of this batch, for a message."""
        return self.table.where(int(self.records[note]))


class NewNotes:
    """Every note of a source, in order. ``columns`` names the column of each role that has one.

    The columns that a model was ``trained_on``, if the table has them, come before the usual names.
    With ``labels``, a rule and its positive class, the label is read if there is one, and with
    ``groups`` the patient. ``extra`` maps columns that must be there to the options that name them.
    """

    def __init__(
        self,
        source: Any,
        choice: ColumnChoice,
        notify: Callable[[str], None] = lambda notice: None,
        trained_on: Mapping[str, str] | None = None,
        *,
        labels: tuple[LabelRule, str] | None = None,
        groups: bool = False,
        extra: Mapping[str, str] | None = None,
    ) -> None:
        earlier, extra = dict(trained_on or {}), extra or {}
        if labels and labels[0].column:
            earlier.setdefault("label", labels[0].column)
        expect = [*ColumnChoice(**_roles_of(earlier)).expected(), *choice.expected(), *extra]
        self.table = open_table(
            source, encoding=choice.encoding, expect=list(dict.fromkeys(expect))
        )
        choice = _as_trained(self.table, choice, earlier)
        has_label = labels is not None and choice.label is not None
        roles = ("text", "id", *["label"] * has_label, *["group"] * groups)
        self.columns = find_roles(self.table, choice, roles)
        self._texts = text_columns(self.table, choice.text)
        self._extra = {name: self.table.find(name, option) for name, option in extra.items()}
        self._labels, self._notify = labels if has_label else None, notify

    def __iter__(self) -> Iterator[NoteBatch]:
        return self.batches()

    def batches(self, progress: Progress = silent) -> Iterator[NoteBatch]:
        """One pass. ``notify`` hears of rows that were no notes."""
        if "id" not in self.columns:
            self._notify(
                "No id column was found, so the ids are the notes' numbers. --id names one."
            )
        others = [name for role, name in self.columns.items() if role != "text"]
        count = skipped = 0
        wanted = [*self._texts, *others, *self._extra.values()]
        for cells in self.table.batches(wanted, progress, self._texts):
            records, texts = count + np.arange(len(cells)), joined_text(cells, self._texts)
            count += len(cells)
            if "id" in self.columns:
                ids = pc.utf8_trim_whitespace(cells[self.columns["id"]])
            else:
                ids = to_arrow(records + 1).cast(pa.string())
            if (bare := is_empty(ids) & is_empty(texts)).any():
                skipped += int(bare.sum())
                ids, texts, cells = (each.filter(to_arrow(~bare)) for each in (ids, texts, cells))
                records = records[~bare]
            extra = {name: cells[found] for name, found in self._extra.items()}
            batch = NoteBatch(ids, texts, None, None, extra, records, self.table)
            if self._labels:
                rule, positive = self._labels
                truth = rule.truth(cells[self.columns["label"]], positive, batch.where)
                batch = replace(batch, truth=truth)
            if name := self.columns.get("group"):
                check_not_rounded(cells[name], name, batch.where)
                batch = replace(batch, groups=cells[name])
            yield batch
        if skipped:
            self._notify(f"Skipped {skipped:,} row(s) with neither an id nor a text.")
        for notice in self.table.notices:
            self._notify(notice)


def _roles_of(columns: Mapping[str, str]) -> dict[str, Any]:
    return {
        role: name for role, name in columns.items() if role in ("text", "id", "label", "group")
    }


def _as_trained(table: Table, choice: ColumnChoice, trained_on: Mapping[str, str]) -> ColumnChoice:
    """The choice, with the model's own columns for the roles that it leaves open."""
    found: dict[str, Any] = {}
    for role, name in _roles_of(trained_on).items():
        # With one of several text columns there, the rest must be too.
        if first_column(table.names, [name, *name.split(",")] if role == "text" else [name]):
            found[role] = name
    # The usual label is another outcome than the one that the model was told to learn.
    if first_column(USUAL_NAMES["label"], [trained_on.get("label", "label")]):
        found.setdefault("label", first_column(table.names, USUAL_NAMES["label"]))
    if choice.no_group:
        found.pop("group", None)
    return replace(choice, **{role: found[role] for role in found.keys() - choice.named().keys()})
