"""Which columns of a table hold numbers and which categories, and how learners see them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sigterms.corpus.splitting import number_in_order
from sigterms.errors import SigtermsError
from sigterms.reading.labels import read_labels
from sigterms.reading.numerals import LARGEST, Numerals, quoted
from sigterms.resampling.plan import Encoded

MAX_LEVELS = 30
"""One-hot columns for one category. Its rarest levels share the last."""
FARTHEST = 1e6
"""Standard deviations. A test case further out would overflow a tree's float32."""

_NAMED_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")


@dataclass(frozen=True)
class Feature:
    """A column's numbers, or its categories' numbers in order of appearance. Missing is NaN."""

    name: str
    values: np.ndarray
    nominal: bool

    def present(self, rows: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        values = self.values[rows]
        return values[~np.isnan(values)]


@dataclass(frozen=True)
class Parser:
    """``where`` names a record's row, and ``decimal`` is the mark that the user gave, if any."""

    nominal: frozenset[str]
    decimal: str | None
    where: Callable[[int], str]
    notify: Callable[[str], None]

    def parse(self, columns: dict[str, pa.Array]) -> list[Feature]:
        numerals = {
            name: Numerals.of(cells)
            for name, cells in columns.items()
            if name not in self.nominal and not _NAMED_ID.search(name)
        }
        shown = {marks[0] for each in numerals.values() if len(marks := each.marks()) == 1}
        usual = self.decimal or (shown.pop() if len(shown) == 1 else None)
        features = []
        for name, cells in columns.items():
            values = self._numbers(name, cells, numerals[name], usual) if name in numerals else None
            if values is None:
                features.append(_categories(name, cells))
            elif set(np.unique(values[~np.isnan(values)])) == {0, 1}:  # The same as no and yes.
                features.append(_numbered(name, np.nan_to_num(values, nan=-1)))
            else:
                features.append(Feature(name, values, nominal=False))
        return features

    def _numbers(
        self, name: str, cells: pa.Array, numerals: Numerals, usual: str | None
    ) -> np.ndarray | None:
        """The column's numbers, or None if it holds categories."""
        marks = numerals.marks()
        if numerals.blank.all():
            return None
        if not marks:
            self._check_is_not_numeric(name, cells, numerals)
            return None
        if len(marks) > 1 and not usual and (row := numerals.doubtful_row()) is not None:
            raise SigtermsError(
                f"{self._cell(name, cells, row)}, where the mark may stand for decimals or for "
                "thousands. Give the decimal mark: --decimal . or --decimal ,"
            )
        values = numerals.values(usual if usual and usual in marks else marks[0])
        if (huge := abs(values) > LARGEST).any():
            raise SigtermsError(
                f"{self._cell(name, cells, int(huge.argmax()))}, which is too large. Mend it."
            )
        return values

    def _check_is_not_numeric(self, name: str, cells: pa.Array, numerals: Numerals) -> None:
        """Refuse to let a stray word turn a measurement into hundreds of categories."""
        if (strays := numerals.strays()).any():
            raise SigtermsError(
                f"{self._cell(name, cells, int(strays.argmax()))}, which is not a number like the "
                "rest. Mend or empty it, or name the column in --nominal or --drop."
            )
        misfits = numerals.misfits()
        if 2 * misfits.sum() <= np.count_nonzero(~numerals.blank[numerals.places]):
            example = quoted(cells, int(misfits.argmax()))
            self.notify(f"{name} is read as categories: beside numbers it holds {example}.")

    def _cell(self, name: str, cells: pa.Array, row: int) -> str:
        return f"{self.where(row)}: {name!r} holds {quoted(cells, row)}"


def _categories(name: str, cells: pa.Array) -> Feature:
    return _numbered(name, read_labels(cells).codes)


def _numbered(name: str, codes: np.ndarray) -> Feature:
    """Numbering by appearance keeps the spelling of the levels from deciding any tie."""
    return Feature(name, np.where(codes < 0, np.nan, number_in_order(codes)), nominal=True)


def encode(features: list[Feature], train: np.ndarray, test: np.ndarray) -> Encoded:
    """Standardised numbers, then one-hot categories, all fitted on ``train`` without its labels.

    A missing number is the median. A missing category is a level of its own.
    """
    rows = np.concatenate([train, test])
    numbers = [feature.values[rows] for feature in features if not feature.nominal]
    levels = [np.nan_to_num(each.values[rows], nan=-1) for each in features if each.nominal]
    scale = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    spread = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MAX_LEVELS, sparse_output=False
    )
    parts = []
    for step, columns in ((scale, numbers), (spread, levels)):
        if columns:
            values = np.column_stack(columns)
            parts.append(step.fit(values[: len(train)]).transform(values))
    encoded = np.hstack(parts).clip(-FARTHEST, FARTHEST)
    return encoded[: len(train)], encoded[len(train) :], len(numbers)
