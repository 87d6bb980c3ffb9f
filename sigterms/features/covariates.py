"""Numbers and categories beside the text, each as a table of effects that a reader can follow.

A number is cut into bands at its training deciles, and a category has its levels. Each band or
level has one effect, measured from the average training note. So a blank or a level that training
never met gets an effect of 0: that of the average note.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from sigterms.corpus.splitting import clusters_per_class
from sigterms.features.base import Inputs
from sigterms.reading.labels import key_among, yes_of

FEWEST_PATIENTS = 10
"""In a band or level, so that none is one patient's value."""
QUANTILES = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
# The standard deviations of the effects' normal priors, in log-odds.
TREND_SCALE = 1.0
STEP_SCALES = (0.03, 0.1, 0.3, 0.5)
LEVEL_SCALE = 0.5


@dataclass(frozen=True)
class Categories:
    """A column of categories: ``codes`` index ``levels``, of which "" is the blank."""

    levels: list[str]
    codes: np.ndarray

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, codes=self.codes[rows])


Column = np.ndarray | Categories
"""Numbers, with NaN for a blank, or categories."""


@dataclass(frozen=True)
class Covariate(ABC):
    """A note falls in one row of a table, whose last row is for a blank.

    ``basis`` holds each row's features, so the rows' effects are ``basis @ weights``.
    """

    name: str
    basis: np.ndarray

    @abstractmethod
    def rows(self, column: Any) -> np.ndarray:
        """The row of the table that each value falls in."""

    @abstractmethod
    def row_names(self) -> list[str]: ...

    @abstractmethod
    def entry(self, effects: list[float]) -> dict[str, Any]:
        """The table as ``model.json`` holds it."""

    @abstractmethod
    def as_tick_boxes(self) -> Self:
        """The same table, with features that are yes or no."""

    @abstractmethod
    def tick_boxes(self, effects: np.ndarray) -> dict[str, float]:
        """What each tick box adds, if the rows have these effects."""

    @property
    def width(self) -> int:
        return self.basis.shape[1]

    @property
    def label(self) -> str:
        return f"[{self.name}]"

    def values(self, inputs: Inputs) -> sparse.csr_array:
        return sparse.csr_array(self.basis)[self.rows(inputs.covariates[self.name])]

    def shares(self, column: Column) -> np.ndarray:
        """The share of the notes in each row."""
        rows = self.rows(column)
        return np.bincount(rows, minlength=len(self.basis)) / max(len(rows), 1)


@dataclass(frozen=True)
class Bands(Covariate):
    """A number. Each of the ``cuts`` is the lowest value of a band."""

    cuts: np.ndarray

    @classmethod
    def learn(cls, name: str, numbers: np.ndarray, truth: np.ndarray, clusters: np.ndarray) -> Self:
        """The features are a steady rise, a step at each cut, and being blank."""
        cuts = choose_cuts(numbers, clusters)
        bands = cls(name, basis := np.zeros((len(cuts) + 2, len(cuts) + 2)), cuts)
        trend = TREND_SCALE * np.linspace(0, 1, len(cuts) + 1)
        steps = np.tri(len(cuts) + 1, len(cuts), -1)
        options = [np.column_stack([trend, scale * steps]) for scale in STEP_SCALES]
        basis[:-1, :-1] = _likeliest(options, bands.rows(numbers), truth)
        basis[-1, -1] = LEVEL_SCALE
        if (known := bands.shares(numbers)[:-1]).any():
            basis[:-1] -= np.average(basis[:-1], axis=0, weights=known)
        return bands

    def rows(self, column: np.ndarray) -> np.ndarray:
        bands = np.searchsorted(self.cuts, column, "right")
        return np.where(np.isnan(column), len(self.cuts) + 1, bands)

    def row_names(self) -> list[str]:
        cuts = [f"{cut:.15g}" for cut in self.cuts]
        if not cuts:
            return ["any number", "blank"]
        middle = [f"{low} to under {high}" for low, high in pairwise(cuts)]
        return [f"under {cuts[0]}", *middle, f"{cuts[-1]} or more", "blank"]

    def entry(self, effects: list[float]) -> dict[str, Any]:
        cuts = self.cuts.tolist()
        return {"covariate": self.name, "cuts": cuts, "weights": effects[:-1], "blank": effects[-1]}

    def as_tick_boxes(self) -> Self:
        basis = np.tri(len(self.cuts) + 2, len(self.cuts) + 1, -1)
        basis[-1, :-1] = 0
        return replace(self, basis=basis)

    def tick_boxes(self, effects: np.ndarray) -> dict[str, float]:
        steps = zip(self.cuts, np.diff(effects[:-1]), strict=True)
        return {f"{cut:.15g} or more": step for cut, step in steps} | {"blank": effects[-1]}


