"""From what a caller names as notes to what the readers open. Every source passes through here."""

import os
import re
from pathlib import Path
from typing import Any

from sigterms.errors import SigtermsError

Source = Any
"""A path, an index's URL, a pandas frame, or any Arrow stream: polars, DuckDB, a database's."""
Query = str | dict[str, Any] | None
"""Which of an index's documents to read, as the server's JSON."""

_URL = re.compile(r"(https?):/+", re.IGNORECASE)  # A Path keeps one slash of the two.


def resolve(
    source: Source, *, engine_url: str | None, query: Query = None, id: str | None = None
) -> Source:
    """What ``reading.tables.open_table`` takes for this source.

    ``engine_url`` is the engine's server, if it has one, whose credentials no other may get.
    An index's notes come in the order of the field ``id``, or else of their usual ids.
    """
    is_name = isinstance(source, str | os.PathLike)
    if is_name and _URL.match(address := os.fspath(source)):
        from sigterms.engines.server.source import IndexTable

        return IndexTable(_URL.sub(r"\1://", address, count=1), query, id, engine_url)
    if query is not None:
        raise SigtermsError("--query filters an index, so each source must be an index's URL.")
    return Path(source) if is_name else source


def resolve_all(sources: Source | list[Source], **options: Any) -> list[Source]:
    if not isinstance(sources, list | tuple):
        return [resolve(sources, **options)]
    if not sources:
        raise SigtermsError("The list of sources is empty. Name a file, or give a frame.")
    return [resolve(source, **options) for source in sources]
