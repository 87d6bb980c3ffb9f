"""From files of notes to a split corpus that an engine can store."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import xxhash

from sigterms.corpus.base import MemoryCorpus
from sigterms.corpus.building import count_and_digest
from sigterms.corpus.facts import CorpusInfo, Notes
from sigterms.corpus.near_copies import find_near_copies
from sigterms.corpus.sides import SplitChoice, choose_sides
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.reading.labels import yes_of
from sigterms.reading.notes import NoteFacts, NoteFiles
from sigterms.strings import Strings
from sigterms.tokens.batches import from_arrow
from sigterms.tokens.settings import TokenizerSettings


def read_corpus(
    files: NoteFiles,
    tokenizer: TokenizerSettings,
    split: SplitChoice,
    source: dict[str, Any],
    synthetic: bool = False,
    progress: Progress = silent,
) -> MemoryCorpus:
    """Read, tokenise and split. What was found on the way joins ``source`` in the corpus's info."""
    counted, digests = count_and_digest(from_arrow(files.texts(progress)), tokenizer)
    facts = files.facts()
    if not len(counted.vocabulary):
        raise SigtermsError(
            f"The column {files.columns['text']!r} holds no words. Name the right one with --text."
        )
    sides = choose_sides(facts, digests, counted.lengths == 0, split)
    kept, ids, parts = sides.kept, facts.ids, counted.parts
    if not kept.all():
        ids = Strings.of(ids.take(np.flatnonzero(kept)))
        masks = np.split(kept, np.cumsum([part.shape[0] for part in parts])[:-1])
        parts = [part[mask] for part, mask in zip(parts, masks, strict=True) if mask.any()]
    notes = Notes(
        ids,
        facts.labels[kept],
        None if facts.groups is None else facts.groups[kept],
        sides.clusters[kept],
        sides.is_test[kept],
        counted.lengths[kept],
        {name: codes[kept] for name, codes in facts.kept.codes.items()},
        {name: values[kept] for name, values in facts.kept.numbers.items()},
        None if facts.blank_group is None else facts.blank_group[kept],
    )
    levels = facts.kept.levels
    settings = [facts.classes, tokenizer.as_json(), split.seed, synthetic, levels, *notes.numbers]
    info = CorpusInfo(
        fingerprint=_fingerprint(notes, digests[kept], settings),
        classes=facts.classes,
        positive=_positive(facts, sides.is_test),
        tokenizer=tokenizer.as_json(),
        seed=split.seed,
        synthetic=synthetic,
        subgroups=levels,
    )
    corpus = MemoryCorpus(info, notes, counted.vocabulary, parts)
    copies = np.union1d(find_near_copies(corpus), np.flatnonzero(sides.copied[kept]))
    found = {
        "columns": files.columns,
        "split": sides.summary,
        "near_copies": len(copies),
        "notes_without_words": int((notes.lengths == 0).sum()),
        "not_stored": facts.kept.refused,
        "notices": facts.notices,
    }
    corpus.info = replace(info, source=source | found)
    return corpus


def _positive(facts: NoteFacts, is_test: np.ndarray) -> str | None:
    """Where the user gave the split, test labels have no say in which class is the rarer."""
    given = facts.is_test is not None or facts.dates is not None
    if not given or len(facts.classes) != 2 or yes_of(facts.classes):
        return facts.positive
    sizes = np.bincount(facts.labels[~is_test])
    return None if sizes[0] == sizes[1] else facts.classes[sizes.argmin()]


def _fingerprint(notes: Notes, digests: np.ndarray, settings: list[Any]) -> str:
    digest = xxhash.xxh3_64(json.dumps(settings).encode())
    facts = digests, notes.ids.data, notes.labels, notes.groups, notes.is_test
    for array in *facts, *notes.subgroups.values(), *notes.numbers.values():
        digest.update(b"none" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()
