"""Options as either a command line or a Python caller gives them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

Names = str | Iterable[str] | None
"""A list of names, or one string that holds them as ``a,b``."""
File = str | Path


def listed(option: Any) -> tuple[str, ...]:
    """The items of a list, of ``a,b``, or of a list of those: as text, trimmed, each once."""
    if option is None:
        return ()
    parts = [option] if isinstance(option, str) or not isinstance(option, Iterable) else option
    items = (item.strip() for part in parts for item in str(part).split(","))
    return tuple(dict.fromkeys(filter(None, items)))


def each_given(option: Any) -> tuple[str, ...]:
    """One value or a list of them, as text. Commas stay, for what may be part of a name."""
    several = isinstance(option, Iterable) and not isinstance(option, str)
    return tuple(filter(None, map(as_label, option if several else [option])))


def chosen(option: Names, known: Iterable[str]) -> tuple[str, ...]:
    """The names in an option that also takes ``all``, in any letter case."""
    names = listed([name.lower() for name in listed(option)])
    return tuple(known) if "all" in names else names


def as_label(option: Any) -> str | None:
    """A class as a file would spell it, so that ``positive=1`` finds the class ``1``."""
    if option is None or isinstance(option, str):
        return option
    from sigterms.reading.cells import as_text

    return as_text(option)
