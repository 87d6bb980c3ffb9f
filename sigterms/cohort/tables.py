"""One table of an export, with its columns by role."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sigterms.cohort import columns
from sigterms.cohort.fields import Fields
from sigterms.cohort.settings import CohortSettings
from sigterms.reading.arrays import to_arrow
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.identifiers import is_missing
from sigterms.reading.tables import open_table

MOST_VALUES = 300
LONGEST_VALUE = 120
_ALL_COUNT = ("stay-status", "note-status")
"""Roles in which a column with a usual name does not end the search for others."""


class ExportTable:
    """``kind`` is stays, notes, patients or icu. ``notices`` tell of columns known by values."""

    def __init__(self, source: Any, kind: str, settings: CohortSettings) -> None:
        self._kind, self._settings = kind, settings
        self.trusts_names = False  # True for MIMIC, whose columns are known.
        self.notices: list[str] = []
        opening = None
        if isinstance(source, Iterator) and hasattr(source, "__arrow_c_stream__"):
            # It can be read only once, so its first batch is looked at and then put back.
            source = pa.RecordBatchReader.from_stream(source)
            first = list(islice(source, 1))
            opening = open_table(pa.Table.from_batches(first, source.schema))
            source = pa.RecordBatchReader.from_batches(source.schema, chain(first, source))
        expect = [name for role in ("id", "group", "text") for name in self._names_for(role)]
        self.table = open_table(source, encoding=settings.encoding, expect=expect)
        self._opening = opening or self.table
        if not isinstance(source, str | os.PathLike):
            self.table.name += f" of {kind}"
        self.name, self.names = self.table.name, self.table.names

    def column(self, role: str) -> str:
        """The column for a role, which must be there."""
        if found := self.present(role):
            return found[0]
        whole_names = [name for name in self._names_for(role) if not name.endswith("_")]
        return self.table.find(whole_names[:6], f"--{role}")

    def columns(self, role: str, needed: bool = False) -> list[str]:
        """Every column for a role. One that the user named is always needed."""
        if self._settings.columns.get(role) == ("none",):
            return []
        if needed or role in self._settings.columns:
            self.column(role)
        return self.present(role)

    def present(self, role: str) -> list[str]:
        """The columns that the user named, or else those with a usual name or telling values."""
        if given := self._settings.columns.get(role):
            found = [first_column(self.names, [name]) for name in given]
            return list(dict.fromkeys(filter(None, found)))
        named = columns.named(self.names, role)
        if role in columns.TIMES:
            named = [name for name in named if not self._holds_clocks(name)]
        if role == "encounter-class":  # Its names are vague, so one in plain words comes first.
            worded = self.recognised(role)
            named = [name for name in named if name in worded] or ([] if worded else named)
        if named and role not in _ALL_COUNT:
            return named
        others = [name for name in self.recognised(role) if name not in named]
        remedy = "see --meaning" if role == "stay-status" else f"give --{role} COLUMN, or none"
        self.notices += [
            f"{self.name}: {name!r} is taken for the {role.replace('-', ' ')} column, by its "
            f"values. If that is wrong, {'rename it' if role == 'death' else remedy}."
            for name in others
        ]
        return named + others

    def recognised(self, role: str) -> list[str]:
        given = {name_key(name) for names in self._settings.columns.values() for name in names}
        found = columns.recognised(self._sample, role)
        return [name for name in found if name_key(name) not in given]

    def clocks(self, names: Sequence[str]) -> dict[str, str]:
        """Columns of dates whose time of day is in another, as ADMIT_DATE's is in ADMIT_TIME."""
        clocks = {
            re.sub("time|tm", "", columns.key(name)): name
            for name in self._sample
            if self._holds_clocks(name)
        }
        stems = {name: re.sub("date|dt", "", columns.key(name)) for name in names}
        return {name: clocks[stem] for name, stem in stems.items() if stem in clocks}

    def read(self, names: list[str]) -> Fields:
        clocks = self.clocks(names)
        values = self.table.read([*names, *clocks.values()])
        return Fields(values, self.table.where, self._settings.date_order, clocks)

    def _names_for(self, role: str) -> Sequence[str]:
        return self._settings.columns.get(role) or columns.USUAL_NAMES[role].split()

    def _holds_clocks(self, name: str) -> bool:
        named_so = re.search("time|tm", name.lower())
        return bool(named_so) and columns.are_clocks(self._sample.get(name, []))

    @cached_property
    def _sample(self) -> dict[str, list[str]]:
        """Some different values of each column of short ones. Of the notes, only the first."""
        if self.trusts_names:
            return {}
        keys = list(map(name_key, self.names))
        plain = [name for name in self.names if name not in self.table.nested]
        names = [name for name in plain if keys.count(name_key(name)) == 1]
        batches: Iterator[pa.RecordBatch] = self._opening.batches(names)
        found: dict[str, dict[str, None]] = {name: {} for name in names}
        for batch in islice(batches, 1 if self._kind == "notes" else None):
            for name, values in found.items():
                if len(values) < MOST_VALUES:
                    cells = pc.utf8_trim_whitespace(batch[name].unique()[:MOST_VALUES])
                    values |= dict.fromkeys(cells.filter(to_arrow(~is_missing(cells))).to_pylist())
        return {
            name: list(values)
            for name, values in found.items()
            if values and max(map(len, values)) <= LONGEST_VALUE
        }
