"""From what a caller names as notes to what the readers open. Every source passes through here."""

import os
from pathlib import Path
from typing import Any

Source = Any
"""A path, a pandas frame, or any Arrow stream: polars, DuckDB, a database driver's result."""


def resolve(source: Source) -> Source:
    """What ``reading.tables.open_table`` takes for this source."""
    return Path(source) if isinstance(source, str | os.PathLike) else source


def resolve_all(sources: Source | list[Source]) -> list[Source]:
    return list(map(resolve, sources if isinstance(sources, list | tuple) else [sources]))
