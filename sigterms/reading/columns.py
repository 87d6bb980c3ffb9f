"""Finding a column by its name, however that is spelled."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from sigterms.errors import SigtermsError

MOST_LISTED = 60


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """What ``Patient ID``, ``patient_id`` and ``PatientId`` have in common."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


def first_column(names: Sequence[str], candidates: Iterable[str]) -> str | None:
    """The column that bears the first of the candidate names to be there at all."""
    for candidate in candidates:
        if candidate in names:
            return candidate
        for name in names:
            if name_key(name) == name_key(candidate):
                return name
    return None


def find_column(
    names: Sequence[str], wanted: str | Sequence[str], where: object, option: str = ""
) -> str:
    """Like ``first_column``, but refuse a file without it. ``option`` is the flag that names it."""
    candidates = [wanted] if isinstance(wanted, str) else wanted
    found = first_column(names, candidates)
    if found is None:
        remedy = f" Name the right one with {option}." if option else ""
        raise SigtermsError(
            f"{where} has no column {' or '.join(map(repr, candidates))}. {_listing(names)}{remedy}"
        )
    return found


def _listing(names: Sequence[str]) -> str:
    # In a file with no header these are the cells of a record, and a note must not be shown.
    if any('{"' in name for name in names):
        return "It looks like JSON Lines with something above its first record. Remove that."
    if 5 * sum(name.isdecimal() for name in names) >= max(len(names), 1):
        return "Its first row looks like a record, and must name the columns."
    shown = [
        name if len(name) <= 40 and len(name.split()) <= 4 else "(long text)" for name in names
    ]
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    hint = " Its first row must name the columns." if "(long text)" in shown else ""
    return f"Columns found: {', '.join(shown[:MOST_LISTED]) or 'none'}{more}.{hint}"
