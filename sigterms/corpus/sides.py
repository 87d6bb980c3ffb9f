"""Which notes train and which test: at random, by a column, or by date."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sigterms.corpus.splitting import choose_test_rows, clusters_per_class, link_clusters
from sigterms.errors import SigtermsError
from sigterms.reading.notes import NoteFacts


@dataclass(frozen=True)
class SplitChoice:
    test_size: float = 0.2
    seed: int = 0
    allow_group_overlap: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.test_size < 1:
            raise SigtermsError("--test-size is a share of the notes: above 0 and below 1.")


@dataclass(frozen=True)
class Sides:
    """``kept`` notes stay in the corpus; ``copied`` test notes have a training note's very text."""

    is_test: np.ndarray
    clusters: np.ndarray
    kept: np.ndarray
    copied: np.ndarray
    summary: dict[str, Any]


def choose_sides(
    facts: NoteFacts, digests: np.ndarray, empty: np.ndarray, choice: SplitChoice
) -> Sides:
    kept, copied = np.ones(len(digests), bool), np.zeros(len(digests), bool)
    if facts.is_test is None and facts.dates is None:
        clusters = link_clusters(facts.groups, digests, empty)
        is_test = _at_random(facts, clusters, choice)
        summary = {"by": "chance", "test_size": choice.test_size, "seed": choice.seed}
        return Sides(is_test, clusters, kept, copied, summary)

    given = facts.is_test if facts.dates is None else _latest(facts.dates, choice.test_size)
    is_test = np.asarray(given)
    copied = _also_in_training(link_clusters(None, digests, empty), is_test)
    returning = (
        np.zeros_like(kept) if facts.groups is None else _also_in_training(facts.groups, is_test)
    )
    if facts.dates is None:
        summary = {"by": "column", "groups_on_both_sides": _overlap(facts, returning, choice)}
    else:
        kept = ~returning & ~copied
        summary = {
            "by": "date",
            "test_from": str(facts.dates[is_test].min().astype("datetime64[D]")),
            "left_out_of_training_groups": int(returning.sum()),
            "left_out_as_repeats": int((copied & ~returning).sum()),
        }
    _check_given(facts, is_test, kept)
    # Each side is linked by itself, or a test note's text could join two training folds.
    clusters = np.zeros(len(kept), np.int32)
    for side in ~is_test, is_test & kept:
        groups = None if facts.groups is None else facts.groups[side]
        clusters[side] = link_clusters(groups, digests[side], empty[side]) + clusters.max() + 1
    return Sides(is_test, clusters - 1, kept, copied & kept, summary)


def _at_random(facts: NoteFacts, clusters: np.ndarray, choice: SplitChoice) -> np.ndarray:
    classes, sizes = facts.classes, np.bincount(facts.labels)
    for label in np.flatnonzero(clusters_per_class(facts.labels, clusters, len(classes)) < 2):
        why = "one note" if sizes[label] == 1 else f"{sizes[label]} notes, all of one group or text"
        raise SigtermsError(
            f"The class {classes[label]!r} is too small to split: it has {why}. "
            "Add notes of it, merge it with another class, or leave it out."
        )
    is_test = choose_test_rows(facts.labels, clusters, choice.test_size, choice.seed)
    for label in _absent(facts, ~is_test):
        raise SigtermsError(
            f"The class {classes[label]!r} is too small to split: none of its {sizes[label]} notes "
            "is left to train on. Lower --test-size, or add notes of it."
        )
    return is_test


def _latest(dates: np.ndarray, test_size: float) -> np.ndarray:
    """The notes from the date that comes nearest to the share. Notes of one date stay together."""
    distinct, counts = np.unique(dates, return_counts=True)
    if len(distinct) < 2:
        raise SigtermsError("Every note has the same date. Name another column to split by.")
    later = len(dates) - counts.cumsum()[:-1]
    return dates > distinct[np.abs(later - test_size * len(dates)).argmin()]


def _also_in_training(numbers: np.ndarray, is_test: np.ndarray) -> np.ndarray:
    return is_test & np.isin(numbers, numbers[~is_test])


def _overlap(facts: NoteFacts, returning: np.ndarray, choice: SplitChoice) -> int:
    if facts.groups is None or not returning.any():
        return 0
    count = len(np.unique(facts.groups[returning]))
    if not choice.allow_group_overlap:
        raise SigtermsError(
            f"The split column puts {count:,} patient(s) or group(s) on both sides, such as that "
            f"of note {facts.ids[int(returning.argmax())]!r}, so a model could score by knowing "
            "them. Mend the column, leave out --split, or give --allow-group-overlap."
        )
    return count


def _absent(facts: NoteFacts, side: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(facts.labels[side], minlength=len(facts.classes)) == 0)


def _check_given(facts: NoteFacts, is_test: np.ndarray, kept: np.ndarray) -> None:
    if not (is_test & kept).any():
        raise SigtermsError("The split leaves no test note. Mend its column, or split at random.")
    for label in _absent(facts, ~is_test):
        raise SigtermsError(
            f"The split leaves the class {facts.classes[label]!r} with no training note. "
            "Mend its column, or split at random."
        )
