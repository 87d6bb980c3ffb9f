"""What the user can choose about a cohort, and the names that are tried where they do not."""

from dataclasses import dataclass, field
from pathlib import Path

OUTCOMES = ("hospital", "icu")

TABLE_NAMES = {
    "stays": ("admissions", "stays", "encounters", "visits"),
    "notes": ("noteevents", "discharge", "notes", "discharge_notes", "discharge_summaries"),
    "patients": ("patients",),
    "icu": ("icustays",),
}


@dataclass(frozen=True)
class CohortSettings:
    """``tables`` and ``columns`` hold what the user named, by the option that names it."""

    days: int = 30
    outcome: str = "hospital"
    tables: dict[str, Path] = field(default_factory=dict)
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    planned: tuple[str, ...] = ()
    note_types: tuple[str, ...] = ()
    data_end: str | None = None
    date_order: str | None = None
    encoding: str | None = None
