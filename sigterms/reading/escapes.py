r"""Backslash escapes, such as ``\n``, with which databases keep each record on one line."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.reading.arrays import to_numpy

_MEANINGS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", '"': '"', "'": "'"}
_NULL = r"^\\N$"
_ALL_VALID = rf"""{_NULL}|^(?:[^\\\n]|\\[\\{"".join(_MEANINGS)}])*$"""
_PATH = r"(?:\b[C-H]:|(?:^|\s)\\\\\w+)\\\S*"
_SPARE = "\ufdd0"  # Unicode keeps this for a program's own use.


def are_escaped(content: np.ndarray, columns: list[pa.StringArray], delimiter: str) -> bool:
    r"""Whether no cell has a real line break, and every backslash begins an escape.

    Text has backslashes of its own, as in ``C:\notes``, so paths are no evidence. Outside
    tab-separated text escapes are rare, and a tenth of the rows must have a line break so written.
    """
    letters = "nrt\\" if delimiter == "\t" else "n"
    following = content[np.flatnonzero(content[:-1] == ord("\\")) + 1]
    if not len(columns[0]) or not np.isin(following, list(letters.encode())).any():
        return False
    evidence = rf"\\[{re.escape(letters)}]"
    shown = np.zeros(len(columns[0]), bool)
    for column in columns:
        if not _has(column.drop_null(), _ALL_VALID).all():
            return False
        found = pc.match_substring_regex(pc.replace_substring_regex(column, _PATH, ""), evidence)
        shown |= to_numpy(pc.and_kleene(found, found.is_valid()))
    return bool(shown.any() if delimiter == "\t" else shown.mean() >= 0.1)


def unescape(column: pa.StringArray) -> pa.StringArray:
    column = pc.replace_substring_regex(column, _NULL, "")
    for letter, meaning in {"\\": _SPARE, **_MEANINGS}.items():
        column = pc.replace_substring(column, "\\" + letter, meaning)
    return pc.replace_substring(column, _SPARE, "\\")


def _has(column: pa.StringArray, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(column, pattern))
