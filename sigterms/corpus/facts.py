"""What is known about a corpus and about each of its notes, apart from the words."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sigterms.strings import Strings


@dataclass(frozen=True)
class Notes:
    """One entry for each note, in the order of the input.

    ``labels`` index the corpus's classes, and ``subgroups`` its subgroups' levels. ``groups``
    number the patients, where they are known; the patients' own ids are never stored. ``clusters``
    number the sets of notes that no split may part: those linked by a group or by the same text.
    ``numbers`` are the kept columns of numbers, with NaN for a blank.
    """

    ids: Strings
    labels: np.ndarray
    groups: np.ndarray | None
    clusters: np.ndarray
    is_test: np.ndarray
    lengths: np.ndarray
    subgroups: dict[str, np.ndarray] = field(default_factory=dict)
    numbers: dict[str, np.ndarray] = field(default_factory=dict)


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
