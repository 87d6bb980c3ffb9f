"""The interface that both engines implement."""

from abc import ABC, abstractmethod
from typing import Any

from sigterms.corpus.base import Corpus
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.terms.ranking import Ranking


class Engine(ABC):
    """Stores one corpus, and gives it back with its significant terms."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """What the work folder notes to find this engine again. It has ``engine``; no secret."""

    @abstractmethod
    def check_writable(self, *, has_patients: bool, synthetic: bool) -> None:
        """Refuse, before any note is tokenised, a corpus that this engine must not store."""

    @abstractmethod
    def store(self, corpus: Corpus, progress: Progress = silent) -> None:
        """Replace the stored corpus, a block at a time. After a failure the old one still opens."""

    @abstractmethod
    def open(self) -> Corpus:
        """The stored corpus, which stays the same one even if another is stored meanwhile."""

    @abstractmethod
    def significant_terms(
        self, corpus: Corpus, method: str, size: int, min_doc_count: int
    ) -> list[Ranking]:
        """Each class's best ``size`` terms in the training notes of the ``corpus`` it opened."""


def check_replacing(place: str, was_synthetic: bool | None, synthetic: bool) -> None:
    """Synthetic notes never replace real ones. ``was_synthetic`` is None for an empty place."""
    if synthetic and was_synthetic is False:
        raise SigtermsError(
            f"{place} holds your own notes, which the synthetic ones never replace. "
            "Name a file to index, or use another --workdir."
        )
