"""What the user can choose about a cohort."""

from dataclasses import dataclass, field
from typing import Any

from sigterms.errors import SigtermsError, check_range

OUTCOMES = ("hospital", "icu")
ID_CASES = ("same", "different")


@dataclass(frozen=True)
class CohortSettings:
    """``tables`` and ``columns`` hold what the user named, by the option that names it.

    A table is a path or anything else that ``open_table`` takes. ``as_of`` is in hours.
    """

    days: int = 30
    outcome: str = "hospital"
    as_of: float = 24
    tables: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    planned: tuple[str, ...] = ()
    note_types: tuple[str, ...] = ()
    meanings: tuple[str, ...] = ()
    id_case: str | None = None
    keep_columns: tuple[str, ...] = ()
    unlabelled: bool = False
    since: str | None = None
    data_end: str | None = None
    date_order: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_range("--days", self.days, 1, 36_500)
        if self.outcome not in OUTCOMES:
            raise SigtermsError(f"--outcome is hospital or icu, not {self.outcome!r}.")
        if self.id_case not in (None, *ID_CASES):
            raise SigtermsError(f"--id-case is same or different, not {self.id_case!r}.")
        if not 0 <= self.as_of < 24 * self.days:
            raise SigtermsError(
                f"--as-of is {self.as_of:g} hours, and must be from 0 to under the "
                f"{24 * self.days:,} of --days {self.days}, after which the outcome is known."
            )
