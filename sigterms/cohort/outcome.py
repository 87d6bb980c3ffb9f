"""The readmission label, and the stays that cannot have one."""

from dataclasses import dataclass

import numpy as np

from sigterms.cohort.fields import DAY, day_of
from sigterms.cohort.stays import Stays
from sigterms.reading.dates import NAT

TRANSFER = np.timedelta64(3600, "s")
# MIMIC moves each patient's dates to some year from 2100 on.
SHIFTED_FROM = np.datetime64("2090-01-01", "s")


@dataclass(frozen=True)
class Outcomes:
    """``next_admission`` is that of any kind, transfers aside. ``unfit`` holds a mask for each
    reason to leave a stay out, in the order in which they are counted."""

    readmitted: np.ndarray
    next_admission: np.ndarray
    unfit: dict[str, np.ndarray]


def has_real_dates(stays: Stays) -> bool:
    return bool(np.mean(stays.admitted < SHIFTED_FROM) > 0.5)


def last_date(stays: Stays) -> np.datetime64:
    """When the data ends. A date in the future is a placeholder or a slip, and does not count."""
    times = np.concatenate([stays.admitted, stays.discharged])
    past = times[times <= np.datetime64("now", "s") + DAY]
    return past.max() if len(past) else stays.admitted.max()


def find_outcomes(stays: Stays, days: int, data_end: np.datetime64 | None) -> Outcomes:
    death = np.full(stays.patients.max() + 1, NAT)
    np.fmin.at(death, stays.patients, stays.death)
    after_death = stays.admitted > death[stays.patients]
    counts = ~after_death & ~stays.planned
    if stays.in_icu is not None:
        counts &= stays.in_icu
    horizon = stays.discharged + days * DAY
    unfit = {
        "newborn": stays.newborn,
        "died in hospital": stays.died,
        "admitted after death": after_death,
        "no discharge date": np.isnat(stays.discharged),
        "discharged before admission": stays.discharged < day_of(stays.admitted),
    }
    if data_end is not None:
        # Even those already readmitted: keeping them alone would inflate the rate.
        unfit[f"under {days} days of follow-up"] = horizon > data_end
    return Outcomes(_next(stays, counts) <= horizon, _next(stays, ~after_death), unfit)


def _next(stays: Stays, among: np.ndarray) -> np.ndarray:
    """When the patient's first such admission begins, over an hour after each discharge, or NaT."""
    # Never a stay's own admission, though a discharge given as a date alone may precede it.
    after = np.fmax(stays.discharged + TRANSFER, stays.admitted)
    times, ranks = np.unique(np.concatenate([stays.admitted, after]), return_inverse=True)
    admissions, discharges = ranks.reshape(2, -1) + stays.patients.astype(np.int64) * len(times)
    ordered = np.append(np.sort(admissions[among]), np.iinfo(np.int64).max)
    patient, rank = np.divmod(
        ordered[np.searchsorted(ordered, discharges, side="right")], len(times)
    )
    return np.where(patient == stays.patients, times[rank], NAT)
