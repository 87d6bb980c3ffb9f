"""A user's own index as a table of notes. It is only read.

Documents arrive in no fixed order, and their texts can be neither held nor spilled to be sorted.
So one scroll lists the documents, and they are then fetched in the order of their ids.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.engines.server.access import ENGINE, SOURCE, is_same_server, tidy
from sigterms.engines.server.fields import Fields, cells_of
from sigterms.engines.server.searching import KEY, Json, SourceConnection, UserIndex, key_of
from sigterms.errors import SigtermsError
from sigterms.parallel import cores, ordered_map
from sigterms.reading.arrays import strings
from sigterms.reading.cells import values_as_text
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.roles import USUAL_NAMES
from sigterms.reading.source import Piece
from sigterms.reading.tables import Table

FIRST_PAGE = 100
"""Documents that are fetched to learn how many make ``REPLY_BYTES``."""
PAGE = 2000
REPLY_BYTES = 2 << 20
MOST_THREADS = 4
LISTING_SHARE = 0.2
"""About how much of the time the scroll takes."""


class IndexTable(Table):
    """``address`` is a server's URL and then an index, an alias or a pattern.

    ``id`` is the field that orders the notes, if it is there. ``engine_url`` is the engine's
    server, if it has one: the engine's credentials go to no other.
    """

    def __init__(
        self, address: str, query: str | Json | None, id: str | None, engine_url: str | None
    ) -> None:
        if re.search(r"\?\w+=[^@]*$", address):
            raise SigtermsError("An index's URL takes no ?parameters. Filter it with --query.")
        name = tidy(address)
        server, _, index = name.rpartition("/")
        if server.endswith(":/") or index.startswith("_") or not index.strip("."):
            raise SigtermsError(
                f"{name} names no index. End the address with an index, an alias or a pattern, as "
                "in https://host:9200/notes."
            )
        may_share = engine_url is None or is_same_server(server, engine_url)
        connection = SourceConnection(
            address.strip().rstrip("/").rpartition("/")[0],
            prefixes=(SOURCE, ENGINE) if may_share else (SOURCE,),
        )
        self._format = _IndexFormat(UserIndex(connection, index), _clause(query), id)
        super().__init__(name, self._format)

    def where(self, record: int) -> str:
        index, id = (self._format.keys[part][record].as_py() for part in ("_index", "_id"))
        return f"{self.name.rpartition('/')[0]}/{index}, document {id!r}"


class _IndexFormat:
    """The documents that a query finds, with a column for each field."""

    def __init__(self, index: UserIndex, query: Json, id: str | None) -> None:
        fields = Fields(index, query)
        self._index, self._query, self.header = index, fields.query, fields.names
        self._dates = fields.dates
        self.notices: list[str] = []
        # As a column's name, _id is the same as id, and it must not outrank the notes' own ids.
        if id == "_id" or not first_column(self.header, USUAL_NAMES["id"]):
            self.header = ["_id", *(name for name in self.header if name_key(name) != "id")]
        self._id = first_column(self.header, [id or "id", *USUAL_NAMES["id"]]) or "_id"

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        names, pages = [self.header[at] for at in positions], []
        id_field = [self._id] if self._id != "_id" else False
        for hits, done in self._index.scroll(self._query, PAGE, id_field):
            pages.append(self._sort_keys(hits))
            yield Piece([], np.arange(0), LISTING_SHARE * done)  # No rows yet, but some progress.
        listed = pa.concat_tables(pages)
        order = pc.sort_indices(listed, [(name, "ascending") for name in listed.column_names])
        self.keys, total = listed.select(KEY).take(order), len(order)
        del pages, listed
        ids_clash = self._id == "_id" and len(pc.unique(self.keys["_id"])) < total
        if ids_clash:
            self.notices.append("some documents share an _id, so each note's id is INDEX/_id")

        def fetch(rows: range) -> Piece:
            documents = self._fetch(self.keys[rows.start : rows.stop], names)
            for document in documents if ids_clash else ():
                document["_id"] = "{_index}/{_id}".format_map(document)
            done = LISTING_SHARE + (1 - LISTING_SHARE) * rows.stop / total
            return Piece([_column(documents, name) for name in names], np.array(rows) + 1, done)

        yield (first := fetch(range(min(FIRST_PAGE, total))))
        note_bytes = sum(column.nbytes for column in first.columns) / len(first.rows)
        size = min(int(REPLY_BYTES / note_bytes) + 1, PAGE)
        rest = (range(start, min(start + size, total)) for start in range(FIRST_PAGE, total, size))
        yield from ordered_map(fetch, rest, min(cores(), MOST_THREADS))

    def _sort_keys(self, hits: list[Json]) -> pa.Table:
        """Shorter ids first, so that 9 comes before 10."""
        ids = _column(list(map(cells_of, hits)), self._id)
        keys = {part: strings(hit.get(part, "") for hit in hits) for part in KEY}
        return pa.table({"length": pc.utf8_length(ids), "id": ids} | keys)

    def _fetch(self, keys: pa.Table, names: list[str]) -> list[Json]:
        """By a search, since a user with rights to an alias alone may not get by id."""
        wanted = list(zip(*(keys[part].to_pylist() for part in KEY), strict=True))
        ids: dict[str, list[str]] = {}
        for index, id, _ in wanted:
            ids.setdefault(index, []).append(id)
        each = [
            {"bool": {"filter": [{"term": {"_index": index}}, {"ids": {"values": values}}]}}
            for index, values in ids.items()
        ]
        exists = [{"exists": {"field": name, "_name": name}} for name in names if name != "_id"]
        query = {"bool": {"filter": {"bool": {"should": each}}, "should": exists}}
        size = len(wanted) + PAGE  # Under other routings, other documents may have these ids.
        # To pick fields out, the server must parse each document.
        fields = True if set(self.header) <= {"_id", *names} else names
        dates = [name for name in names if name in self._dates]
        hits = {key_of(hit): hit for hit in self._index.search(query, size, fields, dates)}
        if missing := [key for key in wanted if key not in hits]:
            raise self._index.incomplete(f"the document {missing[0][1]!r} went missing")
        return [self._checked_cells(hits[key]) for key in wanted]

    def _checked_cells(self, hit: Json) -> Json:
        """A value that the server has, but does not show, must not pass for a blank."""
        cells = cells_of(hit)
        if unseen := [name for name in hit.get("matched_queries", ()) if name not in cells]:
            raise SigtermsError(
                f"{self._index.name}: {hit['_index']} does not keep the field {unseen[0]!r} in "
                "_source, so it cannot be read. Name the fields that hold the text, the id and the "
                "patient with --text, --id and --group."
            )
        return cells | {"_index": hit["_index"]}


def _clause(query: str | Json | None) -> Json:
    """The query in ``--query``, which may be given bare or as the body of a search."""
    if query is None:
        return {"match_all": {}}
    with suppress(ValueError):
        query = json.loads(query) if isinstance(query, str) else query
    if isinstance(query, dict) and list(query) == ["query"]:
        query = query["query"]
    if not isinstance(query, dict) or len(query) != 1:
        raise SigtermsError(
            '--query takes one query in JSON, such as {"term": {"ward": "a"}}, with no size or '
            "sort beside it. In a shell, put it in single quotes."
        )
    return query


def _column(documents: list[Json], name: str) -> pa.StringArray:
    return values_as_text(document.get(name) for document in documents)
