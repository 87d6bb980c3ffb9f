"""The interface through which everything after indexing sees a corpus, wherever it is kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sigterms.parallel import ordered_map
from sigterms.strings import Strings
from sigterms.tokens.tallies import add_up, tally

CountBlock = tuple[np.ndarray, sparse.csr_array]
"""Some notes' row numbers, and their counts of every term. Neither need be in order."""


@dataclass(frozen=True)
class Notes:
    """One entry for each note, in the order of the input.

    ``labels`` index the corpus's classes, and ``subgroups`` its subgroups' levels. ``numbers`` are
    the kept columns of numbers, with NaN for a blank.

    ``groups`` number the patients, whose own ids are never stored. A note whose id was blank has a
    number to itself, and is marked in ``blank_group``. ``clusters`` number the sets of notes that
    count as one piece of evidence: those linked by a group or by the same text.
    """

    ids: Strings
    labels: np.ndarray
    groups: np.ndarray | None
    clusters: np.ndarray
    is_test: np.ndarray
    lengths: np.ndarray
    subgroups: dict[str, np.ndarray] = field(default_factory=dict)
    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    blank_group: np.ndarray | None = None
    linked: np.ndarray | None = None
    """``fold_groups``, where they differ from ``clusters``."""
    digests: np.ndarray | None = None
    """A 64-bit hash of each text, by which a note is known when its file is read again."""

    @property
    def fold_groups(self) -> np.ndarray:
        """The sets that no fold may part: ``clusters``, with boilerplate left to its patients."""
        return self.clusters if self.linked is None else self.linked


@dataclass(frozen=True)
class CorpusInfo:
    """Plain JSON values: ``CorpusInfo(**json.loads(json.dumps(asdict(info)))) == info``.

    ``positive`` is None where the user must choose. ``tokenizer`` holds the tokeniser's settings.
    ``source`` says how the corpus was made, for the report: files, columns, split, exclusions.
    """

    fingerprint: str
    classes: list[str]
    positive: str | None = None
    tokenizer: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    synthetic: bool = False
    subgroups: dict[str, list[str]] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)


class Corpus(ABC):
    """Notes by terms. The vocabulary is sorted, so that a column's number orders it by term."""

    info: CorpusInfo
    notes: Notes
    vocabulary: Strings

    @abstractmethod
    def blocks(self) -> Iterator[CountBlock]:
        """One pass over every note, a bounded number at a time."""

    def counts(self, columns: np.ndarray | None = None) -> sparse.csr_array:
        """Every note's counts of the terms in ``columns``, or of all terms."""

        def select(block: CountBlock) -> CountBlock:
            rows, counts = block
            counts = counts.copy() if columns is None else counts[:, columns]
            counts.sort_indices()
            return rows, counts

        rows, parts = zip(*ordered_map(select, self.blocks()), strict=True)
        counts, order = sparse.vstack(parts, format="csr"), np.concatenate(rows)
        return counts if (np.diff(order) > 0).all() else counts[np.argsort(order)]

    def document_counts(self, strata: np.ndarray, size: int) -> sparse.csr_array:
        """How many notes of each of ``size`` strata have each term. Stratum -1 is left out."""

        def count(block: CountBlock) -> sparse.csr_array:
            (rows, counts), shape = block, (size + 1, len(self.vocabulary))
            tallies = tally(strata[rows], counts.indices, shape, runs=np.diff(counts.indptr))
            tallies.resize(size, shape[1])
            tallies.data = tallies.data.astype(np.int32)
            return tallies

        return add_up(ordered_map(count, self.blocks()))

    def occurrences(self, rows: np.ndarray) -> np.ndarray:
        """How often each term occurs in these notes together."""
        chosen = np.zeros(len(self.notes.labels), np.int64)
        chosen[rows] = 1
        return sum(
            ordered_map(lambda block: chosen[block[0]] @ block[1], self.blocks()),
            np.zeros(1, np.int64),
        )

    @cached_property
    def class_counts(self) -> sparse.csr_array:
        """How many training notes of each class have each term."""
        strata = np.where(self.notes.is_test, -1, self.notes.labels)
        return self.document_counts(strata, len(self.info.classes))

    def notes_with_term(self) -> np.ndarray:
        """How many training notes have each term. SciPy's sum would take twice the memory."""
        totals = np.zeros(len(self.vocabulary), np.int32)
        np.add.at(totals, self.class_counts.indices, self.class_counts.data)
        return totals

    def release(self) -> None:  # noqa: B027
        """Free the memory of whatever can be read again."""

    def summary(self) -> dict[str, Any]:
        """The corpus in numbers, as plain JSON values."""
        info, notes = self.info, self.notes

        def sizes(labels: np.ndarray) -> dict[str, int]:
            counts = np.bincount(labels, minlength=len(info.classes)).tolist()
            return dict(zip(info.classes, counts, strict=True))

        return {
            "documents": len(notes.labels),
            "train": int((~notes.is_test).sum()),
            "test": int(notes.is_test.sum()),
            "classes": sizes(notes.labels),
            "test_classes": sizes(notes.labels[notes.is_test]),
            "groups": None if notes.groups is None else int((np.bincount(notes.groups) > 0).sum()),
            "terms": len(self.vocabulary),
            "fingerprint": info.fingerprint,
            "synthetic": info.synthetic,
        }


@dataclass
class MemoryCorpus(Corpus):
    """A corpus as it was just built, before any engine has stored it."""

    info: CorpusInfo
    notes: Notes
    vocabulary: Strings
    parts: Sequence[sparse.csr_array]

    def blocks(self) -> Iterator[CountBlock]:
        start = 0
        for part in self.parts:
            yield np.arange(start, start + part.shape[0]), part
            start += part.shape[0]


def presence(counts: sparse.csr_array) -> sparse.csr_array:
    """1 wherever a note has a term."""
    ones = np.ones(counts.nnz, np.int32)
    return sparse.csr_array((ones, counts.indices, counts.indptr), shape=counts.shape)
