"""From files of notes to a split corpus that an engine can store."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from sigterms.corpus.base import CorpusInfo, MemoryCorpus, Notes
from sigterms.corpus.building import count_and_digest
from sigterms.corpus.holdout import SplitChoice, split_notes
from sigterms.corpus.near_copies import find_near_copies
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.reading.labels import default_positive
from sigterms.reading.notes import NoteReader
from sigterms.strings import Strings
from sigterms.tokens.batches import from_arrow
from sigterms.tokens.settings import TokenizerSettings


def read_corpus(
    reader: NoteReader,
    tokenizer: TokenizerSettings,
    split: SplitChoice,
    source: dict[str, Any],
    synthetic: bool = False,
    progress: Progress = silent,
    folder: Path | None = None,
) -> MemoryCorpus:
    """Read, tokenise and split. What was found on the way joins ``source`` in the corpus's info.

    Counts that outgrow memory are spilled into ``folder``, if one is given.
    """
    counted, digests = count_and_digest(from_arrow(reader.texts(progress)), tokenizer, folder)
    columns = reader.other_columns()
    rows, labels = columns.rows, columns.labels
    if not counted.lengths[rows].any():
        raise SigtermsError(
            f"The column {reader.columns['text']!r} holds no words. Name the right one with --text."
        )
    chosen = split_notes(columns, digests[rows], counted.lengths[rows] == 0, split)
    if columns.dates is not None:
        columns.kept.add_quarters(columns.dates)
    kept, ids, levels = chosen.kept, columns.ids, columns.kept.levels
    counted = counted.of_rows(rows[kept], folder)
    has_boilerplate = (chosen.fold_groups != chosen.clusters).any()
    notes = Notes(
        ids=ids if kept.all() else Strings.of(ids.take(np.flatnonzero(kept))),
        labels=labels.codes[kept],
        groups=None if columns.groups is None else columns.groups[kept],
        clusters=chosen.clusters[kept],
        is_test=chosen.is_test[kept],
        lengths=counted.lengths,
        subgroups={name: codes[kept] for name, codes in columns.kept.codes.items()},
        numbers={name: values[kept] for name, values in columns.kept.numbers.items()},
        blank_group=None if columns.blank_group is None else columns.blank_group[kept],
        linked=chosen.fold_groups[kept] if has_boilerplate else None,
        digests=digests[rows[kept]],
    )
    # Where the user gave the split, test labels have no say in which class is the rarer.
    voters = notes.labels if chosen.summary["by"] == "chance" else notes.labels[~notes.is_test]
    settings = [labels.classes, tokenizer.as_json(), split.seed, synthetic, levels, *notes.numbers]
    info = CorpusInfo(
        fingerprint=_fingerprint(notes, digests[rows[kept]], settings),
        classes=labels.classes,
        positive=default_positive(labels.classes, np.bincount(voters)),
        tokenizer=tokenizer.as_json(),
        seed=split.seed,
        synthetic=synthetic,
        subgroups=levels,
    )
    corpus = MemoryCorpus(info, notes, counted.vocabulary, counted.parts)
    copies = np.union1d(find_near_copies(corpus), np.flatnonzero(chosen.copied[kept]))
    found = {
        "columns": reader.columns,
        "label_rule": labels.rule.as_json(),
        "split": chosen.summary,
        "near_copies": len(copies),
        "notes_without_words": int((notes.lengths == 0).sum()),
        "not_stored": columns.kept.refused,
        "notices": columns.notices,
    }
    corpus.info = replace(info, source=source | found)
    return corpus


def _fingerprint(notes: Notes, digests: np.ndarray, settings: list[Any]) -> str:
    digest = xxhash.xxh3_64(json.dumps(settings).encode())
    facts = digests, notes.ids.data, notes.labels, notes.groups, notes.is_test
    for array in *facts, *notes.subgroups.values(), *notes.numbers.values():
        digest.update(b"none" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()
