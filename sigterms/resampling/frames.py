"""The study from Python, on a pandas table."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sigterms.reading.arrays import whole
from sigterms.reading.roles import ColumnChoice
from sigterms.reading.source import Piece
from sigterms.reading.spelling import spell, spell_column
from sigterms.reading.tables import Table
from sigterms.resampling.plan import Plan
from sigterms.resampling.table import TableChoice, study_table


def compare_samplers(
    table: pd.DataFrame,
    label: str,
    *,
    positive: Any = None,
    group: str | None = None,
    no_group: bool = False,
    drop: Sequence[str] = (),
    nominal: Sequence[str] = (),
    decimal: str | None = None,
    **plan: Any,
) -> dict[str, Any]:
    """Run every sampler with every learner, as ``sigterms resample FILE --json`` does.

    The arguments are that command's options, and columns of dtype ``category`` are nominal.
    ``plan`` may set ``samplers``, ``learners``, ``folds``, ``weight``, ``max_rows`` and ``seed``.

    Examples
    --------
    >>> table = pd.DataFrame({"dose": np.linspace(0, 1, 60), "rash": np.arange(60) >= 50})
    >>> study = compare_samplers(table, "rash", samplers=["kmeans"], learners=["logistic"])
    >>> pd.DataFrame(study["results"])[["sampler", "learner", "roc_auc"]]
      sampler   learner  roc_auc
    0  kmeans  logistic      1.0
    """
    choice = TableChoice(
        ColumnChoice(label=str(label), group=group, no_group=no_group),
        positive=spell(positive) or None,
        drop=drop,
        nominal=[*nominal, *map(str, table.select_dtypes("category"))],
        decimal=decimal,
    )
    return study_table(Table(Path("table"), _Frame(table)), choice, Plan(**plan))


class _Frame:
    """A DataFrame as a file format, so that one set of rules reads both."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self.header = list(map(str, frame.columns))
        self.notices: list[str] = []

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        columns = [self._frame.iloc[:, at] for at in positions]
        # Arrow takes neither a sparse column nor one of mixed types.
        plain = [
            c if isinstance(c.dtype, np.dtype) and c.dtype != object else c.astype("string")
            for c in columns
        ]
        cells = [spell_column(pa.array(column, from_pandas=True)) for column in plain]
        yield Piece(list(map(whole, cells)), np.arange(len(self._frame)), 1.0)
