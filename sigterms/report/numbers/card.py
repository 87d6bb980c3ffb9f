"""A model as a reader sees it: each term, each covariate, and whether to score by hand."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sigterms.models.logistic import sigmoid
from sigterms.models.saved import SavedModel

Row = dict[str, Any]


@dataclass(frozen=True)
class Card:
    """Every number is on the scale of the sum: whole points, or else calibrated log-odds.

    ``model`` is as in ``model.json``. ``covariates`` has a row for each of a column's levels or
    bands. ``unlisted`` counts the terms of a model of all words that are not shown.
    """

    model: Row
    terms: list[Row]
    covariates: dict[str, list[Row]]
    unlisted: int

    @classmethod
    def of(cls, model: SavedModel, saved: Row) -> Self:
        """``saved`` is the model's entry in ``evaluate``'s result, with the terms to be shown."""
        content = model.formula() | {"model": model.name, "id": model.id}
        slope = 1 if model.name == "points" else model.calibration.slope
        listed = {row["term"]: row for row in saved["card"]}
        entries = [entry for entry in content["terms"] if "covariate" not in entry]
        terms = []
        for entry in entries:
            if row := listed.get(_name(entry)):
                weight = slope * entry["weight"] * entry["scale"]
                terms.append(entry | row | {"weight": weight})
        terms.sort(key=lambda row: -row["weight"])
        covariates = {}
        for table, effects in model.linear.covariates():
            rows = zip(saved["covariates"][table.name], effects.tolist(), strict=True)
            covariates[table.name] = [row | {"weight": slope * effect} for row, effect in rows]
        return cls(content, terms, covariates, len(entries) - len(terms))

    @property
    def is_points(self) -> bool:
        return bool(self.model["model"] == "points")

    @property
    def start(self) -> float:
        """The log-odds before anything is added."""
        calibration = self.model["calibration"]
        return float(calibration["slope"] * self.model["intercept"] + calibration["intercept"])

    @property
    def length_weight(self) -> float:
        return float(self.model["calibration"]["slope"] * self.model["length_weight"])

    @property
    def heaviest(self) -> float:
        weights = [row["weight"] for row in self.terms]
        weights += [row["weight"] for rows in self.covariates.values() for row in rows]
        return max(map(abs, weights), default=0) or 1

    @property
    def obstacle(self) -> str | None:
        """Why a reader cannot work out the model's risk by hand, if that is so."""
        tokenizer = self.model["tokenizer"]
        if self.unlisted:
            return "it has too many terms to list"
        if self.model["weighting"]["norm"] != "none":
            return "each term’s value depends on all the other terms"
        if tokenizer["negation"]:
            return "it reads negation, so that a word that is denied is another term"
        if tokenizer["keep_sections"] or tokenizer["drop_sections"]:
            return "it reads only some sections, which it finds by their headings"
        return None

    @property
    def has_families(self) -> bool:
        return any(text.endswith("*") for row in self.terms for text in _spellings(row))

    @property
    def has_phrases(self) -> bool:
        return any(" " in text for row in self.terms for text in _spellings(row))

    def risks_by_total(self) -> list[Row]:
        """For a points card: each total that can occur, its risk, and whether it is flagged."""
        options = [{0, round(row["weight"])} for row in self.terms]
        options += [{round(row["weight"]) for row in rows} for rows in self.covariates.values()]
        totals = {0}
        for points in options:
            totals = {total + added for total in totals for added in points}
        slope = self.model["calibration"]["slope"]
        risks = sigmoid(self.start + slope * np.array(sorted(totals)))
        return [
            {"total": total, "risk": risk, "flag": risk >= self.model["threshold"]}
            for total, risk in zip(sorted(totals), risks.tolist(), strict=True)
        ]


def _name(entry: Row) -> str:
    return f"{entry['prefix']}*" if "prefix" in entry else entry.get("concept") or entry["term"]


def _spellings(row: Row) -> list[str]:
    return row["members"] if "concept" in row else [row["term"]]
