"""What a page may show of the figures by subgroup and by period."""

from typing import Any

from sigterms.report.numbers.curves import FEWEST_NOTES

Row = dict[str, Any]

PERIOD = "quarter"
"""The subgroup column that holds the time."""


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
