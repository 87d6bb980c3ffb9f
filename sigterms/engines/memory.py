"""The embedded engine of a ``Study`` with no folder."""

from sigterms.corpus.base import Corpus
from sigterms.engines.embedded import EmbeddedEngine
from sigterms.progress import Progress, silent


class MemoryEngine(EmbeddedEngine):
    def __init__(self) -> None:
        """It has no file."""

    def check_writable(self, *, has_patients: bool, synthetic: bool) -> None:
        """Nothing stored is at stake."""

    def store(self, corpus: Corpus, progress: Progress = silent) -> None:
        self._corpus = corpus

    def open(self) -> Corpus:
        return self._corpus
