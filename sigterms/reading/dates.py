"""Dates and times in any common spelling."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.reading.arrays import distinct, matches, to_arrow, to_numpy
from sigterms.reading.identifiers import is_missing

ORDERS = ("dmy", "mdy")
NAT = np.datetime64("NaT", "s")
_MONTHS = "january february march april may june july august september october november december"
_TIME = (
    r"(?:(?:t|,? (?:at )?|:)(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)"
    r"(?:[.,:]\d+)?)?)? ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)?"
    r"(?:(?P<sign>[+-])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<name>[a-z]{3,9})\.?"
_YEAR, _GAP = r"(?P<year>\d{4}|\d\d)", r"(?:[-/. ]|[.,] )"
_OVER_12 = r"(?:1[3-9]|[23]\d)"
_SPELLINGS = (
    rf"(?P<year>\d{{4}}){_GAP}(?P<month>\d\d?){_GAP}(?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?P<first>\d\d?){_GAP}(?P<other>\d\d?){_GAP}{_YEAR}",
    rf"{_DAY}{_GAP}?{_NAME}{_GAP}?{_YEAR}",
    rf"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}{_NAME}{_GAP}{_DAY}",
)
_PARTS = "year month day first other hour minute second half sign zone zone_minute"
_WORDS = {"a": 1, "p": 2, "+": 1, "-": -1}
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")


def read_dates(
    values: pa.Array,
    name: str,
    order: str | None = None,
    where: Callable[[int], str] = lambda record: f"Record {record + 1:,}",
) -> np.ndarray:
    """A column of text as ``datetime64[s]``, with NaT for blanks, and in UTC where it has zones.

    ``order`` is dmy or mdy, and is needed only where no date in the column shows which it is.
    ``where`` names a record's row, for messages.
    """
    if order not in (None, *ORDERS):
        raise SigtermsError(f"--date-order is dmy or mdy, not {order!r}.")
    found, places = distinct(values)
    text = pc.utf8_trim_whitespace(found)
    present = ~(is_missing(text) | matches(text, "nat"))
    dates = np.full(len(text), NAT)
    dates[present] = _parse(text.filter(to_arrow(present)), name, order)
    unread = np.flatnonzero((present & np.isnat(dates))[places])
    if len(unread):
        raise SigtermsError(
            f"{where(int(unread[0]))}: the value of {name!r} is not a date"
            f"{f' in the order {order}' if order else ''}. Write it as 2024-01-31 14:30."
        )
    return dates[places]


def order_shown(values: pa.Array) -> str | None:
    """dmy or mdy, if some date in the column can be read in no other order."""
    for order, pattern in (("dmy", _OVER_12), ("mdy", rf"\d\d?{_GAP}{_OVER_12}")):
        if matches(values, rf"\s*{_WEEKDAY}{pattern}{_GAP}\d.*").any():
            return order
    return None


def _parse(text: pa.Array, name: str, order: str | None) -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        return to_numpy(text.cast(pa.timestamp("s")).cast(pa.int64())).view("datetime64[s]")
    text = pc.replace_substring_regex(pc.utf8_lower(text), r"[\s\pZ]+", " ")
    text = pc.replace_substring_regex(text, r"^(\d{8})(\d{4})", r"\1t\2")  # As in HL7.
    parts = _parts(text)
    _settle_day_and_month(parts, name, order)
    dates = _assemble(parts)
    serial = matches(text, r"\d{5}([.,]\d+)?")  # A spreadsheet's count of days.
    days = pc.replace_substring(text.filter(to_arrow(serial)), ",", ".").cast(pa.float64())
    dates[serial] = _EXCEL_EPOCH + np.rint(to_numpy(days) * 86400).astype("timedelta64[s]")
    return dates


def _parts(text: pa.Array) -> dict[str, np.ndarray]:
    """Each part of each date as a number, 0 where it has none."""
    parts = {part: np.zeros(len(text), np.int64) for part in _PARTS.split()}
    left = np.arange(len(text))
    for spelling in _SPELLINGS:
        found = pc.extract_regex(text.take(to_arrow(left)), f"^{_WEEKDAY}{spelling}{_TIME}$")
        read = to_numpy(found.is_valid())
        found = found.drop_null()
        for field in found.type:
            words, places = distinct(found.field(field.name))
            numbers = np.array([_number(field.name, w) for w in words.to_pylist()], np.int64)
            parts["month" if field.name == "name" else field.name][left[read]] = numbers[places]
        left = left[~read]
    return parts


def _number(part: str, word: str) -> int:
    if part == "name":
        return next((n for n, month in enumerate(_MONTHS.split(), 1) if month.startswith(word)), 0)
    if part == "year" and len(word) == 2:
        return int(word) + (1900 if int(word) >= 69 else 2000)
    return _WORDS.get(word) or int(word or 0)


def _settle_day_and_month(parts: dict[str, np.ndarray], name: str, order: str | None) -> None:
    first, other = parts["first"], parts["other"]
    if order is None:
        day_first, month_first = (first > 12).any(), (other > 12).any()
        if day_first and month_first:
            raise SigtermsError(
                f"The column {name!r} has some dates with the day first and some with the month "
                "first. Write them all as 2024-01-31."
            )
        if not day_first and not month_first and (first != other).any():
            raise SigtermsError(
                f"The dates in the column {name!r} are ambiguous: the day or the month could come "
                "first. Say which with --date-order dmy or --date-order mdy."
            )
        order = "dmy" if day_first else "mdy"
    parts["day"] += first if order == "dmy" else other
    parts["month"] += other if order == "dmy" else first


def _assemble(parts: dict[str, np.ndarray]) -> np.ndarray:
    month, hour, half = parts["month"], parts["hour"], parts["half"]
    months = ((parts["year"] - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (parts["day"] - 1).astype("timedelta64[D]")
    valid = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    valid &= (hour <= np.where(half, 12, 24)) & (parts["minute"] < 60) & (parts["second"] <= 60)
    hour = np.where(half, hour % 12 + 12 * (half - 1), hour)
    zone = parts["sign"] * (parts["zone"] * 60 + parts["zone_minute"])
    seconds = (hour * 60 + parts["minute"] - zone) * 60 + parts["second"]
    return np.where(valid, days + seconds.astype("timedelta64[s]"), NAT)
