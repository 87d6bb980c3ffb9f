"""A table's columns, read as ids, dates and categories."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.reading import identifiers
from sigterms.reading.arrays import distinct, to_arrow, to_numpy
from sigterms.reading.dates import order_shown, read_dates
from sigterms.reading.labels import label_key

DAY = np.timedelta64(86_400, "s")


@dataclass(frozen=True)
class Fields:
    """Some columns of a table, whole. ``where`` names a record's row."""

    values: dict[str, pa.Array]
    where: Callable[[int], str]

    def ids(self, name: str) -> pa.Array:
        ids = identifiers.tidy_ids(self.values[name])
        self.refuse_blanks(identifiers.is_missing(ids), name)
        identifiers.check_not_rounded(ids, name, self.where)
        return ids

    def dates(self, names: Sequence[str], order: str | None) -> list[np.ndarray]:
        """One column that shows whether the day comes first settles it for those that do not."""
        shown = [order or order_shown(self.values[name]) for name in names]
        shared = next(filter(None, shown), None) if len(set(shown) - {None}) == 1 else None
        return [
            read_dates(self.values[name], name, order if own else shared, self.where)
            for name, own in zip(names, shown, strict=True)
        ]

    def refuse_blanks(self, blank: np.ndarray, name: str) -> None:
        if blank.any():
            where = self.where(int(blank.argmax()))
            raise SigtermsError(
                f"{where}: {name!r} is empty or unknown. Fill it in, or remove the row."
            )


def fits(values: pa.Array, pattern: str) -> np.ndarray:
    """Which values of a column of categories match the pattern, in any letter case or spacing."""
    found, places = distinct(values)
    fitting = [bool(re.fullmatch(pattern, label_key(value))) for value in found.to_pylist()]
    return np.array(fitting, bool)[places]


def any_of(categories: Sequence[str]) -> str:
    return "|".join(re.escape(label_key(category)) for category in categories)


def places_in(ids: pa.Array, known: pa.Array) -> np.ndarray:
    """Where each id is among the known ones, or -1."""
    places = pc.index_in(identifiers.tidy_ids(ids), value_set=known)
    return to_numpy(pc.coalesce(places, to_arrow(np.array([-1], np.int32))[0]))


def day_of(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[D]").astype("datetime64[s]")


def is_dates_alone(times: np.ndarray) -> bool:
    return not (times > day_of(times)).any()


def latest_meant(times: np.ndarray) -> np.ndarray:
    """The last second that each time could mean: a date alone covers its whole day."""
    return np.where(times == day_of(times), times + DAY - np.timedelta64(1, "s"), times)
