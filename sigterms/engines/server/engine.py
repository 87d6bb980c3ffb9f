"""A corpus behind an alias: who may replace it, and how that is done in one step."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sigterms.corpus.base import Corpus
from sigterms.engines.base import Engine, check_replacing
from sigterms.engines.server import aggregation
from sigterms.engines.server.connection import SERVER_WAIT, Connection, Refused
from sigterms.engines.server.corpus import ServerCorpus, check_whole
from sigterms.engines.server.layout import FIELDS, Stamp, raw_stamp
from sigterms.engines.server.loading import Loader
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.terms.ranking import Ranking
from sigterms.workdir import Workdir

# No wildcard, comma, slash or leading _ or dot: a name must never reach another index or an API.
INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
SLICING = "index.search.concurrent_segment_search.mode"


@dataclass
class ServerEngine(Engine):
    """``index`` is an alias. It moves to each corpus's new index once that is full."""

    connection: Connection
    index: str
    workdir: Workdir
    shards: int | None = None
    replace: bool = False
    open_server: bool = False
    named: bool = True
    """Whether the user named the index, and did not leave that to the work folder's record."""

    def __post_init__(self) -> None:
        if not INDEX_NAME.fullmatch(self.index):
            raise SigtermsError(
                f"{self.index!r} cannot name an index. Use up to 200 lower-case letters, digits, "
                "dots, hyphens and underscores, starting with a letter or a digit."
            )
        if self.shards is not None and not 1 <= self.shards <= 1024:
            raise SigtermsError("--shards must be from 1 to 1024.")

    def record(self) -> dict[str, Any]:
        return {"engine": "elasticsearch", "url": self.connection.url, "index": self.index}

    def check_writable(self, *, has_patients: bool, synthetic: bool) -> None:
        self._replaceable(synthetic)
        check_replacing(str(self.workdir.path), self.workdir.current().get("synthetic"), synthetic)
        if has_patients and not synthetic and not self.open_server and self._lets_anyone_in():
            raise SigtermsError(
                f"These notes have a patient column, and the server at "
                f"{self.connection.url} asks for no password. To set one, export ELASTIC_PASSWORD "
                "and run docker compose up again, or turn on your own server's security. Or pass "
                "--open-server, or --engine embedded."
            )

    def store(self, corpus: Corpus, progress: Progress = silent) -> None:
        synthetic = corpus.info.synthetic
        self._replaceable(synthetic)
        new = f"{self.index}-{secrets.token_hex(6)}"
        in_doubt = False
        try:
            loading = self._fill(new, corpus, progress)
            # A second write index is refused, so of two that race for a new name only one wins.
            actions = [
                *({"remove_index": {"index": old}} for old in self._replaceable(synthetic)),
                {"remove": {"index": new, "alias": loading}},
                {"add": {"index": new, "alias": self.index, "is_write_index": True}},
            ]
            in_doubt = True
            self.connection.request("POST", "/_aliases", {"actions": actions})
        except BaseException as error:
            # Unless the switch clearly failed, the new index may by now be the only one.
            if not in_doubt or (isinstance(error, Refused) and 400 <= error.status < 500):
                self._delete(new)
            raise
        self._sweep()

    def open(self) -> Corpus:
        found = self._describe(self.index)
        if not found:
            raise SigtermsError(
                f"The server at {self.connection.url} has no index {self.index}. "
                "Check --index, or run sigterms index first."
            )
        (name, index), *others = found.items()
        stamp = Stamp.of(self.index, index)
        if stamp is None or others:
            raise self._foreign()
        known = self.workdir.current().get("fingerprint") == stamp.info.fingerprint
        if not self.named and not known and stamp.owner != self.workdir.id:
            raise SigtermsError(
                f"Another work folder has filled the index {self.index} with other notes. To use "
                f"those, give --index {self.index}. To have your own, index them under a new name."
            )
        shards = int(index["settings"]["index"]["number_of_shards"])
        return ServerCorpus(self.connection, name, stamp, shards)

    def significant_terms(
        self, corpus: Corpus, method: str, size: int, min_doc_count: int
    ) -> list[Ranking]:
        assert isinstance(corpus, ServerCorpus)
        return aggregation.significant_terms(corpus, method, size, min_doc_count)

    def _describe(self, pattern: str) -> dict[str, Any]:
        """The aliases, mappings and settings of each index that a name leads to."""
        target = f"/{pattern}?expand_wildcards=all&master_timeout={SERVER_WAIT}"
        try:
            found = self.connection.request("GET", target)
        except Refused as refusal:
            if refusal.status == 404:
                return {}
            raise
        if not all(isinstance(index, dict) and "mappings" in index for index in found.values()):
            raise self.connection.not_a_server()
        return found

    def _foreign(self) -> SigtermsError:
        return SigtermsError(
            f"{self.index} on {self.connection.url} is not an index that sigterms made under that "
            "name, so it is left alone. Choose another name with --index."
        )

    def _replaceable(self, synthetic: bool) -> list[str]:
        """The indexes now behind the alias, if this work folder may replace them."""
        found = self._describe(self.index)
        for index in found.values():
            stamp = Stamp.of(self.index, index)
            if stamp is None or stamp.alias != self.index:
                raise self._foreign()
            check_replacing(f"The index {self.index}", stamp.info.synthetic, synthetic)
            if stamp.owner != self.workdir.id and not self.replace:
                raise SigtermsError(
                    f"Another work folder filled the index {self.index}. "
                    "Pass --replace to replace it, or choose another name with --index."
                )
        return list(found)

    def _lets_anyone_in(self) -> bool:
        """Asked without credentials, since an open server accepts any that it is sent."""
        try:
            self.connection.request("GET", f"/{self.index}/_count", anonymous=True)
        except Refused as refusal:
            return refusal.status not in (401, 403)
        return True

    def _fill(self, name: str, corpus: Corpus, progress: Progress) -> str:
        """Create and load an index. Returns the alias through which it was loaded."""
        request, loading = self.connection.request, f"{name}-loading"
        stamp = Stamp(self.index, self.workdir.id, corpus.info)
        if not self._create(name, stamp, loading)["shards_acknowledged"]:
            raise SigtermsError(
                f"The server at {self.connection.url} found no place for a new index. "
                "Check that its disk is not nearly full."
            )
        blocks, documents = Loader(self.connection, loading).load(corpus, progress)
        stamp = replace(stamp, blocks=blocks, documents=documents)
        request("PUT", f"/{name}/_mapping", stamp.to_meta())
        request("POST", f"/{name}/_refresh")
        check_whole(self.connection, name, stamp)
        return loading

    def _create(self, name: str, stamp: Stamp, alias: str) -> dict[str, Any]:
        mappings = {"dynamic": "strict", "properties": FIELDS} | stamp.to_meta()
        settings = {
            "number_of_shards": self.shards or 1,
            "number_of_replicas": 0,
            "refresh_interval": -1,  # It is written once, and refreshed then.
        }

        def create(more: dict[str, str]) -> dict[str, Any]:
            body = {"settings": settings | more, "mappings": mappings, "aliases": {alias: {}}}
            return self.connection.request("PUT", f"/{name}", body)

        try:
            # OpenSearch would search a shard in slices, each with its own candidates.
            return create({SLICING: "none"})
        except Refused as refusal:
            # Asking first which server this is would need rights to the whole cluster.
            if SLICING not in str(refusal):
                raise
        return create({})

    def _sweep(self) -> None:
        """Delete what this work folder's interrupted runs left under this name."""
        with suppress(SigtermsError):
            for name, index in self._describe(f"{self.index}-*").items():
                stamp = raw_stamp(index)
                ours = (stamp.get("alias"), stamp.get("owner")) == (self.index, self.workdir.id)
                if ours and list(index["aliases"]) == [f"{name}-loading"]:
                    self._delete(name)

    def _delete(self, name: str) -> None:
        with suppress(SigtermsError):  # The next index that succeeds will sweep it away.
            self.connection.request("DELETE", f"/{name}?master_timeout={SERVER_WAIT}")
