"""Reading the tables that users give to the figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError


def columns_of(table: Any, *names: str, **defaults: Any) -> list[np.ndarray]:
    """Columns of a data frame, a dict of columns or a list of rows. ``defaults`` are optional."""
    if not isinstance(table, Mapping) and not hasattr(table, "columns"):
        rows = list(table)
        keys = rows[0] if rows else names
        table = {key: np.array([row.get(key) for row in rows], object) for key in keys}
    if missing := [name for name in names if name not in table]:
        raise SigtermsError(
            f"The table has no column {missing[0]!r}. This figure needs {', '.join(names)}."
        )
    size = len(table[names[0]])
    return [
        np.asarray(table[name]) if name in table else np.full(size, defaults[name])
        for name in (*names, *defaults)
    ]
