"""Finding a column by its name, however that is spelled."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from sigterms.errors import SigtermsError

MOST_LISTED = 60
_BY_POSITION = "If it has no header, name columns by position, as in --text 2 --label 1."
_ENCODED = re.compile(r"(?=.*[a-z])(?=.+[A-Z])[A-Za-z\d+/]{22,}={0,2}|(0x|\\x)[\da-fA-F]{16,}")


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


def check_text(cells: Iterable[str], name: str, where: object) -> None:
    """Refuse as the text a column whose first cells are mostly data for a program."""
    kinds = [_kind(cell.strip()) for cell in cells if cell.strip()]
    if 2 * kinds.count("") < len(kinds):
        raise SigtermsError(
            f"{where}: the column {name!r} is not text, but {max(kinds, key=kinds.count)}. Put "
            "each note's plain text in a column of its own, and name that with --text."
        )


def _kind(cell: str) -> str:
    if cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            json.loads(cell)
            return "nested JSON"
    unwrapped = re.sub(r"(?<=\S{60})\r?\n", "", cell[:400])
    return "base64 or other encoded bytes" if _ENCODED.fullmatch(unwrapped) else ""


def _listing(names: Sequence[str]) -> str:
    # In a file with no header these are the cells of a record, and a note must not be shown.
    if any('{"' in name for name in names):
        return "It looks like JSON Lines with something above its first record. Remove that."
    if list(names) == [str(number + 1) for number in range(len(names))]:
        return f"It has no header, so its columns are named by position, 1 to {len(names)}."
    if 5 * sum(name.isdecimal() for name in names) >= max(len(names), 1):
        return f"Its first row looks like a record. {_BY_POSITION}"
    shown = [
        name if len(name) <= 40 and len(name.split()) <= 4 else "(long text)" for name in names
    ]
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    hint = f" {_BY_POSITION}" if "(long text)" in shown else ""
    return f"Columns found: {', '.join(shown[:MOST_LISTED]) or 'none'}{more}.{hint}"
