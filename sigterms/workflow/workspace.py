"""What the commands work in: a folder, its corpus and its model, and a way to tell the caller."""

import logging
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.workdir import MemoryWorkdir, Workdir
from sigterms.workflow.options import File

if TYPE_CHECKING:  # cohort and predict start without the engines.
    from sigterms.corpus.base import Corpus, MemoryCorpus
    from sigterms.engines.base import Engine
    from sigterms.engines.choice import EngineChoice
    from sigterms.models.saved import SavedModel

SYNTHETIC = "These are the built-in synthetic notes: their figures say nothing about real patients."
SYNTHETIC_MODEL = "This model was trained on the synthetic notes: its risks mean nothing."
_LOG = logging.getLogger("sigterms")


class Workspace:
    """With no ``workdir``, everything stays in memory.

    ``announce`` hears at once what a job is doing, ``progress(title)`` follows a long step, and
    ``on_request`` gets the requests that ``--show-query`` asks to see.
    """

    def __init__(
        self,
        workdir: File | None = None,
        engine: str | None = None,
        url: str | None = None,
        index: str | None = None,
        *,
        announce: Callable[[str], None] = _LOG.info,
        progress: Callable[[str], AbstractContextManager[Progress]] = lambda _: nullcontext(silent),
        on_request: Callable[[str], None] | None = None,
    ) -> None:
        if workdir is None and (url or index or engine not in (None, "auto", "embedded")):
            raise SigtermsError("With no folder the engine is embedded. Name one with --workdir.")
        self.folder = MemoryWorkdir() if workdir is None else Workdir(workdir)
        # What the caller gave outranks the environment.
        self.engine = engine or (None if url else os.environ.get("SIGTERMS_ENGINE"))
        self.url = url or (None if engine == "embedded" else os.environ.get("SIGTERMS_URL") or None)
        self.index = index
        self.announce, self.progress = announce, progress
        self.on_request = on_request or self.notify
        self.notices: list[str] = []
        self._opened: tuple[Engine, Corpus] | None = None

    def notify(self, *notices: str) -> None:
        """Keep what the user must know beside the result."""
        self.notices += [notice for notice in dict.fromkeys(notices) if notice not in self.notices]

    def engine_for_writing(self, **server_options: Any) -> "Engine":
        from sigterms.engines.choice import engine_for_writing
        from sigterms.engines.embedded import MemoryEngine

        if not self.folder.on_disk:
            return MemoryEngine()
        return engine_for_writing(self.folder, self._choice(**server_options))

    def engine_url(self) -> str | None:
        """The server that holds the indexed notes, if one does."""
        return self.url or (self.folder.engine_record() or {}).get("url")

    def store(self, engine: "Engine", corpus: "MemoryCorpus") -> None:
        with self.progress("Storing") as progress:
            engine.store(corpus, progress)
        self.folder.record_engine(engine.record())
        self.folder.record_corpus(corpus.info.fingerprint, corpus.info.synthetic)
        self._opened = (engine, corpus) if engine.record()["engine"] == "embedded" else None

    def open(self, show_query: bool = False) -> tuple["Engine", "Corpus"]:
        """The indexed corpus and its engine, which stay open until the folder is indexed again."""
        from sigterms.engines.choice import engine_for_reading

        folder, opened = self.folder, self._opened
        fresh = opened and opened[1].info.fingerprint == folder.current().get("fingerprint")
        if not opened or not fresh or (show_query and folder.on_disk):
            if not folder.on_disk:
                raise SigtermsError("There are no notes yet: run sigterms index first.")
            choice = self._choice(on_request=self.on_request if show_query else None)
            engine = engine_for_reading(folder, choice)
            opened = engine, engine.open()
            if not folder.engine_record():  # A new folder remembers the index that it was given.
                folder.record_engine(engine.record())
            folder.record_corpus(opened[1].info.fingerprint, opened[1].info.synthetic)
            self._opened = None if show_query else opened
        if opened[1].info.synthetic:
            self.notify(SYNTHETIC)
        return opened

    def corpus(self) -> "Corpus":
        return self.open()[1]

    def last(self, command: str) -> dict[str, Any] | None:
        """What ``command`` last saved about the indexed corpus."""
        return self.folder.result(command, self.corpus().info.fingerprint)

    def last_method(self) -> str:
        """The method of the last ``extract``."""
        return (self.last("extract") or {}).get("method", "chi_square")

    def model(self, named: "File | SavedModel | None" = None) -> "SavedModel":
        """The model that ``--model`` names, or else the one that ``evaluate`` saved last."""
        from sigterms.models.file import load_model
        from sigterms.models.saved import SavedModel

        if named is None:
            model = self._last_model()
        elif isinstance(named, str | Path | SavedModel):
            model = named if isinstance(named, SavedModel) else load_model(named)
        else:
            raise SigtermsError("--model takes a path, or what load_model gives. Save it first.")
        if model.about.get("synthetic"):
            self.notify(SYNTHETIC_MODEL)
        self.notify(*model.doubts())
        return model

    def _last_model(self) -> "SavedModel":
        from sigterms.models.file import load_model, parse_model

        if self.folder.on_disk:
            model, what = load_model(self.folder.model), str(self.folder.model)
        elif text := self.folder.model_text():
            model, what = parse_model(text, "The model"), "The model"
        else:
            raise SigtermsError("There is no model yet. sigterms evaluate makes one.")
        if self.folder.current().get("fingerprint") not in (None, model.about.get("fingerprint")):
            raise SigtermsError(
                f"{what} was trained before the last index, on other notes. "
                "Run sigterms evaluate, or name the model with --model."
            )
        return model

    def _choice(self, **more: Any) -> "EngineChoice":
        from sigterms.engines.choice import EngineChoice

        more |= {"announce": self.announce, "notify": self.notify}
        return EngineChoice(self.engine, self.url, self.index, **more)
