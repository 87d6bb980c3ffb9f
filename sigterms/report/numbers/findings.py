"""Everything that a report is made from. A page needs these plain results, and no training."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sigterms.corpus.facts import CorpusInfo
from sigterms.models.saved import SavedModel
from sigterms.report.numbers.curves import Columns

Row = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    """``result`` is what ``evaluate --json`` prints, and ``summary`` what ``index --json`` does.

    ``truth``, ``risks`` and ``scores`` have an entry for each test note, so they are only ever
    drawn or written through ``curves``. The fields after ``risks`` fill the appendix.
    """

    info: CorpusInfo
    summary: Row
    result: Row
    model: SavedModel
    truth: np.ndarray
    risks: np.ndarray
    terms: list[Row] = field(default_factory=list)
    cloud: Columns = field(default_factory=dict)
    sweep: list[Row] = field(default_factory=list)
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    resampling: Row | None = None
