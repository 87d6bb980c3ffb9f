"""A user's own index as a table of notes. It is only read.

Documents arrive in no fixed order, and their texts can be neither held nor spilled to be sorted.
So one scroll lists the documents, and they are then fetched in the order of their ids.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.engines.server.access import ENGINE, SOURCE, is_same_server, tidy
from sigterms.engines.server.connection import Connection, Refused
from sigterms.engines.server.layout import FIELDS
from sigterms.errors import SigtermsError
from sigterms.parallel import cores, ordered_map
from sigterms.reading.arrays import strings
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.roles import USUAL_NAMES
from sigterms.reading.source import Piece
from sigterms.reading.spelling import spell_values
from sigterms.reading.tables import Table

Json = dict[str, Any]

SAMPLE = 100
"""Documents that are read whole to find unmapped fields, and first to learn the notes' size."""
PAGE = 2000
REPLY_BYTES = 2 << 20
MOST_THREADS = 4
KEEP_SCROLL = "5m"
LISTING_SHARE = 0.2
"""About how much of the time the scroll takes."""
KEY = ("_index", "_id", "_routing")
"""What tells one document from another."""


class SourceConnection(Connection):
    if_down = "Check the address, and whether it needs https://."
    rights = "Grant read on the index."


class IndexTable(Table):
    """``address`` is a server's URL and then an index, an alias or a pattern.

    ``id`` is the field that orders the notes, if it is there. ``engine_url`` is the engine's
    server, if it has one: the engine's credentials go to no other.
    """

    def __init__(
        self, address: str, query: str | Json | None, id: str | None, engine_url: str | None
    ) -> None:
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
        self._documents = _Documents(connection, index, _clause(query), id)
        super().__init__(name, self._documents)

    def where(self, record: int) -> str:
        return f"{self.name}, document {self._documents.keys['_id'][record].as_py()!r}"


