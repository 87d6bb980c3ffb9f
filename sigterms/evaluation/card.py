"""A fitted model as a reader sees it: its terms' and covariates' effects, or its tick boxes."""

from typing import Any

import numpy as np

from sigterms.evaluation.candidates import Candidates
from sigterms.features.covariates import FEWEST_PATIENTS
from sigterms.models.linear import Spec
from sigterms.models.saved import SavedModel
from sigterms.terms.concepts import missing_members
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.patterns import Concept, shown_with
from sigterms.writing import records


def term_card(candidates: Candidates, spec: Spec, folds: int) -> list[dict[str, Any]]:
    """A row for each term, with its shares of the training notes and of ``folds`` that chose it."""
    model, training = candidates.finished(spec), candidates.training
    linear, places = model.linear, candidates.listed_places(spec)
    columns = linear.columns[places]
    within, overall = training.note_counts(columns)
    terms = [model.terms[place] for place in places]
    card = {
        "term": np.array(terms, object),
        "weight": model.calibration.slope * (linear.term_weights * linear.terms.scales)[places],
        "class_share": within / training.class_size,
        "rest_share": (overall - within) / training.rest.class_size,
        "stability": candidates.trials.stability(spec, folds, columns),
    }
    return [row | shown_with(term) for row, term in zip(records(card), terms, strict=True)]


def concept_rows(candidates: Candidates, model: SavedModel) -> list[dict[str, Any]]:
    """Each concept, the members that no training note has, and whether the model uses it."""
    return [
        {
            "concept": name,
            "members": members,
            "missing": missing_members(candidates.training, members),
            "chosen": any(isinstance(term, Concept) and term == name for term in model.terms),
        }
        for name, members in candidates.settings.concepts.items()
    ]


def covariate_card(model: SavedModel, training: TrainingSet) -> dict[str, list[dict[str, Any]]]:
    """For each covariate, a row for each band or level. A share of very few notes is withheld."""
    cards = {}
    for table, effects in model.linear.covariates():
        shares = table.shares(training.covariates[table.name][training.rows])
        notes = np.rint(shares * len(training.rows))
        card = {
            "level": np.array(table.row_names(), object),
            "weight": model.calibration.slope * effects,
            "share": np.where((notes > 0) & (notes < FEWEST_PATIENTS), np.nan, shares),
        }
        cards[table.name] = records(card)
    return cards


def points_card(model: SavedModel) -> dict[str, Any]:
    """The ``items``, and a ``table`` of every total from the lowest possible to the highest."""
    linear = model.linear
    of_terms = linear.term_weights
    items = [
        {"item": str(term), "term": str(term), "points": int(points)} | shown_with(term)
        for term, points in zip(model.terms, of_terms, strict=True)
    ]
    lowest, highest = of_terms[of_terms < 0].sum(), of_terms[of_terms > 0].sum()
    for table, effects in linear.covariates():
        items += [
            {"item": f"{table.name} is {box}", "covariate": table.name, "points": int(points)}
            for box, points in table.tick_boxes(effects).items()
            if points
        ]
        lowest, highest = lowest + effects.min(), highest + effects.max()
    totals = np.arange(int(lowest), int(highest) + 1)
    risks = model.calibration.risks(totals).tolist()
    return {
        "items": sorted(items, key=lambda item: -item["points"]),
        "table": [
            {"total": total, "risk": risk, "flag": risk >= model.threshold}
            for total, risk in zip(totals.tolist(), risks, strict=True)
        ],
    }
