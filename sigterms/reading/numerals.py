"""Numbers as people write them in tables: ``1,234.5``, ``1.234,5``, ``(12)``, ``5 %``."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.reading.arrays import distinct, matches, to_arrow, to_numpy
from sigterms.reading.labels import MISSING

MARKS = (".", ",")
LARGEST = 1e100
"""Squares of numbers far above this overflow."""
FEW_NUMBERS = 10
"""With no more different numbers than this, as in 0, 1, 2, 3+, little is lost as categories."""
MANY_NUMBERS = 30
"""With more than this, a word among them is a slip, and not one more category like ward ICU."""

_BLANK = "|".join(map(re.escape, sorted(MISSING))) + r"|none|unknown|missing|[-.]+|#[a-z/0]+[!?]"
_SIGN = r"[$€£¥%]"
_CODE = r"[a-z]{1,3}\d[\w.]*|\d+[a-z]"


def read_numbers(
    cells: pa.Array,
    name: str,
    where: Callable[[int], str] = lambda row: f"Row {row + 1:,}",
    *,
    required: bool = False,
) -> np.ndarray | None:
    """A column of text as numbers, with NaN for a blank, or None if it holds categories.

    Measurements with a stray cell such as ``>89`` are neither, and are refused. Where numbers are
    ``required``, so is any cell that is not one.
    """
    numerals = Numerals.of(cells)
    marks = numerals.marks()

    def refusal(rows: np.ndarray, cause: str) -> SigtermsError:
        row = int(rows.argmax())
        return SigtermsError(f"{where(row)}: {name!r} holds {quoted(cells, row)}, {cause}")

    if numerals.blank.all() and not required:
        return None
    if not marks:
        strays = numerals.misfits() if required else numerals.strays()
        if strays.any():
            raise refusal(strays, "which is not a number. Write a number there, or leave it empty.")
        return None
    if len(marks) > 1 and (commas := matches(numerals.texts, ".*,.*")[numerals.places]).any():
        cause = "where the comma may mark decimals or thousands. Write it as 1.234 or as 1234."
        raise refusal(commas, cause)
    values = numerals.values(marks[0])
    if (huge := abs(values) > LARGEST).any():
        raise refusal(huge, "which is too large. Mend it.")
    return values


def quoted(cells: pa.Array, row: int) -> str:
    """A cell, for a message. A long one might be a note, and is not shown."""
    text = cells[row].as_py().strip()
    return repr(text) if len(text) <= 20 else "a long text"


def _pattern(decimal: str) -> str:
    point, thousands = re.escape(decimal), re.escape(_other(decimal))
    in_threes = rf"[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?({thousands}\d\d)+{thousands}\d{{3}}"
    return rf"[+-]?((\d+|{in_threes}|{in_lakhs})({point}\d*)?|{point}\d+)(e[+-]?\d+)?"


def _other(mark: str) -> str:
    return MARKS[1 - MARKS.index(mark)]


@dataclass(frozen=True)
class Numerals:
    """A column's distinct ``texts``, tidied, and each row's place among them.

    ``blank`` marks the texts that stand for no number. ``fits`` marks, for each decimal mark,
    those that are a number with it.
    """

    texts: pa.Array
    places: np.ndarray
    blank: np.ndarray
    fits: dict[str, np.ndarray]

    @classmethod
    def of(cls, cells: pa.Array) -> Self:
        texts, places = distinct(cells)
        texts = pc.utf8_trim_whitespace(pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")))
        texts = pc.replace_substring_regex(texts, "[−–—]", "-")
        blank = matches(texts, _BLANK)
        if (blank | matches(texts, f".*{_SIGN}.*")).all():  # Among bare numbers, 5% may be 0.05.
            texts = pc.replace_substring_regex(texts, f" ?{_SIGN} ?", "")
        texts = pc.replace_substring_regex(texts, r"^\((.*)\)$|^(.*)-$", r"-\1\2")
        return cls(texts, places, blank, {mark: matches(texts, _pattern(mark)) for mark in MARKS})

    def marks(self) -> list[str]:
        """The decimal marks with which every cell is a number or blank."""
        return [mark for mark in MARKS if (self.fits[mark] | self.blank).all()]

    def misfits(self) -> np.ndarray:
        """The rows that are neither blank nor a number with the column's usual decimal mark."""
        mark = max(MARKS, key=lambda mark: self.fits[mark][self.places].sum())
        return ~(self.fits[mark] | self.blank)[self.places]

    def strays(self) -> np.ndarray:
        """The misfits that spoil a column of measurements. A column of categories has none."""
        is_number = np.logical_or(*self.fits.values())
        mostly_numbers = 2 * is_number[self.places].sum() >= (~self.blank[self.places]).sum()
        if not mostly_numbers or is_number.sum() <= FEW_NUMBERS:
            return np.zeros(len(self.places), bool)
        is_category = matches(self.texts, _CODE)
        if is_number.sum() <= MANY_NUMBERS:
            is_category = is_category | matches(self.texts, r"\D*")
        return self.misfits() & ~is_category[self.places]

    def doubtful_row(self) -> int | None:
        """A row such as ``1,234`` beside ``950``, in a column that both marks fit.

        Where every number has a mark, the two readings differ in scale alone, which is
        standardised away.
        """
        marked = matches(self.texts, r".*[.,].*") & ~self.blank
        bare = ~(marked | self.blank | matches(self.texts, "0"))
        return int(marked[self.places].argmax()) if marked.any() and bare.any() else None

    def values(self, decimal: str) -> np.ndarray:
        """Each row's number, or NaN."""
        plain = pc.replace_substring_regex(self.texts, f"[{_other(decimal)} '’]|^\\+", "")
        plain = pc.replace_substring(plain, decimal, ".").filter(to_arrow(self.fits[decimal]))
        numbers = np.full(len(self.texts), np.nan)
        numbers[self.fits[decimal]] = to_numpy(plain.cast(pa.float64())) + 0.0  # No -0.0.
        return numbers[self.places]
