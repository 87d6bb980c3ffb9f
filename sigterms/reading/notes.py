"""Files of notes: their texts as a stream, and everything else about them once that has ended."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.progress import Progress, part_of, silent
from sigterms.reading import identifiers
from sigterms.reading.arrays import distinct, is_empty, to_arrow, whole
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.dates import read_dates
from sigterms.reading.labels import (
    MAX_CLASSES,
    MISSING,
    label_key,
    read_labels,
    read_levels,
)
from sigterms.reading.roles import PATIENT_NAMES, ColumnChoice, find_kept, find_roles
from sigterms.reading.subgroups import KeptColumns
from sigterms.reading.tables import open_table
from sigterms.strings import Strings

_SIDES = {"train": False, "training": False, "test": True, "testing": True}


@dataclass(frozen=True)
class NoteFacts:
    """One entry for each note that ``NoteFiles.texts`` gave, in that order."""

    ids: Strings
    classes: list[str]
    labels: np.ndarray
    positive: str | None
    groups: np.ndarray | None
    blank_group: np.ndarray | None
    is_test: np.ndarray | None
    dates: np.ndarray | None
    kept: KeptColumns
    notices: list[str]


class NoteFiles:
    """Labelled notes in one file or several. Read ``texts`` to its end, then ask for ``facts``."""

    def __init__(self, paths: Sequence[Path | str], choice: ColumnChoice) -> None:
        files = [Path(path).resolve() for path in paths if isinstance(path, str | Path)]
        if len(set(files)) < len(files):
            raise SigtermsError("One file is named twice. Name each file once.")
        self._choice = choice
        self._tables = [
            open_table(p, encoding=choice.encoding, expect=choice.expected()) for p in paths
        ]
        self._roles = [find_roles(table, choice) for table in self._tables]
        self._check_files_agree()
        self.columns = self._roles[0]
        self._subgroups = find_kept(self._tables, choice, self.columns)
        self._suspects = self._possible_groups()
        others = self._subgroups + self._suspects
        self._roles = [
            roles | {f"column {name}": table.find(name) for name in others}
            for table, roles in zip(self._tables, self._roles, strict=True)
        ]

    @property
    def has_patients(self) -> bool:
        """Whether a column names patients, used or not. One called just ``group`` need not."""
        grouped = name_key(self.columns.get("group", "group")) != "group"
        return grouped or any(first_column(table.names, PATIENT_NAMES) for table in self._tables)

    def texts(self, progress: Progress = silent) -> Iterator[pa.StringArray]:
        """The texts of the notes that are kept, in batches."""
        self._parts: dict[str, list[pa.Array]] = {k: [] for k in self._roles[0] if k != "text"}
        self._records: list[np.ndarray] = []
        self._firsts: list[int] = []
        self._label_keys: set[str] = set()
        self._count = 0
        sizes = np.array([table.size or 1 for table in self._tables])
        bounds = np.cumsum([0, *sizes]) / sizes.sum()
        for at, (table, roles) in enumerate(zip(self._tables, self._roles, strict=True)):
            self._firsts.append(self._count)
            share = part_of(progress, bounds[at], bounds[at + 1])
            for batch in table.batches(list(roles.values()), share):
                batch = self._labelled(batch, roles["label"])
                for key, parts in self._parts.items():
                    parts.append(batch[roles[key]])
                if len(batch):
                    yield batch[roles["text"]]
            if self._count == self._firsts[-1]:
                raise SigtermsError(f"{table.name} has a header but no notes. Export it again.")

    def facts(self) -> NoteFacts:
        self._kept = np.concatenate(self._records)
        notices = [notice for table in self._tables for notice in table.notices]
        if dropped := self._count - len(self._kept):
            notices.append(f"Dropped {dropped:,} note{'s' * (dropped > 1)} with no label.")
        labels = read_labels(self._column("label"))
        if len(labels.classes) < 2:
            found = f"only one class, {labels.classes[0][:40]!r}" if labels.classes else "no labels"
            raise SigtermsError(
                f"The column {self.columns['label']!r} has {found}, and at least two classes are "
                "needed. Add notes of another class, or name the right column with --label."
            )
        groups = self._groups(notices)
        return NoteFacts(
            ids=Strings.from_arrow(self._ids()),
            classes=labels.classes,
            labels=labels.codes,
            positive=labels.positive,
            groups=groups,
            blank_group=None
            if groups is None
            else identifiers.is_missing(pc.utf8_trim_whitespace(self._column("group"))),
            is_test=self._sides() if "split" in self.columns else None,
            dates=self._dates() if "date" in self.columns else None,
            kept=self._kept_columns(notices),
            notices=notices,
        )

    def _check_files_agree(self) -> None:
        for table, roles in zip(self._tables, self._roles, strict=True):
            for role in sorted(roles.keys() ^ self._roles[0].keys()):
                has, lacks = (table, self._tables[0])[:: 1 if role in roles else -1]
                raise SigtermsError(
                    f"{has.name} has a column for the {role}, {(self._roles[0] | roles)[role]!r}, "
                    f"and {lacks.name} has none. Give every file the same columns."
                )

    def _possible_groups(self) -> list[str]:
        """Unused columns that would name the patient if their values turned out to repeat."""
        found = name_key(self.columns.get("group", ""))
        if self._choice.group or self._choice.no_group or found not in ("", "group"):
            return []
        # A column named just "group" may be a study's arm, beside the patient's own column.
        suspect = identifiers.named_like_patient if found else identifiers.named_like_identifier
        used = set(map(name_key, [*self.columns.values(), *self._subgroups]))
        return [
            name
            for name in self._tables[0].names
            if name_key(name) not in used
            and suspect(name)
            and all(first_column(table.names, [name]) for table in self._tables)
        ]

    def _labelled(self, batch: pa.RecordBatch, name: str) -> pa.RecordBatch:
        found, places = distinct(batch[name])
        keys = [label_key(label) for label in found[: 20 * MAX_CLASSES].to_pylist()]
        self._label_keys |= set(keys) - MISSING
        if len(self._label_keys) > MAX_CLASSES or len(keys) < len(found):
            raise SigtermsError(
                f"The column {name!r} has over {MAX_CLASSES:,} different values, the limit for "
                "classes. It looks like an id or a text: name the right column with --label."
            )
        missing = np.array([key in MISSING for key in keys])[places]
        if missing.any() and not self._choice.drop_unlabelled:
            raise SigtermsError(
                f"{self._where(self._count + int(missing.argmax()))} has no label: {name!r} is "
                "empty or NA. Fill it in, or leave such notes out with --drop-unlabelled."
            )
        self._records.append(self._count + np.flatnonzero(~missing))
        self._count += len(batch)
        return batch.filter(to_arrow(~missing)) if missing.any() else batch

    def _where(self, record: int) -> str:
        at = bisect_right(self._firsts, record) - 1
        return self._tables[at].where(record - self._firsts[at])

    def _where_kept(self, note: int) -> str:
        return self._where(int(self._kept[note]))

    def _column(self, key: str) -> pa.Array:
        return whole(pa.chunked_array(self._parts[key]))

    def _ids(self) -> pa.Array:
        if "id" not in self.columns:
            return to_arrow(self._kept + 1).cast(pa.string())
        ids, name = pc.utf8_trim_whitespace(self._column("id")), self.columns["id"]
        if (blank := is_empty(ids)).any():
            raise SigtermsError(
                f"{self._where_kept(int(blank.argmax()))} has no id: {name!r} is empty. "
                "Fill it in, or name another column with --id."
            )
        if repeat := identifiers.first_repeat(ids):
            first, second = repeat
            shown = f" {ids[first].as_py()!r}" if len(ids[first].as_py()) <= 40 else ""
            raise SigtermsError(
                f"{self._where_kept(second)} repeats the id{shown} of {self._where_kept(first)}. "
                f"Each note needs its own {name!r}: remove the repeated rows, or name another "
                "column with --id."
            )
        return ids

    def _groups(self, notices: list[str]) -> np.ndarray | None:
        groups = None
        if name := self.columns.get("group"):
            values = self._column("group")
            identifiers.check_not_rounded(values, name, self._where_kept)
            if blank := identifiers.is_missing(pc.utf8_trim_whitespace(values)).sum():
                notices.append(
                    f"Notes with no {name}: {blank:,}. Each counts as another patient, in the "
                    "split and in the privacy rule."
                )
            groups = identifiers.number_groups(values)
        self._check_no_group_was_missed(np.arange(len(self._kept)) if groups is None else groups)
        return groups

    def _check_no_group_was_missed(self, groups: np.ndarray) -> None:
        for name in self._suspects:
            others = identifiers.number_groups(self._column(f"column {name}"))
            some_group = np.empty(others.max() + 1, groups.dtype)
            some_group[others] = groups
            if others.any() and (some_group[others] != groups).any():
                raise SigtermsError(
                    f"The column {name!r} is named like an identifier, and its values repeat. If "
                    f"it names the patient or author, give --group {name!r}, which keeps each on "
                    "one side of the split. If not, give --no-group."
                )

    def _sides(self) -> np.ndarray:
        levels, codes = read_levels(self._column("split"))
        sides = np.array([*(_SIDES.get(label_key(level), -1) for level in levels), -1])[codes]
        if (sides < 0).any():
            raise SigtermsError(
                f"{self._where_kept(int(sides.argmin()))}: {self.columns['split']!r} is neither "
                "train nor test. Mend it, or name the right column with --split."
            )
        return sides == 1

    def _dates(self) -> np.ndarray:
        name = self.columns["date"]
        dates = read_dates(self._column("date"), name, self._choice.date_order, self._where_kept)
        if (blank := np.isnat(dates)).any():
            raise SigtermsError(
                f"{self._where_kept(int(blank.argmax()))} has no date: {name!r} is empty. "
                "Fill it in, or remove the row."
            )
        return dates

    def _kept_columns(self, notices: list[str]) -> KeptColumns:
        kept, asked = KeptColumns(), set(map(name_key, self._choice.keep))
        for name in self._subgroups:
            kept.add(
                name, self._column(f"column {name}"), self._where_kept, name_key(name) in asked
            )
        notices += [f"Not stored: {name}. {cause}" for name, cause in kept.refused.items()]
        return kept
