"""Numbers as people write them in tables: ``1,234.5``, ``1.234,5``, ``(12)``, ``5 %``."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.reading.arrays import distinct, matches, to_numpy
from sigterms.reading.labels import MISSING

MARKS = (".", ",")
LARGEST = 1e100
"""Squares of numbers far above this overflow."""

_BLANK = (
    "|".join(map(re.escape, sorted(MISSING))) + r"|none|unknown|missing|<na>|[-.]+|#[a-z/0]+[!?]"
)
_SIGN = r"[$€£¥%]"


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
        plain = pc.replace_substring(plain, decimal, ".").filter(self.fits[decimal])
        numbers = np.full(len(self.texts), np.nan)
        numbers[self.fits[decimal]] = to_numpy(plain.cast(pa.float64())) + 0.0  # No -0.0.
        return numbers[self.places]
