"""The engine that keeps sparse counts in the work folder.

``corpus.bin`` is a line of JSON that describes the corpus, its bundles, a line of JSON that says
where each bundle starts, where that line starts, and a checksum of all these.
"""

import json
import os
import threading
import weakref
from dataclasses import asdict
from itertools import chain, starmap
from pathlib import Path
from typing import IO, Any

import xxhash

from sigterms.corpus.base import Corpus, CorpusInfo
from sigterms.engines import format1
from sigterms.engines.base import Engine, check_replacing
from sigterms.engines.serialising import (
    FORMAT,
    Arrays,
    StoredCorpus,
    as_bytes,
    block_bundle,
    corpus_bundles,
    read_arrays,
)
from sigterms.errors import SigtermsError, check_format
from sigterms.progress import Progress, silent
from sigterms.terms.ranking import Ranking
from sigterms.terms.selection import significant_by_class
from sigterms.workdir import Workdir
from sigterms.writing import whole_file

POSITION_BYTES = 8
CHECKSUM_BYTES = 8
CHUNK_BYTES = 2**18


class EmbeddedEngine(Engine):
    def __init__(self, workdir: Workdir) -> None:
        self._workdir, self._path = workdir, workdir.path / "corpus.bin"

    def record(self) -> dict[str, Any]:
        return {"engine": "embedded"}

    def check_writable(self, *, has_patients: bool, synthetic: bool) -> None:
        place, recorded = str(self._workdir.path), self._workdir.current().get("synthetic")
        check_replacing(place, recorded, synthetic)
        if synthetic and self._path.exists():
            try:
                stored = _CorpusFile(self._path).info
            except SigtermsError:
                if recorded is None:
                    raise
                return  # Indexing again is the remedy for a damaged file, and the record decides.
            check_replacing(place, stored.synthetic, synthetic)

    def store(self, corpus: Corpus, progress: Progress = silent) -> None:
        bundles = chain(corpus_bundles(corpus), starmap(block_bundle, enumerate(corpus.blocks())))
        checksum, starts, notes = xxhash.xxh3_64(), {}, 0
        with whole_file(self._path) as file:

            def write(content: bytes | memoryview) -> None:
                file.write(content)
                checksum.update(content)

            write(_line({"format": FORMAT, "info": asdict(corpus.info)}))
            for name, arrays in bundles:
                starts[name] = file.tell()
                for content in as_bytes(arrays):
                    write(content)
                notes += len(arrays.get("rows", ()))
                progress(notes / len(corpus.notes.labels))
            write(_line(starts) + file.tell().to_bytes(POSITION_BYTES, "little"))
            file.write(checksum.digest())

    def open(self) -> Corpus:
        if not self._path.exists():
            raise SigtermsError(f"{self._workdir.path} holds no notes: run sigterms index first.")
        file = _CorpusFile(self._path)
        return StoredCorpus(file.info, file.blocks, file.read)

    def significant_terms(
        self, corpus: Corpus, method: str, size: int, min_doc_count: int
    ) -> list[Ranking]:
        return significant_by_class(corpus, method, size, min_doc_count)


class MemoryEngine(EmbeddedEngine):
    """The embedded engine of a ``Study`` with no folder."""

    def __init__(self) -> None:
        """It has no file."""

    def check_writable(self, *, has_patients: bool, synthetic: bool) -> None:
        """Nothing stored is at stake."""

    def store(self, corpus: Corpus, progress: Progress = silent) -> None:
        self._corpus = corpus

    def open(self) -> Corpus:
        return self._corpus


class _CorpusFile:
    """Stays open, to outlast being replaced. It is not mapped: pages once read would pile up."""

    def __init__(self, path: Path) -> None:
        damaged = SigtermsError(f"{path} is damaged. Run sigterms index again.")
        self._file, self._lock = path.open("rb"), threading.Lock()
        weakref.finalize(self, self._file.close)
        line = self._file.readline()
        try:
            header = dict(json.loads(line))
        except (ValueError, TypeError):
            raise damaged from None
        check_format(str(path), header.get("format"), FORMAT)
        if not _matches_checksum(self._file):
            raise damaged
        self.info = CorpusInfo(**header["info"])
        self._old: format1.FileBundles | None = None
        if header["format"] == 1:
            self._old = format1.FileBundles(self._file, header, len(line))
            self.blocks = header["blocks"]
        else:
            self._file.seek(-POSITION_BYTES - CHECKSUM_BYTES, os.SEEK_END)
            self._file.seek(int.from_bytes(self._file.read(POSITION_BYTES), "little"))
            self._starts = json.loads(self._file.readline())
            self.blocks = sum(name.startswith("counts-") for name in self._starts)

    def read(self, bundle: str) -> Arrays:
        with self._lock:
            if self._old:
                return self._old.read(bundle)
            self._file.seek(self._starts[bundle])
            return read_arrays(self._file)


def _line(content: dict[str, Any]) -> bytes:
    return json.dumps(content).encode() + b"\n"


def _matches_checksum(file: IO[bytes]) -> bool:
    size, checksum = file.seek(0, os.SEEK_END) - CHECKSUM_BYTES, xxhash.xxh3_64()
    file.seek(0)
    for start in range(0, size, CHUNK_BYTES):
        checksum.update(file.read(min(CHUNK_BYTES, size - start)))
    return checksum.digest() == file.read()
