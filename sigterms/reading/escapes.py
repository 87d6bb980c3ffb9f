r"""Backslash escapes, such as ``\n``, with which databases keep each record on one line."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.reading.arrays import to_numpy

_MEANINGS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", '"': '"', "'": "'"}
_NULL = r"^\\N$"
_ONLY_ESCAPES = rf"""{_NULL}|^(?:[^\\]|\\[\\{"".join(_MEANINGS)}])*$"""
_PATH = r"(?:\b[C-H]:|(?:^|\s)\\\\\w+)\\\S*"
_SPARE = "\ufdd0"  # Unicode keeps this for a program's own use.


def are_escaped(content: np.ndarray, columns: list[pa.StringArray], delimiter: str) -> bool:
    r"""Whether no cell has a real line break, and most rows with backslashes have only escapes.

    Text has backslashes of its own, as in ``C:\notes``, so paths are no evidence. Outside
    tab-separated text escapes are rare, and a tenth of the rows must have a line break so written.
    """
    if any("\n" in (column[0].as_py() or "") for column in columns if len(column)):
        return False  # As with most notes, and this spares a pass over every byte.
    letters = "nrt\\" if delimiter == "\t" else "n"
    following = content[np.flatnonzero(content[:-1] == ord("\\")) + 1]
    if not np.isin(following, list(letters.encode())).any():
        return False
    if any(_has(column, r"\n").any() for column in columns):
        return False
    without_paths = [pc.replace_substring_regex(column, _PATH, "") for column in columns]
    escaped = np.any([_has(c, rf"\\[{re.escape(letters)}]") for c in without_paths], axis=0)
    other = np.any([_has(c, r"\\") & ~_has(c, _ONLY_ESCAPES) for c in without_paths], axis=0)
    fewest = 0 if delimiter == "\t" else len(escaped) / 10
    return bool((escaped & ~other).sum() > max(other.sum(), fewest))


def unescape(column: pa.StringArray) -> pa.StringArray:
    text = pc.replace_substring_regex(column, _NULL, "")
    for letter, meaning in {"\\": _SPARE, **_MEANINGS}.items():
        text = pc.replace_substring(text, "\\" + letter, meaning)
    is_rtf = pc.starts_with(column, r"{\rtf")
    return pc.if_else(is_rtf, column, pc.replace_substring(text, _SPARE, "\\"))


def _has(column: pa.StringArray, pattern: str) -> np.ndarray:
    found = pc.match_substring_regex(column, pattern)
    return to_numpy(pc.and_kleene(found, found.is_valid()))
