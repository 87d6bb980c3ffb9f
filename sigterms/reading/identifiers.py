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
_NAMED_LIKE_ONE = re.compile(
    r"(^|_)(id|identifier|mrn|nbr|key|uuid|guid|csn|empi|pid|uid)(_|$)"
    r"|(patient|pat|pt|subject|person|member|user|author|customer|client|case|record|account|nhs"
    r"|hospital|chart|encounter|visit)_?(id|no|nr|num|number|code)$"
    r"|^(subject|person|pt|patient_?name)$"
)


def named_like_identifier(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name.replace("#", " no")).strip("_")
    return bool(_NAMED_LIKE_ONE.search(words.lower()))


def named_like_patient(name: str) -> bool:
    return named_like_identifier(name) and bool(
        re.search("pat|mrn|subject|person|nhs", name.lower())
    )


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
    if pc.any(pc.ends_with(values, ".0")).as_py():
        values = pc.replace_substring_regex(values, r"^(\d+)\.0$", r"\1")
    return values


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
    keys = as_numbers(tidy_ids(values))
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
