"""What is known about a corpus and about each of its notes, apart from the words."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sigterms.strings import Strings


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
