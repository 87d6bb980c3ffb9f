"""A corpus that stays on the server, and is read a few blocks at a time."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from scipy import sparse

from sigterms.corpus.base import Block, Corpus
from sigterms.engines.server.connection import Connection, Refused
from sigterms.engines.server.layout import Stamp
from sigterms.engines.server.packing import Arrays, facts_from, matrix_from, unpack
from sigterms.errors import SigtermsError
from sigterms.parallel import cores, ordered_map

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


class ServerCorpus(Corpus):
    """Reads the index behind the alias, so that it never mixes two corpora."""

    def __init__(self, connection: Connection, index: str, stamp: Stamp, shards: int) -> None:
        self._connection, self._index, self._stamp = connection, index, stamp
        self.info, self.shards = stamp.info, shards
        with self._still_there():
            check_whole(connection, index, stamp)
        self.notes, self.vocabulary = facts_from(self._fetch("facts"), self.info)

    def blocks(self) -> Iterator[Block]:
        def block(number: int) -> Block:
            arrays = self._fetch(f"counts-{number}")
            return arrays["rows"], matrix_from(arrays)

        return ordered_map(block, range(self._stamp.blocks), min(cores(), MOST_THREADS))

    @cached_property
    def class_counts(self) -> sparse.csr_array:
        """As counted when the notes were indexed, which saves a pass over them."""
        return matrix_from(self._fetch("class-counts"))

    def search(self, body: dict[str, Any]) -> dict[str, Any]:
        with self._still_there():
            return self._connection.search(self._index, body)

    def _fetch(self, name: str) -> Arrays:
        def piece(number: int) -> dict[str, Any]:
            return self._connection.request("GET", f"/{self._index}/_source/{name}.{number}")

        with self._still_there():
            first = piece(0)
            pieces = [first, *map(piece, range(1, first["pieces"]))]
        return unpack(b"".join(b64decode(part["data"]) for part in pieces))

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
