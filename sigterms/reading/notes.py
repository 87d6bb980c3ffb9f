"""Labelled notes: their texts as a stream, and their other columns once that has ended."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.progress import Progress, part_of, silent
from sigterms.reading import identifiers
from sigterms.reading.arrays import is_empty, to_arrow, whole
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.dates import read_dates
from sigterms.reading.labels import (
    MAX_CLASSES,
    MISSING,
    Labels,
    label_key,
    read_labels,
    read_levels,
)
from sigterms.reading.roles import (
    PATIENT_NAMES,
    ColumnChoice,
    find_kept,
    find_roles,
    has_once,
    joined_text,
    text_columns,
)
from sigterms.reading.subgroups import KeptColumns
from sigterms.reading.tables import open_table
from sigterms.strings import Strings

_IS_TEST = {"train": False, "training": False, "test": True, "testing": True}


@dataclass(frozen=True)
class NoteColumns:
    """What the table says of each labelled note. ``rows`` are their places among the texts."""

    rows: np.ndarray
    names: dict[str, str]
    ids: Strings
    labels: Labels
    groups: np.ndarray | None
    blank_group: np.ndarray | None
    is_test: np.ndarray | None
    dates: np.ndarray | None
    kept: KeptColumns
    notices: list[str]


class NoteReader:
    """Labelled notes in one table or several. Read ``texts`` to its end, then ``other_columns``.

    ``columns`` names the column of each role.
    """

    def __init__(self, sources: Sequence[Any], choice: ColumnChoice) -> None:
        paths = [Path(each).resolve() for each in sources if isinstance(each, str | os.PathLike)]
        if len(set(paths)) < len(paths):
            raise SigtermsError("One file is named twice. Name each file once.")
        self.choice = choice
        self.tables = [
            open_table(each, encoding=choice.encoding, expect=choice.expected()) for each in sources
        ]
        self._roles = [find_roles(table, choice) for table in self.tables]
        self._check_tables_agree()
        self.columns = self._roles[0]
        self._kept_names = find_kept(self.tables, choice, self.columns)
        self._unused_names = self._possible_groups()

    @property
    def has_patients(self) -> bool:
        """Whether a column names patients, used or not. One called just ``group`` need not."""
        grouped = name_key(self.columns.get("group", "group")) != "group"
        return grouped or any(first_column(table.names, PATIENT_NAMES) for table in self.tables)

    def texts(self, progress: Progress = silent) -> Iterator[pa.StringArray]:
        """The text of every row, in batches."""
        others = self._kept_names + self._unused_names
        self._parts: dict[str, list[pa.Array]] = {}
        self._firsts: list[int] = []
        self._labels_seen: set[str] = set()
        count = 0
        sizes = np.array([table.size for table in self.tables])
        bounds = np.cumsum([0, *sizes]) / sizes.sum()
        for at, (table, roles) in enumerate(zip(self.tables, self._roles, strict=True)):
            self._firsts.append(count)
            texts = text_columns(table, self.choice.text)
            wanted = {role: name for role, name in roles.items() if role != "text"}
            wanted |= {f"column {name}": table.find(name) for name in others}
            share = part_of(progress, bounds[at], bounds[at + 1])
            for batch in table.batches([*texts, *wanted.values()], share, texts):
                self._check_few_classes(batch[roles["label"]])
                self._remember({key: batch[name] for key, name in wanted.items()})
                count += len(batch)
                yield joined_text(batch, texts)
            if count == self._firsts[-1]:
                raise SigtermsError(f"{table.name} has a header but no notes. Export it again.")

    def other_columns(self) -> NoteColumns:
        notices = [notice for table in self.tables for notice in table.notices]
        labels = self._labels(notices)
        groups, blank_group = self._groups(notices)
        columns = NoteColumns(
            rows=self._rows,
            names=self.columns,
            ids=Strings.from_arrow(self._ids()),
            labels=labels,
            groups=groups,
            blank_group=blank_group,
            is_test=self._is_test() if "split" in self.columns else None,
            dates=self._dates() if "date" in self.columns else None,
            kept=self._kept_columns(notices),
            notices=notices,
        )
        self._parts.clear()
        return columns

    def _check_tables_agree(self) -> None:
        for role in sorted(set().union(*self._roles)):
            has = [role in roles for roles in self._roles]
            if not all(has):
                with_it, without = has.index(True), has.index(False)
                raise SigtermsError(
                    f"{self.tables[with_it].name} has a column for the {role}, "
                    f"{self._roles[with_it][role]!r}, and {self.tables[without].name} has none. "
                    "Give every file the same columns."
                )

    def _possible_groups(self) -> list[str]:
        """The unused columns, if one of them might turn out to name the patient."""
        # A column named just "group" may be a study's arm, beside the patient's own column.
        found = name_key(self.columns.get("group", "group"))
        if self.choice.group or self.choice.no_group or found != "group":
            return []
        texts = text_columns(self.tables[0], self.choice.text)
        facts = [name for name in self._kept_names if not identifiers.named_like_person(name)]
        used = set(map(name_key, [*self.columns.values(), *texts, *facts, *self.tables[0].nested]))
        return [
            name
            for name in self.tables[0].names
            if name_key(name) not in used and all(has_once(table, name) for table in self.tables)
        ]

    def _remember(self, cells: dict[str, pa.Array]) -> None:
        """Keep a batch's cells, but not those of an unused column that turns out to be text."""
        for name in list(self._unused_names):
            column = cells[f"column {name}"]
            if column.nbytes > identifiers.LONGEST * len(column):
                self._unused_names.remove(name)
        wanted = {*self.columns, *(f"column {n}" for n in self._kept_names + self._unused_names)}
        for key in cells.keys() & wanted:
            self._parts.setdefault(key, []).append(cells[key])

    def _check_few_classes(self, cells: pa.Array) -> None:
        if self.choice.positive:
            return
        found = cells.unique()
        self._labels_seen |= set(map(label_key, found[: 20 * MAX_CLASSES].to_pylist())) - MISSING
        if len(self._labels_seen) > MAX_CLASSES or len(found) > 20 * MAX_CLASSES:
            raise SigtermsError(
                f"The column {self.columns['label']!r} has over {MAX_CLASSES:,} different values, "
                "the limit for classes. If it is an id or a text, name the right column with "
                "--label. If its cells list several labels, name one with --positive."
            )

    def _labels(self, notices: list[str]) -> Labels:
        """The labels of the rows that have one, which from here on are the only rows."""
        name, cells = self.columns["label"], whole(pa.chunked_array(self._parts["label"]))
        labels = read_labels(cells, self.choice.positive, name)
        self._labelled = labels.codes >= 0
        self._rows = np.flatnonzero(self._labelled)
        if dropped := len(cells) - len(self._rows):
            if not self.choice.drop_unlabelled:
                hint = ""
                if len(labels.classes) == 1:
                    hint = f" If a blank means no, give --positive {labels.classes[0][:40]!r}."
                raise SigtermsError(
                    f"{self._where(int(self._labelled.argmin()))} has no label: {name!r} is empty "
                    f"or NA. Fill it in, or leave such notes out with --drop-unlabelled.{hint}"
                )
            notices.append(f"Dropped {dropped:,} note{'s' * (dropped > 1)} with no label.")
        if len(labels.classes) < 2:
            found = f"only one class, {labels.classes[0][:40]!r}" if labels.classes else "no labels"
            raise SigtermsError(
                f"The column {name!r} has {found}, and at least two classes are needed. "
                "Add notes of another class, or name the right column with --label."
            )
        if labels.rule.listed:
            blank = ", and a blank is 0" if labels.rule.blank_as_no is not None else ""
            notices.append(f"Class 1 is {labels.rule.describe('1')}{blank}.")
        return Labels(labels.classes, labels.codes[self._rows], labels.rule)

    def _where(self, record: int) -> str:
        at = bisect_right(self._firsts, record) - 1
        return self.tables[at].where(record - self._firsts[at])

    def _where_kept(self, note: int) -> str:
        return self._where(int(self._rows[note]))

    def _column(self, key: str) -> pa.Array:
        cells = whole(pa.chunked_array(self._parts[key]))
        return cells if len(cells) == len(self._rows) else cells.filter(to_arrow(self._labelled))

    def _ids(self) -> pa.Array:
        numbers = to_arrow(self._rows + 1)
        if "id" not in self.columns:
            return numbers.cast(pa.string())
        ids, name = pc.utf8_trim_whitespace(self._column("id")), self.columns["id"]
        if (blank := is_empty(ids)).any():
            raise SigtermsError(
                f"{self._where_kept(int(blank.argmax()))} has no id: {name!r} is empty. "
                "Fill it in, or name another column with --id."
            )
        if repeat := identifiers.first_repeat(ids):
            if name == self.columns.get("group") and not self.choice.id:
                del self.columns["id"]  # It names the patient, and not the note.
                return numbers.cast(pa.string())
            first, second = repeat
            shown = f" {ids[first].as_py()!r}" if len(ids[first].as_py()) <= 40 else ""
            raise SigtermsError(
                f"{self._where_kept(second)} repeats the id{shown} of {self._where_kept(first)}. "
                f"Each note needs its own {name!r}: remove the repeated rows, or name another "
                f"column with --id. If it names the patient, give --group {name!r}."
            )
        return ids

    def _groups(self, notices: list[str]) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Each note's patient, and whether their id is blank."""
        if "group" not in self.columns:
            self._check_no_group_was_missed(groups=np.arange(len(self._rows)))
            return None, None
        name, values = self.columns["group"], self._column("group")
        identifiers.check_not_rounded(values, name, self._where_kept)
        blank = identifiers.is_missing(identifiers.id_keys(values))
        if blank.any():
            notices.append(
                f"Notes with no {name}: {blank.sum():,}. The split cannot keep them with their "
                "patients, and the privacy rule does not count them as other patients."
            )
        groups = identifiers.number_groups(values)
        self._check_no_group_was_missed(groups)
        return groups, blank

    def _check_no_group_was_missed(self, groups: np.ndarray) -> None:
        """Ask about an unused column of ids, if the notes of one id would be in two groups."""
        for name in self._unused_names:
            cells = self._column(f"column {name}")
            if not identifiers.may_name_patients(name, cells):
                continue
            patients = identifiers.number_groups(cells)
            group_of_patient = np.empty(patients.max() + 1, groups.dtype)
            group_of_patient[patients] = groups
            if (group_of_patient[patients] != groups).any():
                raise SigtermsError(
                    f"The column {name!r} looks like an identifier, and its values repeat. If it "
                    f"names the patient or author, give --group {name!r}, which keeps each on one "
                    "side of the split. If not, give --no-group."
                )

    def _is_test(self) -> np.ndarray:
        levels, codes = read_levels(self._column("split"))
        is_test = np.array([*(_IS_TEST.get(label_key(level), -1) for level in levels), -1])[codes]
        if (is_test < 0).any():
            raise SigtermsError(
                f"{self._where_kept(int(is_test.argmin()))}: {self.columns['split']!r} is neither "
                "train nor test. Mend it, or name the right column with --split."
            )
        return is_test == 1

    def _dates(self) -> np.ndarray:
        name = self.columns["date"]
        dates = read_dates(self._column("date"), name, self.choice.date_order, self._where_kept)
        if (blank := np.isnat(dates)).any():
            raise SigtermsError(
                f"{self._where_kept(int(blank.argmax()))} has no date: {name!r} is empty. "
                "Fill it in, or remove the row."
            )
        return dates

    def _kept_columns(self, notices: list[str]) -> KeptColumns:
        kept, asked = KeptColumns(), set(map(name_key, self.choice.keep))
        for name in self._kept_names:
            kept.add(
                name, self._column(f"column {name}"), self._where_kept, name_key(name) in asked
            )
        notices += [f"Not stored: {name}. {cause}" for name, cause in kept.refused.items()]
        return kept
