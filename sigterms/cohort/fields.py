"""A table's columns, read as ids and times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.reading import identifiers
from sigterms.reading.arrays import distinct, strings, to_arrow, to_numpy
from sigterms.reading.dates import NAT, order_shown, read_dates

SECOND = np.timedelta64(1, "s")
HOUR = 3600 * SECOND
DAY = 24 * HOUR
_NO_DATES = np.array(
    ["0001", "1753", "1800", "1801", "1840-12-31", "1899-12-30", "1899-12-31", "1900"],
    "datetime64[s]",
)
"""What databases and spreadsheets write where there is no date."""
_REFERENCE = r"^\s*(Patient/|Encounter/|urn:uuid:)"  # FHIR refers to 7 as Patient/7.


@dataclass(frozen=True)
class Fields:
    """Some columns of a table, whole. ``where`` names a record's row.

    ``clocks`` gives, for a column of dates, the column that holds their time of day.
    """

    values: dict[str, pa.Array]
    where: Callable[[int], str]
    date_order: str | None
    clocks: dict[str, str]

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def take(self, records: np.ndarray) -> "Fields":
        values = {name: column.take(to_arrow(records)) for name, column in self.values.items()}
        return replace(self, values=values, where=lambda record: self.where(int(records[record])))

    def dates(self, names: Sequence[str]) -> list[np.ndarray]:
        """One column that shows whether the day comes first settles it for those that do not."""
        shown = [self.date_order or order_shown(self.values[name]) for name in names]
        shared = next(filter(None, shown), None) if len(set(shown) - {None}) == 1 else None
        return [
            self._times(name, self.date_order if own else shared)
            for name, own in zip(names, shown, strict=True)
        ]

    def _times(self, name: str, order: str | None) -> np.ndarray:
        times = read_dates(self.values[name], name, order, self.where)
        times = np.where(np.isin(day_of(times), _NO_DATES), NAT, times)
        if name not in self.clocks:
            return times
        clocks = pc.utf8_trim_whitespace(self.values[self.clocks[name]])
        clocks = pc.if_else(to_arrow(identifiers.is_missing(clocks)), strings(["0"])[0], clocks)
        on_day_zero = pc.utf8_replace_slice(pc.utf8_lpad(clocks, 4, "0"), 0, 0, "1970-01-01 ")
        since_midnight = read_dates(on_day_zero, self.clocks[name], None, self.where)
        return np.maximum(times, day_of(times) + since_midnight.view("timedelta64[s]"))

    def refuse(self, faulty: np.ndarray, name: str, fault: str) -> None:
        if faulty.any():
            raise SigtermsError(f"{self.where(int(faulty.argmax()))}: {name!r} {fault}")

    def refuse_blanks(self, blank: np.ndarray, name: str) -> None:
        self.refuse(blank, name, "is empty or unknown. Fill it in, or remove the row.")


class Ids:
    """A column of ids, whatever their padding. ``numbers`` count them in order of appearance, and
    ``spelled`` gives each record's id as it was first written. ``case`` is ``--id-case``."""

    def __init__(self, fields: Fields, name: str, case: str | None) -> None:
        self._case = case
        ids = identifiers.tidy_ids(fields.values[name])
        fields.refuse_blanks(identifiers.is_missing(ids), name)
        identifiers.check_not_rounded(ids, name, fields.where)
        self._known, self.numbers = distinct(self._keys(ids))
        self.first_records = np.unique(self.numbers, return_index=True)[1]
        self.spelled = ids.take(to_arrow(self.first_records[self.numbers]))
        self._lowered = pc.utf8_lower(self._known)
        first_alike = places_in(self._lowered, self._lowered)
        self._refuse_case(fields, name, first_alike[self.numbers] != self.numbers)

    def find(self, fields: Fields, name: str) -> np.ndarray:
        """The number of each id in another table's column, or -1."""
        keys = self._keys(fields.values[name])
        numbers = places_in(keys, self._known)
        alike = places_in(pc.utf8_lower(keys), self._lowered)
        self._refuse_case(fields, name, (numbers < 0) & (alike >= 0))
        return numbers

    def _keys(self, ids: pa.Array) -> pa.Array:
        if pc.any(pc.match_substring_regex(ids, _REFERENCE)).as_py():
            ids = pc.replace_substring_regex(ids, _REFERENCE, "")
        keys = identifiers.id_keys(ids)
        return pc.utf8_lower(keys) if self._case == "same" else keys

    def _refuse_case(self, fields: Fields, name: str, differs: np.ndarray) -> None:
        if not self._case:
            fields.refuse(
                differs,
                name,
                "differs from another id only by letter case. A spreadsheet may have changed it, "
                "but some systems tell ids apart so. Give --id-case same or --id-case different.",
            )


def places_in(values: pa.Array, known: pa.Array) -> np.ndarray:
    """Where each value first is among the known ones, or -1."""
    places = pc.index_in(values, value_set=known)
    return to_numpy(pc.coalesce(places, to_arrow(np.array([-1], np.int32))[0]))


def day_of(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[D]").astype("datetime64[s]")


def end_of_day(times: np.ndarray) -> np.ndarray:
    return day_of(times) + DAY - SECOND


def is_dates_alone(times: np.ndarray) -> bool:
    return not (times > day_of(times)).any()


def latest_meant(times: np.ndarray) -> np.ndarray:
    """The last second that each time could mean: a date alone covers its whole day."""
    return np.where(times == day_of(times), end_of_day(times), times)
