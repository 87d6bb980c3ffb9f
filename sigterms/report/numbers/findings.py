"""The plain results that a page is made from, and its tables of subgroups and of options."""

import shlex
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sigterms.corpus.base import CorpusInfo
from sigterms.models.saved import SavedModel
from sigterms.report.numbers.curves import FEWEST_NOTES, Columns

Row = dict[str, Any]

PERIOD = "quarter"
"""The subgroup column that holds the time."""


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


def subgroup_tables(subgroups: dict[str, list[Row]], roc_auc: float | None) -> list[Row]:
    """Each column's ``levels``, less those too ``small`` to name. The time comes last.

    Where one level's events are withheld, all are: the total would give them away. A level is
    ``weaker`` if the whole interval of its ROC area lies below the overall ``roc_auc``.
    """
    tables = []
    for column in sorted(subgroups, key=PERIOD.__eq__):
        levels = [level for level in subgroups[column] if level["notes"]]
        named = [level for level in levels if level["notes"] >= FEWEST_NOTES]
        if withheld := any(level.get("too_few_events") for level in levels):
            named = [level | {"events": None} for level in named]
        measured = [level for level in named if level.get("intervals", {}).get("roc_auc")]
        weaker = [one for one in measured if one["intervals"]["roc_auc"][1] < (roc_auc or 0)]
        tables.append(
            {"column": column, "levels": named, "measured": measured, "weaker": weaker}
            | {"small": len(levels) - len(named), "withheld": withheld}
        )
    return tables


def index_options(info: CorpusInfo) -> list[str]:
    """The options of ``index`` that would make the corpus again."""
    columns, split, tokenizer = info.source["columns"], info.source["split"], info.tokenizer
    return _options(
        {role: name for role, name in columns.items() if role != "date"}
        | {
            "no_group": "group" not in columns,
            "positive": info.source.get("label_rule", {}).get("listed"),
            "keep_columns": info.source.get("keep_columns", list(info.subgroups)),
            "split_by_date": columns.get("date"),
            "test_from": split.get("test_from"),
            "test_size": split.get("test_size"),
            "seed": info.seed,
            "allow_group_overlap": bool(split.get("groups_on_both_sides")),
        }
        | {name: value for name, value in tokenizer.items() if name != "rules"}
    )


def evaluate_options(result: Row) -> list[str]:
    """A banned term is left out, since it can be a person's name."""
    settings = result["settings"] | {"positive": result["positive"], "ban": None}
    settings["concepts"] = "FILE" if settings["concepts"] else None
    return _options(settings | result["saved"]["cutoff"])


def _options(values: Row) -> list[str]:
    options = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            options.append(flag)
        elif value is not False and value not in (None, []):
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            options.append(f"{flag} {shlex.quote(text)}")
    return options
