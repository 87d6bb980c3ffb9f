"""The study on a table: its label, its groups, and the columns that are fit to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sigterms.corpus.splitting import link_clusters
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.reading.cells import as_text
from sigterms.reading.columns import name_key
from sigterms.reading.identifiers import may_name_patients, named_like_identifier, number_groups
from sigterms.reading.labels import MAX_CLASSES, find_class, read_labels
from sigterms.reading.numerals import MARKS
from sigterms.reading.roles import ColumnChoice, find_roles
from sigterms.reading.tables import Table, open_table
from sigterms.resampling.features import MAX_LEVELS, Feature, Parser, encode
from sigterms.resampling.plan import Cases, Plan
from sigterms.resampling.study import run_study

FILLED = 0.9
"""An id is still an id with a few blanks: this share of its cells, all different, is enough."""


@dataclass(frozen=True)
class TableChoice:
    """What the user said about a table, beyond the label and group in ``columns``."""

    columns: ColumnChoice
    positive: str | None = None
    drop: Sequence[str] = ()
    nominal: Sequence[str] = ()
    decimal: str | None = None


def compare_samplers(
    table: Any,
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

    ``table`` is a frame, a path or an Arrow stream. The arguments are that command's options.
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
        positive=as_text(positive) or None,
        drop=drop,
        nominal=nominal,
        decimal=decimal,
    )
    return study_table(table, choice, Plan(**plan))


def study_table(
    source: Any, choice: TableChoice, plan: Plan, progress: Progress = silent
) -> dict[str, Any]:
    """A frame's columns of dtype ``category`` are nominal."""
    if isinstance(source, pd.DataFrame):
        categories = map(str, source.select_dtypes("category"))
        choice = replace(choice, nominal=[*choice.nominal, *categories])
    expect = [*choice.columns.expected(), *choice.drop, *choice.nominal]
    table = open_table(source, encoding=choice.columns.encoding, expect=expect)
    cases, facts = read_cases(table, choice)
    return facts | run_study(cases, plan, progress)


def read_cases(table: Table, choice: TableChoice) -> tuple[Cases, dict[str, Any]]:
    """The cases, and what was made of each column."""
    if choice.decimal not in (None, *MARKS):
        raise SigtermsError("--decimal must be a point or a comma.")
    roles = find_roles(table, choice.columns, ("label", "group"))
    dropped = {table.find(name, "--drop"): "as asked" for name in choice.drop}
    nominal = frozenset(table.find(name, "--nominal") for name in choice.nominal)
    if roles["label"] in dropped:
        raise SigtermsError(f"{roles['label']!r} is the label. Take it out of --drop.")
    if "group" in roles:
        dropped[roles["group"]] = "the group"

    cells = table.read(table.names)
    notices = table.notices
    labels = cells.pop(roles["label"])
    kept, truth, positive = _truth(table, roles["label"], labels, choice)
    if unlabelled := len(labels) - len(kept):
        notices.append(f"Rows dropped for having no label: {unlabelled:,}.")
    cells = {name: cells[name].take(kept) for name in sorted(cells, key=name_key)}
    parser = Parser(nominal, choice.decimal, lambda row: table.where(kept[row]), notices.append)
    features = parser.parse({name: cells[name] for name in cells if name not in dropped})

    originals = np.unique(_contents(features, len(kept)), return_index=True)[1]
    for feature in features:
        if reason := _why_useless(feature, originals):
            dropped[feature.name] = reason
    features = [feature for feature in features if feature.name not in dropped]
    if not features:
        gone = "".join(f" Dropped {name}: {reason}." for name, reason in list(dropped.items())[:9])
        raise SigtermsError(f"{table.name} has no column left to learn from.{gone} Add columns.")
    if "group" not in roles and not choice.columns.no_group:
        for name in cells:
            if name not in nominal:
                _check_is_no_group(name, cells[name].take(originals))

    groups = number_groups(cells[roles["group"]]) if "group" in roles else None
    empty = np.all([np.isnan(feature.values) for feature in features], axis=0)
    clusters = link_clusters(groups, _contents(features, len(kept)), empty)
    facts = {
        "source": Path(table.name).name,
        "label": roles["label"],
        "group": roles.get("group"),
        "numeric": [feature.name for feature in features if not feature.nominal],
        "nominal": [feature.name for feature in features if feature.nominal],
        "dropped": dropped,
        "missing": {f.name: gaps for f in features if (gaps := len(kept) - len(f.present()))},
        "notices": notices,
    }
    encode_all = partial(starmap, partial(encode, features))
    return Cases(truth, clusters, encode_all, positive), facts


def _truth(
    table: Table, name: str, cells: pa.Array, choice: TableChoice
) -> tuple[np.ndarray, np.ndarray, str]:
    """The rows that have a label, which of those are positive, and the positive class."""
    if not len(cells):
        raise SigtermsError(f"{table.name} has a header but no rows. Export it again.")
    labels = read_labels(cells)
    if not 2 <= len(labels.classes) <= MAX_CLASSES:
        raise SigtermsError(
            f"A label needs 2 to {MAX_CLASSES:,} classes, and the column {name!r} has "
            f"{len(labels.classes):,}. Name the right column with --label."
        )
    if labels.codes.min() < 0 and not choice.columns.drop_unlabelled:
        raise SigtermsError(
            f"{table.where(int(labels.codes.argmin()))} has no label: {name!r} is empty, NA or ?. "
            "Fill it in, or leave such rows out with --drop-unlabelled."
        )
    place = find_class(labels.classes, choice.positive or labels.positive)
    kept = np.flatnonzero(labels.codes >= 0)
    return kept, labels.codes[kept] == place, labels.classes[place]


def _contents(features: list[Feature], rows: int) -> np.ndarray:
    """Equal for rows that are equal."""
    if not features:
        return np.arange(rows)
    frame = pd.DataFrame({feature.name: feature.values for feature in features})
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _why_useless(feature: Feature, originals: np.ndarray) -> str | None:
    """``originals`` are the rows that repeat no earlier one."""
    present = feature.present()
    different = len(np.unique(present))
    if not different:
        return "no values"
    if different == 1 and not (feature.nominal and len(present) < len(feature.values)):
        return "only one value"
    rows = len(feature.values)
    if named_like_identifier(feature.name) and different > MAX_LEVELS:
        # A row that was exported twice must not hide that a column is an id.
        present, rows = feature.present(originals), len(originals)
    if different == len(present) >= FILLED * rows and not (present % 1).any():
        return "differs in every row"
    return None


def _check_is_no_group(name: str, cells: pa.Array) -> None:
    if may_name_patients(name, cells):
        raise SigtermsError(
            f"The column {name!r} looks like an identifier, and its values repeat. If it names "
            f"the patient, give --group {name!r}, which keeps each in one fold. If not, give "
            "--no-group."
        )