@dataclass(frozen=True)
class Levels(Covariate):
    """A category. The row after its ``levels`` is for any other."""

    levels: tuple[str, ...]

    @classmethod
    def learn(cls, name: str, column: Categories, clusters: np.ndarray) -> Self:
        """Each row is a feature. Levels that few patients have share the row for any other."""
        patients = clusters_per_class(column.codes, clusters, len(column.levels))
        common = sorted(np.array(column.levels)[patients >= FEWEST_PATIENTS].tolist())
        levels = tuple(filter(None, common))
        table = cls(name, LEVEL_SCALE * np.eye(len(levels) + 2), levels)
        shares = table.shares(column)
        table.basis[shares > 0] -= shares @ table.basis
        return table

    def rows(self, column: Categories) -> np.ndarray:
        other = len(self.levels)
        row_of = {level: row for row, level in enumerate(self.levels)} | {"": other + 1}
        rows = [row_of.get(self.spelled(level), other) for level in column.levels]
        return np.array(rows, int)[column.codes]

    def spelled(self, level: str) -> str:
        """As this table has it: where its levels are yes and no, ``1`` and ``true`` are ``yes``."""
        return key_among(level, self.levels) if yes_of(self.levels) else level

    def row_names(self) -> list[str]:
        return [*self.levels, "any other", "blank"]

    def entry(self, effects: list[float]) -> dict[str, Any]:
        *own, other, blank = effects
        levels = dict(zip(self.levels, own, strict=True))
        return {"covariate": self.name, "levels": levels, "other": other, "blank": blank}

    def as_tick_boxes(self) -> Self:
        return replace(self, basis=np.delete(np.eye(len(self.basis)), -2, axis=1))

    def tick_boxes(self, effects: np.ndarray) -> dict[str, float]:
        return dict(zip(self.row_names(), effects, strict=True))


def covariate_blocks(
    inputs: Inputs, truth: np.ndarray, clusters: np.ndarray | None
) -> list[Covariate]:
    """A table for each covariate, from the training notes' ``inputs``."""
    clusters = np.arange(len(inputs)) if clusters is None else clusters
    return [
        Levels.learn(name, column, clusters)
        if isinstance(column, Categories)
        else Bands.learn(name, column, truth, clusters)
        for name, column in inputs.covariates.items()
    ]


def choose_cuts(
    numbers: np.ndarray, clusters: np.ndarray, quantiles: np.ndarray = QUANTILES
) -> np.ndarray:
    """Round numbers near the quantiles, with enough patients in every band."""
    known = ~np.isnan(numbers)
    numbers, clusters = numbers[known], clusters[known]
    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) < 2:
        return np.zeros(0)
    below = counts.cumsum()[:-1] / len(numbers)  # The share of the notes under each later value.
    cuts = distinct[1 + np.unique([np.abs(below - share).argmin() for share in quantiles])]
    widths = np.diff(cuts, prepend=distinct[0])
    room = np.minimum(widths, np.append(widths[1:], np.inf))
    cuts = np.unique(list(map(rounded_down, cuts, room)))
    while len(cuts):
        bands = np.searchsorted(cuts, numbers, "right")
        patients = clusters_per_class(bands, clusters, len(cuts) + 1)
        if patients.min() >= FEWEST_PATIENTS:
            break
        cuts = np.delete(cuts, min(int(patients.argmin()), len(cuts) - 1))
    return cuts


def _likeliest(bases: list[np.ndarray], rows: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The basis under whose prior the bands' own log-odds are likeliest (empirical Bayes).

    So a table bends where the notes show a bend, and does not wobble with their luck.
    """
    size = len(bases[0])
    cases, others = (np.bincount(rows[t], minlength=size)[:size] + 0.5 for t in (truth, ~truth))
    log_odds, noise = np.log(cases / others), np.diag(1 / cases + 1 / others)
    unknown_level = 100

    def deviance(basis: np.ndarray) -> float:
        covariance = basis @ basis.T + noise + unknown_level
        return np.linalg.slogdet(covariance)[1] + log_odds @ np.linalg.solve(covariance, log_odds)

    return min(bases, key=deviance)


def rounded_down(number: float, room: float) -> float:
    """The number with the fewest digits that is less than ``room`` below this one."""
    digits = -int(np.floor(np.log10(room) + 1e-9))
    return round(float(np.floor(number * 10.0**digits + 1e-9) / 10.0**digits), digits)
