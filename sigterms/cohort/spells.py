"""Stays joined into spells, and what came before and after each spell.

A spell is one time in hospital, however many transfers it had. Its last stay stands for it.
"""

from dataclasses import dataclass

import numpy as np

from sigterms.cohort.export import Export
from sigterms.cohort.fields import DAY, HOUR, SECOND, day_of, end_of_day, latest_meant
from sigterms.cohort.meanings import UNCLEAR, any_mean
from sigterms.cohort.stays import Stays, earliest, refuse_unclear_types
from sigterms.reading.dates import NAT

YEAR = 365 * DAY
LONG_STAY = 14 * DAY
LONG_GAP = 60 * DAY
_TIME_BITS = 40
"""Enough for any second from the year 0 to 9999."""
_YEAR_ZERO = np.datetime64("0000-01-01", "s")


@dataclass(frozen=True)
class Spells:
    """For each stay, the facts of its spell. ``continued`` marks all stays but the last of each.

    ``next_admission`` is that of any kind, ``next_unplanned`` the next unplanned one, and
    ``next_outcome`` the next that would count as a readmission. Each is NaT if there is none.
    """

    stays: Stays
    continued: np.ndarray
    after_death: np.ndarray
    newborn: np.ndarray
    died: np.ndarray
    began: np.ndarray
    next_admission: np.ndarray
    next_unplanned: np.ndarray
    next_outcome: np.ndarray
    prior_admissions: np.ndarray

    def readmitted(self, days: int) -> np.ndarray:
        return self.next_outcome <= self.stays.after_discharge(24 * days)

    def length_of_stay(self) -> np.ndarray:
        return np.round(np.maximum((self.stays.discharged - self.began) / DAY, 0), 3)

    def is_by(self, hours: float, times: np.ndarray, stays: np.ndarray | slice) -> np.ndarray:
        """Which times are by so many hours after the discharge of their stays.

        Where either has only a date, whole days count: 24 hours last until the next day ends.
        """
        by_hour, by_day = self.stays.after_discharge(hours), self.stays.days_after_discharge(hours)
        return times <= np.where(times == day_of(times), by_day[stays], by_hour[stays])

    def unfit(self, as_of: float) -> dict[str, np.ndarray]:
        """Each reason to leave a stay out, in the order in which they are counted."""
        stays = self.stays
        return {
            "continued in a later stay": self.continued,
            "newborn": self.newborn,
            "died in hospital": self.died,
            "admitted after death": self.after_death,
            "no discharge date": np.isnat(stays.discharged),
            "discharged before admission": stays.discharged < day_of(stays.admitted),
            "dead by the time of prediction": self.is_by(as_of, stays.death, slice(None)),
            "readmitted by the time of prediction": self.next_unplanned
            <= stays.after_discharge(as_of),
        }


def find_spells(export: Export, stays: Stays) -> Spells:
    after_death = stays.admitted > latest_meant(stays.death)
    patients = stays.patients.numbers
    ended = np.fmax(stays.discharged, stays.admitted)
    sent_on = any_mean(stays.dispositions, "transfer", len(stays))
    order = np.lexsort([~sent_on, ended, stays.admitted, patients])
    begins = ~_continues(export, stays, order, ended) | after_death[order]

    spell = np.empty(len(stays), int)
    spell[order] = np.cumsum(begins) - 1
    first = order[begins][spell]
    # A spell's last stay is the one that ends last, or has yet to end.
    by_end = order[np.lexsort([stays.discharged[order], spell[order]])]
    is_last = np.zeros(len(stays), bool)
    is_last[by_end[np.diff(spell[by_end], append=-1) != 0]] = True

    def in_spell(marked: np.ndarray) -> np.ndarray:
        return np.isin(spell, spell[marked])

    admissions = (first == np.arange(len(stays))) & ~after_death
    unplanned = admissions & ~stays.planned
    counted = unplanned if stays.in_icu is None else unplanned & in_spell(stays.in_icu)
    began = stays.admitted[first]
    timeline = np.sort(_keys(patients, stays.admitted)[admissions])
    year_before, start = (
        np.searchsorted(timeline, _keys(patients, t)) for t in (began - YEAR, began)
    )
    _check_returns(export, stays, order, admissions)
    return Spells(
        stays=stays,
        continued=~is_last,
        after_death=after_death,
        newborn=in_spell(stays.newborn),
        died=in_spell(stays.died),
        began=began,
        next_admission=_next(stays, admissions, began),
        next_unplanned=_next(stays, unplanned, began),
        next_outcome=_next(stays, counted, began),
        prior_admissions=np.where(began - YEAR >= data_start(stays), start - year_before, np.nan),
    )


