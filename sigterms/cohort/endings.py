"""How each stay ended, by columns of flags or of dispositions."""

import re

import numpy as np
import pyarrow as pa

from sigterms.cohort import meanings
from sigterms.cohort.export import Export
from sigterms.cohort.fields import DAY, Fields
from sigterms.cohort.meanings import BLANK, UNCLEAR, Categories, any_mean
from sigterms.reading.dates import NAT


def read_endings(
    export: Export,
    fields: Fields,
    names: list[str],
    of_death: list[str],
    patients: np.ndarray,
    admitted: np.ndarray,
) -> tuple[np.ndarray, list[Categories]]:
    """Who died, by the flags and dispositions in ``of_death``, and all the dispositions.

    An unclear word is no death if another column says who died, or if its patients come back.
    """
    flags, dispositions = [], []
    for name in names:
        if not _is_flag(fields.values[name], name):
            dispositions.append(export.meanings.read(fields, name, meanings.DISPOSITION))
        elif name in of_death:
            flag = export.meanings.read(fields, name, meanings.DEATH_FLAG + meanings.DISPOSITION)
            flag.refuse(flag.mean(UNCLEAR), "whether the patient died", "died or other")
            flags.append(flag)
    telling = [column for column in dispositions if column.name in of_death]
    is_settled = flags or any("died" in c.meanings and UNCLEAR not in c.meanings for c in telling)
    for column in telling:
        if not is_settled:
            returns = _returns(patients, admitted)
            came_back = np.bincount(column.places, returns) > 0.05 * np.bincount(column.places)
            column.refuse(
                column.codes() | (column.mean(UNCLEAR) & ~came_back[column.places]),
                "which mean a death or a transfer to another hospital",
                "died, transfer or other",
            )
        export.tell_reading(column, column.mean("died"), "died")
    for column in flags + telling:
        _check_deaths_are_final(column, patients, admitted)
    return any_mean(flags + telling, "died", len(fields)), dispositions


def _check_deaths_are_final(column: Categories, patients: np.ndarray, admitted: np.ndarray) -> None:
    """A column that tells who has died since would leave out all stays of the sickest patients."""
    died = column.mean("died")
    returned = died & _returns(patients, admitted)
    died_again = died & _returns(patients, np.where(died, admitted, NAT))
    if died_again.sum() >= max(3, 0.9 * returned.sum()):
        column.fields.refuse(
            died_again,
            column.name,
            "marks a death, and again in a later stay, so it seems to tell who has died since. "
            "Name the column of how each stay ended with --died, or give --died none.",
        )


def _is_flag(values: pa.Array, name: str) -> bool:
    """A flag says yes or no. Among the codes of a disposition, 1 is usually home."""
    words = {meanings.wording(value) for value in values.unique().to_pylist()} - {BLANK}
    others = {w for w in words if meanings.meaning_in(meanings.DEATH_FLAG, w) == UNCLEAR}
    if words == {"1"} and not re.search("die|dea|dece|expir|alive|surviv", name.lower()):
        return False
    return bool(words - others) and not any(map(meanings.is_code, others))


def _returns(patients: np.ndarray, admitted: np.ndarray) -> np.ndarray:
    """The stays whose patient is admitted again, over a day later."""
    latest = np.full(len(patients), NAT)
    np.fmax.at(latest, patients, admitted)
    return admitted < latest[patients] - DAY
