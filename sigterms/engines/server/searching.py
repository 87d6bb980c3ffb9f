"""Searching a user's own index, which is only read. Part of an answer is an error."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from sigterms.engines.server.connection import Connection, Refused
from sigterms.errors import SigtermsError

Json = dict[str, Any]

KEEP_SCROLL = "5m"
ISO_DATE = "strict_date_optional_time"
KEY = ("_index", "_id", "_routing")
"""What tells one document from another."""


class SourceConnection(Connection):
    if_down = "Check the address, and whether it needs https://."
    rights = "Grant read on the index."


class UserIndex:
    """An index, an alias or a pattern. ``name`` is its URL, without credentials."""

    def __init__(self, connection: Connection, index: str) -> None:
        self._connection, self._path = connection, "/" + quote(unquote(index), safe="*,")
        self.name = f"{connection.url}/{index}"
        # Left to itself, a pattern passes over a closed index.
        options = "allow_partial_search_results=false&expand_wildcards=open,closed"
        self._search = f"{self._path}/_search?{options}"

    def field_capabilities(self) -> Json:
        """The mapped fields and their types. The mapping itself needs more than read rights."""
        reply = self._request("GET", f"{self._path}/_field_caps?fields=*&include_unmapped=true")
        if "fields" not in reply:
            raise self._connection.not_a_server()
        return reply

    def search(
        self,
        query: Json,
        size: int,
        fields: list[str] | bool = True,
        dates: Sequence[str] = (),
        order: str = "asc",
    ) -> list[Json]:
        """The server also spells out ``dates``, however ``_source`` keeps them."""
        body = {"query": query, "size": size, "sort": {"_doc": order}, "_source": fields}
        if dates:
            body["fields"] = [{"field": name, "format": ISO_DATE} for name in dates]
        return self._hits(self._request("POST", self._search, body))

    def scroll(
        self, query: Json, size: int, fields: list[str] | bool
    ) -> Iterator[tuple[list[Json], float]]:
        """Every page of hits, each with the share of all the hits that has now come."""
        body = {"query": query, "size": size, "sort": "_doc", "_source": fields}
        target = f"{self._search}&scroll={KEEP_SCROLL}"
        reply = self._request("POST", target, body | {"track_total_hits": True})
        scroll, total = reply.get("_scroll_id"), reply["hits"]["total"]["value"]
        found, hashes = 0, [np.zeros(0, np.int64)]
        try:
            while found <= total and (hits := self._hits(reply)):
                found += len(hits)
                hashes.append(np.array([hash(key_of(hit)) for hit in hits], np.int64))
                yield hits, found / max(total, found)
                onward = {"scroll": KEEP_SCROLL, "scroll_id": scroll}
                reply = self._request("POST", "/_search/scroll", onward)
                scroll = reply.get("_scroll_id", scroll)
        finally:
            with suppress(SigtermsError):  # It expires by itself too.
                self._connection.request("DELETE", "/_search/scroll", {"scroll_id": [scroll]})
        distinct = len(np.unique(np.concatenate(hashes)))
        if not 0 < distinct == found == total:
            raise self.incomplete(f"it counted {total:,} documents, and listed {distinct:,}")

    def incomplete(self, cause: str) -> SigtermsError:
        return SigtermsError(f"{self.name} was not read whole: {cause}. Run the command again.")

    def _hits(self, reply: Json) -> list[Json]:
        return self._connection.whole(reply)["hits"]["hits"]

    def _request(self, method: str, target: str, body: Json | None = None) -> Json:
        try:
            return self._connection.request(method, target, body)
        except Refused as refusal:
            if "search_context_missing_exception" in refusal.causes:
                raise self.incomplete("its scroll expired, or a node was lost") from None
            if "index_closed_exception" in refusal.causes:
                problem = "is or includes a closed index. Open it, or name the others."
            elif refusal.status == 404:
                problem = "was not found. Check the index's name."
            elif refusal.status == 400 and refusal.causes and body and "query" in body:
                problem = f"refused the search ({refusal.reason[:200]}). Check --query."
            else:
                raise
            raise SigtermsError(f"{self.name} {problem}") from None


def key_of(hit: Json) -> tuple[str, ...]:
    return tuple(hit.get(part, "") for part in KEY)
