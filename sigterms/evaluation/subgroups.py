"""The saved model's figures within each subgroup of the test notes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.errors import SigtermsError
from sigterms.evaluation.bootstrap import FEWEST_EVENTS, Bootstrap, summarise
from sigterms.models.saved import SavedModel
from sigterms.reading.columns import first_column


def stored_columns(corpus: Corpus, names: Sequence[str]) -> list[str]:
    stored, columns = list(corpus.info.subgroups), []
    for name in names:
        if not (column := first_column(stored, [name])):
            raise SigtermsError(
                f"The index has no column {name!r} for subgroups (it has: "
                f"{', '.join(stored) or 'none'}). Index again with --keep-columns {name}."
            )
        columns.append(column)
    return columns


def by_subgroup(
    corpus: Corpus,
    column: str,
    model: SavedModel,
    truth: np.ndarray,
    scores: np.ndarray,
    weight: float,
) -> list[dict[str, Any]]:
    """A row for each level. One with too few notes of either class gets no figures."""
    notes, rows = corpus.notes, []
    codes, clusters = notes.subgroups[column][notes.is_test], notes.clusters[notes.is_test]
    for code, level in enumerate(corpus.info.subgroups[column]):
        within = codes == code
        size, events = int(within.sum()), int(truth[within].sum())
        too_few = min(events, size - events) < FEWEST_EVENTS
        row = {"level": level, "notes": size, "events": events, "too_few_events": too_few}
        if not too_few:
            bootstrap, own = (
                Bootstrap(truth[within], clusters[within], corpus.info.seed),
                scores[within],
            )
            row |= {"prevalence": events / size} | summarise(
                bootstrap.areas(own)
                | bootstrap.at_cutoff(model.calibration.risks(own) >= model.threshold, weight)
                | bootstrap.calibration(model.calibration.log_odds(own))
            )
        rows.append(row)
    return rows
