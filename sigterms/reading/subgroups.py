"""Columns that are stored beside the notes: categories such as sex, and numbers such as age."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from sigterms.errors import SigtermsError
from sigterms.reading.columns import first_column
from sigterms.reading.labels import label_key, read_levels
from sigterms.reading.numerals import read_numbers

USUAL_SUBGROUPS = ("sex", "age_band", "admission_type")
USUAL_NUMBERS = ("age", "length_of_stay", "prior_admissions")
MAX_LEVELS = 100
UNKNOWN = "unknown"
QUARTER = "quarter"


@dataclass
class KeptColumns:
    """``codes`` index ``levels``. ``refused`` says why a column that nobody asked for is absent."""

    levels: dict[str, list[str]] = field(default_factory=dict)
    codes: dict[str, np.ndarray] = field(default_factory=dict)
    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, cells: pa.Array, where: Callable[[int], str], asked: bool) -> None:
        """Keep a column as numbers, as subgroups, or as both if it holds a few numbers."""
        usual = None if asked else name
        try:
            numbers = None if usual in USUAL_SUBGROUPS else read_numbers(cells, name, where)
            subgroups = None if usual in USUAL_NUMBERS else read_subgroups(cells)
            if numbers is None and subgroups is None:
                raise SigtermsError(
                    f"The column {name!r} does not hold numbers. --keep-columns stores categories."
                    if usual in USUAL_NUMBERS
                    else f"The column {name!r} has over {MAX_LEVELS} different values: too many "
                    "for subgroups, and they could identify someone. Put them in bands"
                    + (", or take the column out of --keep-columns." if asked else ".")
                )
        except SigtermsError as error:
            if asked:
                raise
            self.refused[name] = str(error)
            return
        if numbers is not None:
            self.numbers[name] = numbers
        if subgroups is not None:
            self.levels[name], self.codes[name] = subgroups

    def add_quarters(self, dates: np.ndarray) -> None:
        """Keep the calendar quarters, unless the user has such a column, or they span decades."""
        quarters, codes = read_quarters(dates)
        is_taken = first_column([*self.levels, *self.numbers], [QUARTER])
        if len(quarters) <= MAX_LEVELS and not is_taken:
            self.levels[QUARTER], self.codes[QUARTER] = quarters, codes


def read_quarters(dates: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The calendar quarters in order, then "unknown" if a date is blank, and each date's."""
    known = ~np.isnat(dates)
    counted = dates.astype("datetime64[M]").astype(np.int64) // 3
    quarters = np.unique(counted[known])
    names = [f"{1970 + n // 4}-Q{n % 4 + 1}" for n in quarters.tolist()]
    codes = np.where(known, np.searchsorted(quarters, counted), len(quarters))
    return names if known.all() else [*names, UNKNOWN], codes.astype(np.int32)


def read_subgroups(values: pa.Array) -> tuple[list[str], np.ndarray] | None:
    """The categories and each value's, with blanks as "unknown". None if there are too many."""
    if len(values.unique()) > 20 * MAX_LEVELS:  # Too many to be spellings of a few.
        return None
    levels, codes = read_levels(values)
    if len(levels) > MAX_LEVELS:
        return None
    if (codes >= 0).all():
        return levels, codes
    if UNKNOWN not in map(label_key, levels):
        levels = [*levels, UNKNOWN]
    unknown = list(map(label_key, levels)).index(UNKNOWN)
    return levels, np.where(codes < 0, unknown, codes).astype(np.int32)
