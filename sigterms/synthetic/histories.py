"""What truly happens to the invented patients of an export, before any record is made of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

from sigterms.synthetic.notes import EVENTS, ILLNESSES, RECOVERY, Finding

START, END = datetime(2022, 1, 1), datetime(2025, 1, 1)
SITES = ("North", "South")
BASE_LOG_ODDS = -2.85


@dataclass
class Spell:
    """A time in hospital, from the first admission to the last discharge."""

    admitted: datetime
    discharged: datetime
    planned: bool
    site: str
    events: list[Finding]
    recovery: list[Finding]
    lace: int
    died: bool


@dataclass
class Patient:
    number: int
    sex: str
    born: datetime
    illnesses: list[Finding]
    spells: list[Spell] = field(default_factory=list)
    death: datetime | None = None

    def next_unplanned(self, spell: Spell) -> datetime:
        later = (s for s in self.spells if s.admitted > spell.admitted and not s.planned)
        return next((s.admitted for s in later), datetime.max)

    def is_readmitted(self, spell: Spell) -> bool:
        return self.next_unplanned(spell) <= spell.discharged + timedelta(days=30)


def invent_patients(rng: Random, count: int) -> Iterator[Patient]:
    for number in range(1001, 1001 + count):
        frailty = rng.gauss(0, 1)
        age = min(max(rng.gauss(63 + 6 * frailty, 15), 18), 99)
        born = START - timedelta(days=int(age * 365.25))
        patient = Patient(number, rng.choice("FM"), born, _occurring(rng, ILLNESSES, frailty))
        _live(rng, patient, frailty)
        yield patient


def days(rng: Random, least: float, most: float) -> timedelta:
    """A span between two numbers of days, in whole minutes."""
    return timedelta(minutes=round(rng.uniform(least, most) * 1440))


def _live(rng: Random, patient: Patient, frailty: float) -> None:
    """Give the patient spells, until the export or their life ends."""
    home_site = rng.choice(SITES)
    # Some begin before the export does, so that its first months are as busy as the rest.
    admitted, planned = START + days(rng, -365, (END - START).days), rng.random() < 0.16
    while admitted < END:
        severity = 0.2 * frailty + rng.gauss(0, 0.95)
        length = timedelta(minutes=round(1440 * (0.5 + rng.lognormvariate(1, 0.3) * 2**severity)))
        spell = Spell(
            admitted=admitted,
            discharged=admitted + length,
            planned=planned,
            site=home_site if rng.random() < 0.85 else rng.choice(SITES),
            events=_occurring(rng, EVENTS, frailty),
            recovery=_occurring(rng, RECOVERY, frailty),
            lace=_lace(rng, patient, length.days, planned, severity),
            died=rng.random() < 0.025,
        )
        if admitted >= START:
            patient.spells.append(spell)
        if spell.died or rng.random() < 0.015:
            patient.death = spell.discharged + days(rng, 0, 0 if spell.died else 40)
            return
        findings = patient.illnesses + spell.events + spell.recovery
        log_odds = BASE_LOG_ODDS + 0.66 * sum(effect for _, effect, _ in findings)
        log_odds += 0.48 * severity + 0.3 * (not planned)
        if rng.random() < 1 / (1 + math.exp(-log_odds)):
            gap, planned = days(rng, 0.1, 30), False
        elif rng.random() < 0.05:
            gap, planned = days(rng, 3, 30), True
        else:
            gap = days(rng, 31, 31 + rng.expovariate(1 / 3000) / (1 + len(patient.illnesses) / 2))
            planned = rng.random() < 0.12
        admitted = spell.discharged + gap


def _occurring(rng: Random, findings: Sequence[Finding], frailty: float) -> list[Finding]:
    """The frail have more of the harmful findings, and fewer of the others."""
    return [f for f in findings if rng.random() < f[0] * math.exp(0.4 * frailty * f[1])]


def _lace(rng: Random, patient: Patient, nights: int, planned: bool, severity: float) -> int:
    """Points for the Length of stay, Acuity, Comorbidity and Emergency visits, from 0 to 19."""
    length = 7 if nights >= 14 else 5 if nights >= 7 else min(nights, 4)
    comorbidity = min(5, sum(effect > 0.25 for _, effect, _ in patient.illnesses))
    visits = min(4, max(0, round(rng.gauss(0.8 + severity, 0.7))))
    return length + 3 * (not planned) + comorbidity + visits
