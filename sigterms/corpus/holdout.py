"""Which notes train and which test: at random, by a column, or by date."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sigterms.corpus.splitting import (
    choose_test_rows,
    clusters_per_class,
    join_copies,
    link_clusters,
)
from sigterms.errors import SigtermsError
from sigterms.reading.arrays import strings
from sigterms.reading.dates import read_dates
from sigterms.reading.notes import NoteColumns


@dataclass(frozen=True)
class SplitChoice:
    """``test_from`` is a date as the user wrote it, to be read in their ``date_order``."""

    test_size: float = 0.2
    seed: int = 0
    allow_group_overlap: bool = False
    test_from: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if not 0 < self.test_size < 1:
            raise SigtermsError("--test-size is a share of the notes: above 0 and below 1.")
        self.first_test_date()

    def first_test_date(self) -> np.datetime64 | None:
        if self.test_from is None:
            return None
        try:
            date = read_dates(strings([self.test_from]), "", self.date_order, str)[0]
        except SigtermsError:
            date = np.datetime64("NaT")
        if np.isnat(date):
            raise SigtermsError(
                f"--test-from is a date such as 2024-01-31, not {self.test_from!r}."
            )
        return date


@dataclass(frozen=True)
class Split:
    """``kept`` notes stay in the corpus; ``copied`` test notes have a training note's very text."""

    is_test: np.ndarray
    fold_groups: np.ndarray
    clusters: np.ndarray
    kept: np.ndarray
    copied: np.ndarray
    summary: dict[str, Any]


def split_notes(
    notes: NoteColumns, digests: np.ndarray, empty: np.ndarray, choice: SplitChoice
) -> Split:
    """``digests`` are equal for equal texts, and ``empty`` marks those with no words."""
    everything, nothing = np.ones(len(digests), bool), np.zeros(len(digests), bool)
    if notes.dates is not None:
        is_test = _latest(notes.dates, choice)
    elif notes.is_test is not None:
        is_test = notes.is_test
    else:
        linked = link_clusters(notes.groups, digests, empty)
        is_test = _at_random(notes, linked, choice)
        summary = {"by": "chance", "test_size": choice.test_size, "seed": choice.seed}
        clusters = join_copies(linked, digests, empty)
        return Split(is_test, linked, clusters, everything, nothing, summary)

    copied = _also_in_training(link_clusters(None, digests, empty), is_test)
    groups = np.arange(len(digests)) if notes.groups is None else notes.groups
    returning = _also_in_training(groups, is_test)
    patients = len(np.unique(groups[returning]))
    if notes.dates is None:
        if patients and not choice.allow_group_overlap:
            raise SigtermsError(
                f"The split column puts {patients:,} patient(s) or group(s) on both sides, such as "
                f"that of note {notes.ids[int(returning.argmax())]!r}, so a model could score by "
                "knowing them. Mend the column, leave out --split, or give --allow-group-overlap."
            )
        kept, summary = everything, {"by": "column", "groups_on_both_sides": patients}
    else:
        left_out = nothing if choice.allow_group_overlap else returning
        kept = ~left_out & ~copied
        first = choice.first_test_date() or notes.dates[is_test].min()
        summary = {
            "by": "date",
            "test_from": str(first.astype("datetime64[D]")),
            "left_out_of_training_groups": int(left_out.sum()),
            "returning_groups_left_out": len(np.unique(groups[left_out])),
            "left_out_as_repeats": int((copied & ~left_out).sum()),
            "groups_on_both_sides": len(np.unique(groups[returning & kept])),
        }
    _check_given(notes, is_test, kept, returning)
    # Training and test notes are linked apart, or a test note's text could join two folds.
    linked, clusters = np.full((2, len(kept)), -1, np.int32)
    for rows in ~is_test, is_test & kept:
        own = link_clusters(groups[rows], digests[rows], empty[rows])
        linked[rows] = own + linked.max() + 1
        clusters[rows] = join_copies(own, digests[rows], empty[rows]) + clusters.max() + 1
    return Split(is_test, linked, clusters, kept, copied & kept, summary)


def _at_random(notes: NoteColumns, linked: np.ndarray, choice: SplitChoice) -> np.ndarray:
    classes, labels = notes.labels.classes, notes.labels.codes
    sizes = np.bincount(labels)
    merge = "merge classes with --positive A,B, " if len(classes) > 2 else ""
    if (too_small := clusters_per_class(labels, linked, len(classes)) < 2).any():
        label = too_small.argmax()
        cause = f"The class {classes[label]!r} is too small to split"
        if sizes[label] > 1 and notes.groups is not None:
            raise SigtermsError(
                f"{cause}: its {sizes[label]:,} notes are all tied together by the column "
                f"{notes.names['group']!r}, which is taken for the patient, or by equal texts. If "
                "that is a site or the like, give --no-group, or name the patient with --group. "
                f"Otherwise {merge}add notes of the class, or leave it out."
            )
        why = "one note" if sizes[label] == 1 else f"{sizes[label]:,} notes, all of one text"
        raise SigtermsError(f"{cause}: it has {why}. Add notes of it, {merge}or leave it out.")
    is_test = choose_test_rows(labels, linked, choice.test_size, choice.seed)
    if name := _untrained_class(notes, is_test):
        raise SigtermsError(
            f"The class {name!r} is too small to split: none of its notes is left to train on. "
            "Lower --test-size, or add notes of it."
        )
    return is_test


def _latest(dates: np.ndarray, choice: SplitChoice) -> np.ndarray:
    """The notes from the date given, or else from the one that comes nearest to the share."""
    distinct, counts = np.unique(dates, return_counts=True)
    if len(distinct) < 2:
        raise SigtermsError("Every note has the same date. Name another column to split by.")
    if (first := choice.first_test_date()) is None:
        later = len(dates) - counts.cumsum()[:-1]
        return dates > distinct[np.abs(later - choice.test_size * len(dates)).argmin()]
    if not distinct[0] < first <= distinct[-1]:
        earliest, latest = distinct[[0, -1]].astype("datetime64[D]")
        raise SigtermsError(
            f"The notes date from {earliest} to {latest}. Give --test-from a date between those."
        )
    return dates >= first


def _also_in_training(numbers: np.ndarray, is_test: np.ndarray) -> np.ndarray:
    return is_test & np.isin(numbers, numbers[~is_test])


def _untrained_class(notes: NoteColumns, is_test: np.ndarray) -> str | None:
    classes = notes.labels.classes
    sizes = np.bincount(notes.labels.codes[~is_test], minlength=len(classes))
    return None if sizes.all() else classes[sizes.argmin()]


def _check_given(
    notes: NoteColumns, is_test: np.ndarray, kept: np.ndarray, returning: np.ndarray
) -> None:
    if not (is_test & kept).any():
        remedy = "Mend its column, or split at random."
        if returning.any():
            remedy = (
                f"The later notes repeat the {notes.names['group']!r} or the text of earlier ones. "
                "Give --allow-group-overlap, or --no-group if that is not the patient."
            )
        raise SigtermsError(f"The split leaves no test note. {remedy}")
    if name := _untrained_class(notes, is_test):
        raise SigtermsError(
            f"The split leaves the class {name!r} with no training note. "
            "Mend its column, or split at random."
        )
