"""Labels: text that names a class, however it was typed."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from sigterms.errors import SigtermsError

if TYPE_CHECKING:
    import pyarrow as pa

MAX_CLASSES = 1000
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
MISSING = frozenset({"", "na", "n/a", "nan", "null", "<na>", "?", "\\n", *SPREADSHEET_ERRORS})
_WHOLE = r"([.,]0+)?(e[+-]?0+)?"
NO, YES = rf"0{_WHOLE}|no|false", rf"1{_WHOLE}|yes|true"
_BINARY = {"0": re.compile(NO), "1": re.compile(YES)}
_INITIALS = {"n": "0", "f": "0", "y": "1", "t": "1"}
_INVISIBLE = str.maketrans("", "", "\0\u200b\ufeff")


@dataclass(frozen=True)
class Labels:
    """``codes`` index the sorted ``classes``, with -1 for no label. See ``read_labels``."""

    classes: list[str]
    codes: np.ndarray
    positive: str | None


def label_key(label: str) -> str:
    """What the spellings of one label have in common."""
    return _tidy(label, "NFKC").casefold()


def level_key(level: str) -> str:
    """What the spellings of a category have in common. Empty for a blank, ``NA`` or ``unknown``."""
    key = label_key(level)
    return "" if key in MISSING or key in (".", "unknown") else key


def as_binary(label: str) -> str | None:
    """``"1"`` or ``"0"``, if the label is a way to say yes or no."""
    key = label_key(label)
    return next((digit for digit, pattern in _BINARY.items() if pattern.fullmatch(key)), None)


def yes_of(classes: Sequence[str]) -> str | None:
    """Of two classes that say yes and no, in full or by their initials, the one that says yes."""
    digits = list(map(_digit, classes))
    return classes[digits.index("1")] if digits in (["0", "1"], ["1", "0"]) else None


def _digit(label: str) -> str | None:
    return as_binary(label) or _INITIALS.get(label_key(label))


def read_levels(
    values: pa.Array, is_missing: Callable[[str], bool] = MISSING.__contains__
) -> tuple[list[str], np.ndarray]:
    """Sorted categories, each in its commonest spelling, and each value's, with -1 for missing."""
    from sigterms.reading.arrays import distinct

    found, places = distinct(values)
    spellings = [_tidy(value, "NFC") for value in found.to_pylist()]
    keys = list(map(label_key, spellings))
    counts: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(places).tolist(), strict=True):
        counts[spelling] += count
    names: dict[str, str] = {}
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        if not is_missing(key := label_key(spelling)):
            names.setdefault(key, spelling)
    return _recode([names.get(key) for key in keys], places)


def read_labels(values: pa.Array) -> Labels:
    """Classes from a column of text.

    A column of nothing but ways to say yes and no has the classes 0 and 1, and 1 is positive.
    Initials alone keep their names, and Y or T is positive.
    Otherwise the rarer of two is. With a tie or more classes, the user must choose.
    """
    classes, codes = read_levels(values)
    digits = list(map(_digit, classes))
    if all(digits) and any(map(as_binary, classes)):
        classes, codes = _recode([*digits, None], codes)
        return Labels(classes, codes, "1" if "1" in classes else None)
    if yes := yes_of(classes):
        return Labels(classes, codes, yes)
    counts = np.bincount(codes[codes >= 0])
    decided = len(classes) == 2 and counts[0] != counts[1]
    return Labels(classes, codes, classes[counts.argmin()] if decided else None)


def find_class(classes: Sequence[str], name: str | None) -> int:
    """The place among the classes of the one that a user named, or has yet to name."""
    binary = set(classes) <= set(_BINARY)
    key = name and ((as_binary(name) if binary else None) or label_key(name))
    for place, known in enumerate(classes):
        if label_key(known) == key:
            return place
    cause = f"There is no class {name!r}" if name else "Say which class to find"
    shown = ", ".join(classes[:30]) + (", ..." if len(classes) > 30 else "")
    raise SigtermsError(f"{cause}. Give --positive one of: {shown}.")


def _tidy(label: str, form: Literal["NFC", "NFKC"]) -> str:
    return " ".join(unicodedata.normalize(form, label.translate(_INVISIBLE)).split())


def _recode(names: Sequence[str | None], places: np.ndarray) -> tuple[list[str], np.ndarray]:
    levels = sorted({name for name in names if name is not None})
    codes: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    return levels, np.array([codes.get(name, -1) for name in names], np.int32)[places]
