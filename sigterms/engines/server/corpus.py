"""A corpus that stays on the server, and is read a few blocks at a time."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sigterms.engines import format1
from sigterms.engines.serialising import Arrays, StoredCorpus
from sigterms.engines.server.connection import Connection, Refused
from sigterms.engines.server.layout import Stamp
from sigterms.engines.server.packing import unpack
from sigterms.errors import SigtermsError
from sigterms.parallel import cores

MOST_THREADS = 4


def check_whole(connection: Connection, index: str, stamp: Stamp) -> None:
    """Refuse an index unless every shard answers and every document is there."""
    hits = connection.search(index, {"size": 0, "track_total_hits": True})["hits"]
    found = hits["total"]["value"]
    if not stamp.documents or found != stamp.documents:
        raise SigtermsError(
            f"The index {stamp.alias} is damaged: it has {found:,} documents, not "
            f"{stamp.documents:,}. Run sigterms index again."
        )


class ServerCorpus(StoredCorpus):
    """Reads the index behind the alias, so that it never mixes two corpora."""

    def __init__(self, connection: Connection, index: str, stamp: Stamp, shards: int) -> None:
        self._connection, self._index, self._stamp = connection, index, stamp
        self.shards = shards
        with self._still_there():
            check_whole(connection, index, stamp)
        super().__init__(stamp.info, stamp.blocks, self._fetch, min(cores(), MOST_THREADS))

    def search(self, body: dict[str, Any]) -> dict[str, Any]:
        with self._still_there():
            return self._connection.search(self._index, body)

    def _fetch(self, name: str) -> Arrays:
        def piece(number: int) -> dict[str, Any]:
            return self._connection.request("GET", f"/{self._index}/_source/{name}.{number}")

        with self._still_there():
            first = piece(0)
            packed = bytearray(b64decode(first["data"]))
            for number in range(1, first["pieces"]):
                packed += b64decode(piece(number)["data"])
        arrays = unpack(packed)
        return format1.from_server(arrays, self._stamp.info) if self._stamp.format == 1 else arrays

    @contextmanager
    def _still_there(self) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            if refusal.status != 404:
                raise
            raise SigtermsError(
                f"The index {self._stamp.alias} was replaced or deleted while this command read "
                "it. Run the command again."
            ) from None