def data_start(stays: Stays) -> np.ndarray:
    """For each stay, the time from which every admission of its patient is in the export."""
    if not stays.has_real_dates:  # Each patient's dates are shifted apart from the others'.
        return earliest(stays.patients.numbers, stays.admitted)
    # A few stays, long before all the others, do not show that the time between is covered.
    ends = np.sort(np.fmax(stays.discharged, stays.admitted))
    gaps = np.flatnonzero(np.diff(ends[: len(ends) // 100 + 1]) > LONG_GAP)
    first_in, first_out = stays.admitted.min(), ends[gaps[-1] + 1 if len(gaps) else 0]
    # An export that was cut by the date of discharge holds a few long stays from before its start.
    return np.full(len(stays), first_out if first_out - first_in > LONG_STAY else first_in)


def last_admission(stays: Stays) -> np.datetime64:
    """When the data ends. An admission in the future is a booking or a slip, and does not count."""
    past = stays.admitted[stays.admitted <= np.datetime64("now", "s") + DAY]
    return past.max() if len(past) else stays.admitted.max()


def _keys(patients: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Numbers that sort by patient, and then by time."""
    return (patients.astype(np.int64) << _TIME_BITS) + (times - _YEAR_ZERO).astype(np.int64)


def _next(stays: Stays, among: np.ndarray, began: np.ndarray) -> np.ndarray:
    """When the first such spell of the same patient begins after each stay's own, or NaT."""
    patients = stays.patients.numbers
    chosen = np.flatnonzero(among)
    chosen = chosen[np.lexsort([stays.admitted[chosen], patients[chosen]])]
    keys = _keys(patients, stays.admitted)[chosen]
    following = np.searchsorted(keys, _keys(patients, began), side="right")
    same_patient = np.append(patients[chosen], -1)[following] == patients
    return np.where(same_patient, np.append(stays.admitted[chosen], NAT)[following], NAT)


def _continues(export: Export, stays: Stays, order: np.ndarray, ended: np.ndarray) -> np.ndarray:
    """Which stays, in order, go on from an earlier one: within an hour, or as a transfer."""
    count, patients = len(stays), stays.patients.numbers
    # Stays may overlap, so each is compared with the earlier one that ended last.
    ends = _keys(patients, ended)[order]
    latest = np.maximum.accumulate(
        np.where(ends == np.maximum.accumulate(ends), np.arange(count), 0)
    )
    before = np.roll(order[latest], 1)
    follows = np.diff(patients[order], prepend=-1) == 0
    admitted, left = stays.admitted[order], ended[before]
    at_once_until = np.where(stays.has_time[before], left + HOUR, end_of_day(left))
    at_once = follows & (admitted <= at_once_until)
    by_next_day = follows & (admitted <= end_of_day(left) + DAY)

    transfer = any_mean(stays.dispositions, "transfer", count)[before]
    transfer |= any_mean(stays.types, "transfer", count)[order]
    # A patient who went home may come back through another hospital, so the source counts last.
    settled = any_mean(stays.dispositions, "other", count)[before]
    transfer |= any_mean(stays.sources, "transfer", count)[order] & ~settled
    if not export.is_mimic:
        in_doubt = np.isin(np.arange(count), before[by_next_day & ~at_once & ~transfer & ~settled])
        for column in stays.dispositions:
            column.refuse(
                in_doubt & column.mean(UNCLEAR, "elsewhere"),
                "whether the stay that began by the next day is a transfer between hospitals",
                "transfer or other",
            )
    return at_once | (by_next_day & transfer)


def _check_returns(export: Export, stays: Stays, order: np.ndarray, admissions: np.ndarray) -> None:
    """Refuse an unclear type of admission where it decides whether a return is a readmission."""
    ends = _keys(stays.patients.numbers, np.fmax(stays.discharged, stays.admitted))[order]
    last_end = np.append(np.iinfo(np.int64).min // 2, np.maximum.accumulate(ends)[:-1])
    gaps = np.empty(len(stays), np.int64)
    gaps[order] = _keys(stays.patients.numbers, stays.admitted)[order] - last_end
    deciding = admissions & (gaps * SECOND <= export.settings.days * DAY)
    for column in stays.urgency:
        refuse_unclear_types(column, deciding & column.mean(UNCLEAR))
