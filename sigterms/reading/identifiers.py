"""Columns that identify a note, a stay or a patient."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.reading.arrays import distinct, matches, to_arrow, to_numpy
from sigterms.reading.labels import MISSING

_MISSING = "|".join(map(re.escape, sorted(MISSING | {"unknown", "unk", "missing", "none", "-"})))
_PERSON = (
    "patient|pat|pt|subject|subj|usubj|person|member|user|author|customer|client|participant"
    "|respondent|resident|beneficiary|bene|nhs"
)
_NAMED_LIKE_ONE = re.compile(
    r"(^|_)(id|identifier|mrn|urn|nbr|key|uuid|guid|csn|empi|pid|uid|sid|ssn)(_|$)"
    rf"|({_PERSON}|case|record|account|hospital|chart|encounter|visit|mr)"
    r"_?(s?id|no|nr|num|number|code)$"
    rf"|^({_PERSON}|full|last|sur)?_?name$|^({_PERSON})$"
)
_NAMED_LIKE_PERSON = re.compile(rf"(^|_)(mrn|({_PERSON})(_?(s?id|no|nr|num|number|code|key))?)$")
_NAMED_LIKE_A_FACT = re.compile(
    r"(^|_)(age|date|dt|dob|time|year|month|week|day|hour|minute|los|score|count|total|amount|cost"
    r"|charge|price|weight|height|level|rate|value|percent|pct|dose|length|duration"
    r"|type|category|class|status|source|disposition|ward|bed|room|site|department|dept"
    r"|unit(?!_(no|number))|^n|^num|number_of|word|kg|cm|mg|bmi|[sd]?bp|systolic|diastolic|pulse"
    r"|glucose|cholesterol|lipid|platelet|creatinine|sodium"
    r"|specialty|zip|zipcode|postcode|postal|icd|drg|hrg|cpt|snomed|loinc|ndc|dx|diag|diagnosis"
    r"|procedure|drug|version|unnamed|line|seq)s?(\d|_|$)"
)
_DATES_AND_MEASURES = "|".join(
    (
        r"(\d{1,2}|\d{4})[-/. ](\d{1,2}|[a-z]{3,9})[-/. ](\d{2}|\d{4})([ t].*)?",  # 31/01/2024
        r"\d{1,2}[a-z]{3}\d{2,4}.*|[a-z]{3,9}[- ](\d{1,2},? )?(19|20)\d\d.*",  # 31JAN24, Jan 2024
        r"(19|20)\d\d([-/ ]?[qw]|[-/])\d{1,2}",  # 2024-01, 2024Q1
        r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d(\d{4}|\d{6})?)?",  # 20240131
        r".*:.*|[-+<>$€£].*|[\d,]*[.,]\d+(e.*)?",  # 09:30, -4, 36.6
        r"[1-9]\d{0,2}[-/](0|[1-9]\d{0,2})|[\d.]{1,5} ?[a-z%/]+",  # 120/80, 72 kg
    )
)
_CODES = r"[a-z]{0,4}[-_ ]?\d[\w\-/. ]*|[\w\-]*\d[\w\-]*|\S+@\S+"
_FULL_NAMES = r"[\pL'-]+(, ?| )[\pL'-]+( \pL\.?)?"
LONGEST = 80
"""Bytes. A column whose cells are longer than this on average is text."""
FEWEST_VALUES = 20
"""A column with fewer different values is a category, unless it is named like an identifier."""
FEWEST_CODES = 8
"""The same for codes such as S-001, whose digits leave room for many more."""
MOST = 0.9
_YEARS, _SPREADSHEET_DAYS = range(1900, 2101), range(36526, 51136)  # The days of 2000 to 2039.


def named_like_identifier(name: str) -> bool:
    return bool(_NAMED_LIKE_ONE.search(_words(name)))


def named_like_person(name: str) -> bool:
    return bool(_NAMED_LIKE_PERSON.search(_words(name)))


def may_name_patients(name: str, cells: pa.Array) -> bool:
    """Whether a column holds identifiers that repeat, and not dates, measurements or categories."""
    found, places = distinct(pc.utf8_lower(id_keys(cells)))
    _, firsts, counts = np.unique(places, return_index=True, return_counts=True)
    known = ~is_missing(found)
    values, counts = tidy_ids(cells.take(to_arrow(firsts[known]))), counts[known]
    if len(values) < 2 or counts.max() < 2:
        return False
    if named_like_person(name):
        return True
    if _NAMED_LIKE_A_FACT.search(_words(name)):
        return False
    if named_like_identifier(name):
        return True
    fewest = FEWEST_CODES if matches(values, r"\D+\d{3}.*").all() else FEWEST_VALUES
    if len(values) < fewest or matches(values, _DATES_AND_MEASURES).mean() >= MOST:
        return False
    if (whole_numbers := matches(values, r"\d{1,18}")).mean() >= MOST:
        numbers = to_numpy(values.filter(to_arrow(whole_numbers)).cast(pa.int64()))
        order = np.argsort(numbers)
        return _numbers_identify(numbers[order], counts[whole_numbers][order])
    return _codes_identify(values)


def _words(name: str) -> str:
    """``PatientSID`` as ``patient_sid``."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name.replace("#", " no"))
    return parted.strip("_").lower()


