"""A corpus behind an alias: who may replace it, and how that is done in one step."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sigterms.corpus.base import Corpus
from sigterms.engines.base import Engine, check_replacing
from sigterms.engines.server import aggregation
from sigterms.engines.server.connection import Connection, Refused
from sigterms.engines.server.corpus import ServerCorpus, check_whole
from sigterms.engines.server.creating import create_index, delete, describe
from sigterms.engines.server.layout import Stamp, raw_stamp
from sigterms.engines.server.loading import Loader
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.terms.ranking import Ranking
from sigterms.workdir import Workdir

# No wildcard, comma, slash or leading _ or dot: a name must never reach another index or an API.
INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")


@dataclass
class ServerEngine(Engine):
    """``index`` is an alias. It moves to each corpus's new index once that is full."""

    connection: Connection
    index: str
    workdir: Workdir
    notify: Callable[[str], None]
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
        stamp = Stamp(self.index, self.workdir.id, corpus.info)
        new, loading = create_index(self.connection, stamp, self.shards or 1)
        in_doubt = False
        try:
            blocks, documents = Loader(self.connection, loading).load(corpus, progress)
            stamp = replace(stamp, blocks=blocks, documents=documents)
            self.connection.request("PUT", f"/{new}/_mapping", stamp.to_meta())
            self.connection.request("POST", f"/{new}/_refresh")
            check_whole(self.connection, new, stamp)
            actions = self._switch(self._replaceable(synthetic), new, loading)
            in_doubt = True
            self.connection.request("POST", "/_aliases", {"actions": actions})
        except BaseException as error:
            # Unless the switch clearly failed, the new index may by now be the only one.
            if not in_doubt or (isinstance(error, Refused) and 400 <= error.status < 500):
                with suppress(SigtermsError):  # The next index that succeeds will sweep it away.
                    delete(self.connection, new)
            raise
        self._sweep()

    def open(self) -> Corpus:
        found = describe(self.connection, self.index)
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
        return aggregation.significant_terms(corpus, method, size, min_doc_count, self.notify)

    def _foreign(self) -> SigtermsError:
        return SigtermsError(
            f"{self.index} on {self.connection.url} is not an index that sigterms made under that "
            "name, so it is left alone. Choose another name with --index."
        )

    def _replaceable(self, synthetic: bool) -> list[str]:
        """The indexes now behind the alias, if this work folder may replace them."""
        found = describe(self.connection, self.index)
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

    def _switch(self, old: list[str], new: str, loading: str) -> list[dict[str, Any]]:
        """The actions that move the alias. Old indexes are only marked: deleting may be refused."""
        retired = loading.removesuffix("-loading") + "-retired"
        return [
            *({"remove": {"index": name, "alias": self.index}} for name in old),
            *({"add": {"index": name, "alias": retired}} for name in old),
            {"remove": {"index": new, "alias": loading}},
            # A second write index is refused, so of two that race for a name only one wins.
            {"add": {"index": new, "alias": self.index, "is_write_index": True}},
        ]

    def _sweep(self) -> None:
        """Delete the replaced indexes, and those of this work folder's interrupted runs."""
        try:
            for name, index in describe(self.connection, f"{self.index}-*").items():
                stamp, aliases = raw_stamp(index), index["aliases"]
                states = {alias.rpartition("-")[2] for alias in aliases}
                abandoned = "loading" in states and stamp.get("owner") == self.workdir.id
                unused = abandoned or "retired" in states
                if unused and stamp.get("alias") == self.index and self.index not in aliases:
                    delete(self.connection, name)
        except SigtermsError as error:
            self.notify(
                f"The notes are stored, but an older copy may remain under {self.index}-*, for "
                f"the next index to delete. {error}"
            )
