"""Columns of a few categories, such as sex, by which results can be broken down."""

import numpy as np
import pyarrow as pa

from sigterms.reading.labels import label_key, read_levels

MAX_LEVELS = 100
UNKNOWN = "unknown"


def read_subgroups(values: pa.Array) -> tuple[list[str], np.ndarray] | None:
    """The categories and each value's, with blanks as "unknown". None if there are too many."""
    if len(values.unique()) > 20 * MAX_LEVELS:  # Too many to be spellings of a few.
        return None
    levels, codes = read_levels(values)
    if len(levels) > MAX_LEVELS:
        return None
    if (codes >= 0).all():
        return levels, codes
    if UNKNOWN not in map(label_key, levels):
        levels = [*levels, UNKNOWN]
    unknown = list(map(label_key, levels)).index(UNKNOWN)
    return levels, np.where(codes < 0, unknown, codes).astype(np.int32)