class _Documents:
    """The documents that a query finds, with a column for each field."""

    def __init__(self, connection: Connection, index: str, query: Json, id: str | None) -> None:
        self._connection, self._index = connection, quote(unquote(index), safe="*,")
        self._name, self._query = f"{connection.url}/{index}", query
        self.notices: list[str] = []
        fields = self._mapped_fields() | self._sampled_fields()
        self.header = sorted(fields)
        # As a column's name, _id is the same as id, and it must not outrank the notes' own ids.
        if id == "_id" or not first_column(self.header, USUAL_NAMES["id"]):
            self.header = ["_id", *(name for name in self.header if name_key(name) != "id")]
        self._id = first_column(self.header, [id or "id", *USUAL_NAMES["id"]]) or "_id"

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        names = [self.header[at] for at in positions]
        yield from self._list([strings([])] * len(names))
        total = len(self.keys)

        def fetch(rows: range) -> Piece:
            documents = self._fetch(self.keys[rows.start : rows.stop], names)
            columns = [_column(documents, name) for name in names]
            done = LISTING_SHARE + (1 - LISTING_SHARE) * rows.stop / total
            return Piece(columns, np.array(rows) + 1, done)

        yield (first := fetch(range(min(SAMPLE, total))))
        note_bytes = sum(column.nbytes for column in first.columns) / len(first.rows)
        size = min(int(REPLY_BYTES / note_bytes) + 1, PAGE)
        pages = (range(start, min(start + size, total)) for start in range(SAMPLE, total, size))
        yield from ordered_map(fetch, pages, min(cores(), MOST_THREADS))

    def _mapped_fields(self) -> set[str]:
        """A pattern may also match indexes that sigterms made. The query then leaves them out."""
        target = f"/{self._index}/_field_caps?fields=*&include_unmapped=true"
        reply = self._request("GET", target)
        if "fields" not in reply:
            raise self._connection.not_a_server()
        fields, indexes = reply["fields"], set(reply["indices"])

        def having(name: str, kind: str) -> set[str]:
            found = fields.get(name, {}).get(kind)
            return set(found.get("indices") or indexes) if found else set()

        ours = indexes.intersection(*(having(name, how["type"]) for name, how in FIELDS.items()))
        if ours == indexes:
            cause = "holds sigterms's own counts, and no notes" if ours else "matches no index"
            raise SigtermsError(f"{self._name} {cause}. Check the index's name.")
        if ours:
            others = {"filter": self._query, "must_not": {"terms": {"_index": sorted(ours)}}}
            self._query = {"bool": others}
        leaves = {
            name
            for name, kinds in fields.items()
            for kind in kinds.keys() - {"object", "nested", "unmapped"}
            if having(name, kind) - ours and not name.startswith("_")
        }
        # Such as text.keyword, which is another way to search text.
        return {name for name in leaves if name.rpartition(".")[0] not in leaves}

    def _sampled_fields(self) -> set[str]:
        hits = self._search({"size": SAMPLE, "query": self._query, "sort": "_doc"})["hits"]["hits"]
        if not hits:
            raise SigtermsError(f"{self._name} has no documents, or none that --query finds.")
        return {name for hit in hits for name in _flatten(self._source_of(hit))}

    def _list(self, no_cells: list[pa.StringArray]) -> Iterator[Piece]:
        """Find ``keys``, in order. Its pieces have no rows: they are for the progress bar."""
        pages, found = [], 0
        for hits, total in self._scroll():
            cells = {part: strings(hit.get(part, "") for hit in hits) for part in KEY}
            ids = _column([_cells(hit) for hit in hits], self._id)
            # Shorter ids first, so that 9 comes before 10.
            pages.append(pa.table({"length": pc.utf8_length(ids), "id": ids} | cells))
            found += len(hits)
            yield Piece(no_cells, np.arange(0), LISTING_SHARE * found / total)
        listed = pa.concat_tables(pages)
        order = pc.sort_indices(listed, [(name, "ascending") for name in listed.column_names])
        self.keys = listed.select(KEY).take(order)

    def _scroll(self) -> Iterator[tuple[list[Json], int]]:
        """Every page of hits, each with the number of hits in all."""
        wanted = self._id != "_id" and [self._id]
        body = {"size": PAGE, "query": self._query, "sort": "_doc", "_source": wanted}
        target = self._search_target + f"&scroll={KEEP_SCROLL}"
        reply = self._request("POST", target, body | {"track_total_hits": True})
        scroll, total = reply.get("_scroll_id"), reply["hits"]["total"]["value"]
        found, hashes = 0, [np.zeros(0, np.int64)]
        try:
            while hits := self._connection.whole(reply)["hits"]["hits"]:
                found += len(hits)
                if found > total:
                    break
                hashes.append(np.array([hash(_key(hit)) for hit in hits], np.int64))
                yield hits, total
                onward = {"scroll": KEEP_SCROLL, "scroll_id": scroll}
                reply = self._request("POST", "/_search/scroll", onward)
                scroll = reply.get("_scroll_id", scroll)
        finally:
            with suppress(SigtermsError):  # It expires by itself too.
                self._connection.request("DELETE", "/_search/scroll", {"scroll_id": [scroll]})
        distinct = len(np.unique(np.concatenate(hashes)))
        if not 0 < distinct == found == total:
            raise self._incomplete(f"it counted {total:,} documents, and listed {distinct:,}")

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
        # Under another routing, a document that is not wanted may have a wanted one's id.
        size = len(wanted) * (2 if any(routing for *_, routing in wanted) else 1)
        # To pick fields out, the server must parse each document.
        fields = True if set(self.header) <= {"_id", *names} else names
        reply = self._search({"size": size, "query": query, "sort": "_doc", "_source": fields})
        hits = {_key(hit): hit for hit in reply["hits"]["hits"]}
        if missing := [key for key in wanted if key not in hits]:
            raise self._incomplete(f"the document {missing[0][1]!r} went missing")
        return [self._checked_cells(hits[key]) for key in wanted]

    def _checked_cells(self, hit: Json) -> Json:
        """A value that the server has, but does not show, must not pass for a blank."""
        cells = _cells(hit)
        if unseen := [name for name in hit.get("matched_queries", ()) if name not in cells]:
            raise SigtermsError(
                f"{self._name}: {hit['_index']} does not keep the field {unseen[0]!r} in _source, "
                "so it cannot be read. Name a field that it keeps."
            )
        return cells

    def _source_of(self, hit: Json) -> Json:
        if "_source" not in hit:
            raise SigtermsError(
                f"{self._name}: {hit['_index']} keeps no _source, so its notes cannot be read. "
                "Use the files that it was filled from."
            )
        return hit["_source"]

    @property
    def _search_target(self) -> str:
        # Left to itself, a pattern passes over a closed index.
        options = "allow_partial_search_results=false&expand_wildcards=open,closed"
        return f"/{self._index}/_search?{options}"

    def _search(self, body: Json) -> Json:
        return self._connection.whole(self._request("POST", self._search_target, body))

    def _request(self, method: str, target: str, body: Json | None = None) -> Json:
        try:
            return self._connection.request(method, target, body)
        except Refused as refusal:
            if "search_context_missing_exception" in refusal.causes:
                raise self._incomplete("its scroll expired, or a node was lost") from None
            if "index_closed_exception" in refusal.causes:
                problem = "is or includes a closed index. Open it, or name the others."
            elif refusal.status == 404:
                problem = "was not found. Check the index's name."
            elif refusal.status == 400 and refusal.causes and body and "query" in body:
                problem = f"refused the search ({refusal.reason[:200]}). Check --query."
            else:
                raise
            raise SigtermsError(f"{self._name} {problem}") from None

    def _incomplete(self, cause: str) -> SigtermsError:
        return SigtermsError(f"{self._name} was not read whole: {cause}. Run the command again.")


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


def _key(hit: Json) -> tuple[str, ...]:
    return tuple(hit.get(part, "") for part in KEY)


def _cells(hit: Json) -> Json:
    return _flatten(hit.get("_source", {})) | {"_id": hit["_id"]}


def _column(documents: list[Json], name: str) -> pa.StringArray:
    return spell_values(document.get(name) for document in documents)


def _flatten(source: Json) -> Json:
    """The values by their dotted paths. As on the server, a list of one value is that value."""
    found: dict[str, list[Any]] = {}

    def visit(path: str, value: Any) -> None:
        if isinstance(value, dict):
            for key, inner in value.items():
                visit(f"{path}.{key}", inner)
        elif isinstance(value, list) and value:
            for item in value:
                visit(path, item)
        else:
            found.setdefault(path, []).append(value)

    for name, value in source.items():
        visit(name, value)
    return {path: values[0] if len(values) == 1 else values for path, values in found.items()}
