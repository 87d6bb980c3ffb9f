"""From texts and their facts to a corpus."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from sigterms.corpus.base import CorpusInfo, MemoryCorpus, Notes
from sigterms.corpus.splitting import join_copies, link_clusters
from sigterms.errors import SigtermsError
from sigterms.strings import Strings
from sigterms.tokens.counting import Counted, count_terms
from sigterms.tokens.settings import TokenizerSettings


def count_and_digest(
    batches: Iterable[Strings], settings: TokenizerSettings, folder: Path | None = None
) -> tuple[Counted, np.ndarray]:
    """The counts, and a 64-bit digest of each text by which repeats are known."""
    digests = [np.zeros(0, np.uint64)]

    def digested() -> Iterator[Strings]:
        for texts in batches:
            digests.append(text_digests(texts))
            yield texts

    return count_terms(digested(), settings, folder), np.concatenate(digests)


def text_digests(texts: Strings) -> np.ndarray:
    """Of each text without the white space around it. Few have any, and only those are copied."""
    starts, ends, content = texts.offsets[:-1], texts.offsets[1:] - 1, texts.data.data
    each: list[Any] = [content[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    for row in np.flatnonzero((texts.data[starts] <= 32) | (texts.data[ends - 1] <= 32)).tolist():
        each[row] = each[row].tobytes().strip()
    return np.fromiter(map(xxhash.xxh3_64_intdigest, each), np.uint64, len(each))


def training_corpus(
    batches: Iterable[Strings],
    labels: np.ndarray,
    classes: list[str],
    groups: np.ndarray | None,
    settings: TokenizerSettings,
    blank_group: np.ndarray | None = None,
) -> MemoryCorpus:
    """A corpus in which every note trains, as an estimator's ``fit`` needs."""
    counted, digests = count_and_digest(batches, settings)
    given: dict[str, Any] = {"labels": labels, "groups": groups}
    for name, values in given.items():
        if values is not None and len(values) != len(digests):
            raise SigtermsError(
                f"There are {len(digests):,} texts and {len(values):,} {name}. Give one for each."
            )
    empty = counted.lengths == 0
    linked = link_clusters(groups, digests, empty)
    notes = Notes(
        ids=Strings.of([]),
        labels=labels,
        groups=groups,
        clusters=join_copies(linked, digests, empty),
        is_test=np.zeros(len(labels), bool),
        lengths=counted.lengths,
        blank_group=blank_group,
        linked=linked,
    )
    info = CorpusInfo("", classes, tokenizer=settings.as_json())
    return MemoryCorpus(info, notes, counted.vocabulary, counted.parts)
