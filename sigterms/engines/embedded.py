"""The engine that keeps sparse counts in the work folder."""

from dataclasses import asdict
from typing import Any

from scipy import sparse

from sigterms.corpus.base import Corpus, MemoryCorpus
from sigterms.corpus.facts import CorpusInfo, Notes
from sigterms.engines.arrayfile import load_arrays, save_arrays
from sigterms.engines.base import Engine
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.strings import Strings
from sigterms.terms.ranking import Ranking
from sigterms.terms.selection import significant_by_class
from sigterms.workdir import Workdir

_FACTS = ("labels", "groups", "is_test", "lengths")
_STRINGS = ("data", "offsets")
_MATRIX = ("data", "indices", "indptr")


class EmbeddedEngine(Engine):
    def __init__(self, workdir: Workdir) -> None:
        self._workdir, self._path = workdir, workdir.path / "corpus.bin"

    def record(self) -> dict[str, Any]:
        return {"engine": "embedded"}

    def check_writable(self, *, has_patients: bool, synthetic: bool) -> None:
        if not synthetic:
            return
        recorded = self._workdir.current().get("synthetic")
        try:
            stored = load_arrays(self._path)[0]["info"] if self._path.exists() else {}
        except SigtermsError:
            if recorded is None:
                raise
            stored = {}  # Indexing again is the remedy for a damaged file, and the record decides.
        if False in (stored.get("synthetic"), recorded):
            raise SigtermsError(
                f"{self._workdir.path} holds your own notes, which the synthetic ones never "
                "replace. Name a file to index, or use another --workdir."
            )

    def store(self, corpus: MemoryCorpus, progress: Progress = silent) -> None:
        notes = corpus.notes
        arrays = {name: fact for name in _FACTS if (fact := getattr(notes, name)) is not None}
        arrays["units"] = notes.clusters
        arrays |= {f"subgroup.{name}": codes for name, codes in notes.subgroups.items()}
        composites: list[tuple[str, Any, tuple[str, ...]]] = [
            ("ids", notes.ids, _STRINGS),
            ("vocabulary", corpus.vocabulary, _STRINGS),
            ("class_counts", corpus.class_counts, _MATRIX),
            *((f"block{i}", part, _MATRIX) for i, part in enumerate(corpus.parts)),
        ]
        for name, composite, fields in composites:
            arrays |= {f"{name}.{field}": getattr(composite, field) for field in fields}
        save_arrays(self._path, {"info": asdict(corpus.info), "blocks": len(corpus.parts)}, arrays)

    def open(self) -> Corpus:
        if not self._path.exists():
            raise SigtermsError(f"{self._workdir.path} holds no notes: run sigterms index first.")
        header, arrays = load_arrays(self._path)
        info = CorpusInfo(**header["info"])

        def strings(name: str) -> Strings:
            return Strings(*(arrays[f"{name}.{field}"] for field in _STRINGS))

        def matrix(name: str) -> sparse.csr_array:
            fields = tuple(arrays[f"{name}.{field}"] for field in _MATRIX)
            return sparse.csr_array(fields, (len(fields[2]) - 1, len(vocabulary)))

        vocabulary = strings("vocabulary")
        facts: dict[str, Any] = {name: arrays.get(name) for name in _FACTS}
        subgroups = {name: arrays[f"subgroup.{name}"] for name in info.subgroups}
        notes = Notes(strings("ids"), clusters=arrays["units"], subgroups=subgroups, **facts)
        parts = [matrix(f"block{i}") for i in range(header["blocks"])]
        corpus = MemoryCorpus(info, notes, vocabulary, parts)
        corpus.class_counts = matrix("class_counts")
        return corpus

    def significant_terms(
        self, corpus: Corpus, method: str, size: int, min_doc_count: int
    ) -> list[Ranking]:
        return significant_by_class(corpus, method, size, min_doc_count)
