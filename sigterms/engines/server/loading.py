"""Filling a new index with parallel bulk requests."""

from collections.abc import Iterable, Iterator
from itertools import chain

from sigterms.corpus.base import Corpus
from sigterms.engines.server.connection import SERVER_WAIT, Connection, Refused, attempts, is_busy
from sigterms.engines.server.documents import Documents
from sigterms.engines.server.packing import small_blocks
from sigterms.errors import SigtermsError
from sigterms.parallel import cores, ordered_map
from sigterms.progress import Progress

REQUEST_BYTES = 4 * 2**20
MOST_THREADS = 8


class Loader:
    """Sends one corpus to ``alias``. A write to an alias cannot bring a deleted index back."""

    def __init__(self, connection: Connection, alias: str) -> None:
        self._connection = connection
        self._target = (
            f"/{alias}/_bulk?require_alias=true&timeout={SERVER_WAIT}"
            "&filter_path=items.*.status,items.*.error"
        )
        self._request_bytes = REQUEST_BYTES
        self._failure: SigtermsError | None = None

    def load(self, corpus: Corpus, progress: Progress) -> tuple[int, int]:
        """Returns how many blocks, and how many documents, it stored."""
        documents = Documents(corpus)
        jobs = chain(
            [(0, documents.of_corpus())],
            ((len(b[0]), documents.of_block(i, b)) for i, b in enumerate(small_blocks(corpus))),
        )
        finished = notes = stored = 0
        for job_notes, job_items in ordered_map(self._run, jobs, min(cores() + 1, MOST_THREADS)):
            finished, notes, stored = finished + 1, notes + job_notes, stored + job_items
            progress(notes / len(corpus.notes.labels))
        return finished - 1, stored

    def _run(self, job: tuple[int, Iterable[bytes]]) -> tuple[int, int]:
        notes, items = job
        try:
            return notes, self._send_all(items)
        except SigtermsError as error:
            self._failure = error
            raise

    def _send_all(self, items: Iterable[bytes]) -> int:
        """In smaller requests from now on, if a proxy finds one too large. Returns how many."""
        sent = 0
        for batch in _batches(items, self._request_bytes):
            sent += len(batch)
            try:
                while batch:
                    batch = self._send_some(batch)
            except Refused as refusal:
                if refusal.status != 413 or len(batch) == 1:
                    raise
                self._request_bytes = min(self._request_bytes, sum(map(len, batch)) // 2)
                self._send_all(batch)
        return sent

    def _send_some(self, items: list[bytes]) -> list[bytes]:
        """Back off until the server takes some of the items. Returns those it was too busy for."""
        for attempt, _ in enumerate(attempts()):
            if self._failure:  # Another thread gave up, so the user need not wait for this one.
                raise self._failure
            reply = self._connection.request("POST", self._target, b"".join(items))
            results = [result["index"] for result in reply["items"]]
            failed = {i: result for i, result in enumerate(results) if result["status"] >= 300}
            for result in failed.values():
                refusal = self._connection.refusal(result["status"], result["error"], quote=False)
                if not is_busy(result["status"], result["error"]):
                    raise refusal
            if not failed or (attempt and len(failed) < len(items)):
                return [items[i] for i in failed]
            items = [items[i] for i in failed]
        raise refusal


def _batches(items: Iterable[bytes], most_bytes: int) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for item in items:
        if batch and size + len(item) > most_bytes:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item)
    yield batch
