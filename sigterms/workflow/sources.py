"""From what a caller names as notes to what the readers open. Every source passes through here."""

import os
from pathlib import Path
from typing import Any

from sigterms.errors import SigtermsError

Source = Any
"""A path, a pandas frame, or any Arrow stream: polars, DuckDB, a database driver's result."""


def resolve(source: Source) -> Source:
    """What ``reading.tables.open_table`` takes for this source."""
    return Path(source) if isinstance(source, str | os.PathLike) else source


def resolve_all(sources: Source | list[Source]) -> list[Source]:
    if not isinstance(sources, list | tuple):
        return [resolve(sources)]
    if not sources:
        raise SigtermsError("The list of sources is empty. Name a file, or give a frame.")
    return list(map(resolve, sources))