def _numbers_identify(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Ids either count up evenly, or lie far apart and yet repeat. The numbers are sorted."""
    first, last = int(numbers[0]), int(numbers[-1])
    is_date = any(first in span and last in span for span in (_YEARS, _SPREADSHEET_DAYS))
    gaps = np.diff(numbers)
    step = int(np.gcd.reduce(gaps))
    if len(numbers) >= 0.75 * ((last - first) / (step if step % 5 else 1) + 1):
        starts_a_count = first <= 3 or first % 100 <= 1 or first >= 1000
        thirds = [third.mean() for third in np.array_split(counts, 3)]
        is_even = max(thirds) < 1.5 * min(thirds)  # A measurement thins out towards its ends.
        is_a_scale = last <= 100 and counts.mean() > FEWEST_VALUES
        return starts_a_count and not is_date and not is_a_scale and (is_even or first >= 1000)
    if last < 1000 or np.average(numbers % 5 == 0, weights=counts) > 0.5:  # Small, or rounded.
        return False
    if first >= 100_000 and np.median(counts) > 1:
        return True
    # Two measurements are equal half as often as they are one step apart.
    neighbours = (counts[:-1] * counts[1:])[gaps == step].sum()
    equal = (counts * (counts - 1) // 2).sum()
    return bool(equal > 2 * neighbours + 2)


def _codes_identify(values: pa.Array) -> bool:
    """Ids are names, long codes, or short ones of a series like P01: not I50.9 or Ward 7."""
    lengths = to_numpy(pc.utf8_length(values))
    if matches(values, "[a-z]{6,}").all():
        return bool(lengths.min() == lengths.max())
    if _NAMED_LIKE_A_FACT.match(_words(values[0].as_py())):
        return False
    if matches(values, _FULL_NAMES).mean() >= MOST:
        return True
    if matches(values, _CODES).mean() < MOST:
        return False
    series = distinct(pc.replace_substring_regex(values, r"\d+", "0"))[1]
    is_long = (lengths >= 6) & ~matches(values, r"[a-z]\d\d\.\w+")
    return bool(np.bincount(series).max() >= MOST * len(values) or is_long.mean() >= MOST)


def check_not_rounded(ids: pa.Array, name: str, where: Callable[[int], str]) -> None:
    if (rounded := matches(ids, r"\s*\d([.,]\d+)?e\+\d+\s*")).any():
        raise SigtermsError(
            f"{where(int(rounded.argmax()))}: {name!r} is written like 1.23E+11, as a spreadsheet "
            "rounds a long number, so that different ids may now be the same. "
            "Export the column again as text."
        )


def tidy_ids(values: pa.Array) -> pa.Array:
    """Ids without the spaces around them, or the ``.0`` that a float adds to a whole number."""
    values = pc.utf8_trim_whitespace(values)
    if pc.any(pc.match_substring(values, ".0")).as_py():
        values = pc.replace_substring_regex(values, r"^(\d+)\.0+$", r"\1")
    return values


def id_keys(values: pa.Array) -> pa.Array:
    """What the spellings of an id have in common: no padding, by spaces, quotes or zeros."""
    values = tidy_ids(values)
    if (
        pc.all(pc.ascii_is_decimal(values)).as_py()
        and not pc.any(pc.starts_with(values, "0")).as_py()
    ):
        return values
    values = pc.utf8_trim(values, "='\" \0\u200b\ufeff")
    return pc.replace_substring_regex(values, r"^(\D*)0+(\d)", r"\1\2")


def is_missing(values: pa.Array) -> np.ndarray:
    """Which trimmed values are blank, or a word for that."""
    return matches(values, _MISSING)


def as_numbers(ids: pa.Array) -> pa.Array:
    """Ids as integers if that loses nothing, else as they are."""
    if not pc.all(pc.ascii_is_decimal(ids)).as_py():
        return ids
    lengths = to_numpy(pc.binary_length(ids))
    padded = to_numpy(pc.starts_with(ids, "0")) & (lengths > 1)
    return ids if padded.any() or lengths.max() > 18 else ids.cast(pa.int64())


def number_groups(values: pa.Array) -> np.ndarray:
    """A number for each patient, in order of appearance. A blank is a patient of its own."""
    keys = as_numbers(id_keys(values))
    if keys.type == pa.int64():
        return distinct(keys)[1].copy()
    found, codes = distinct(pc.utf8_lower(keys))
    if (blank := is_missing(found)).any():
        codes = distinct(to_arrow(np.where(blank[codes], -1 - np.arange(len(codes)), codes)))[1]
    return codes.copy()


def first_repeat(values: pa.Array) -> tuple[int, int] | None:
    """The two places of the first value to come a second time."""
    values = as_numbers(values)
    # Sorting millions of numbers takes a fraction of the time and memory of hashing them.
    if values.type == pa.int64() and np.diff(np.sort(to_numpy(values))).all():
        return None
    found, places = distinct(values)
    if len(found) == len(places):
        return None
    second = int(np.argmax(places != np.arange(len(places))))
    return int(places[second]), second
