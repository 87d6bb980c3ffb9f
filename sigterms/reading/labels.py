"""Labels: text that names a class, however it was typed, and which class is the positive one."""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from sigterms.errors import SigtermsError

if TYPE_CHECKING:
    import pyarrow as pa

MAX_CLASSES = 1000
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
MISSING = frozenset({"", "na", "n/a", "nan", "null", "<na>", ".", "?", "\\n", *SPREADSHEET_ERRORS})
_WHOLE = r"([.,]0+)?(e[+-]?0+)?"
NO, YES = rf"0{_WHOLE}|no|false", rf"1{_WHOLE}|yes|true"
_BINARY = {"0": re.compile(NO), "1": re.compile(YES)}
_SIGNED = {"-1": re.compile(rf"[-−]1{_WHOLE}"), "1": re.compile(rf"\+?1{_WHOLE}")}
_INITIALS = {"n": "0", "f": "0", "y": "1", "t": "1"}
_OPPOSITES = {
    "1": "-1", "+1": "-1", "+": "-", "positive": "negative", "pos": "neg", "+ve": "-ve",
    "present": "absent", "yes": "no", "ja": "nein", "oui": "non", "si": "no", "sí": "no",
}  # fmt: skip
"""Each word for the positive class, with its negative."""
_DENIALS = ("not", "non", "no", "none", "never", "without", "false", "negative")
_EMPTY_CELLS = ("", "null", "\\n", "na", "nan", "<na>", ".")
"""How programs write a cell that nobody filled in."""
_INVISIBLE = str.maketrans("", "", "\0\u200b\ufeff")


@dataclass(frozen=True)
class LabelRule:
    """How a corpus's classes came from its label ``column``, so that new labels are read alike.

    ``listed`` are the labels that ``index --positive`` made class 1, and ``blank_as_no`` is the
    spelling of an empty cell that it made class 0. ``wording`` gives classes in the user's words.
    ``classes`` is empty where they are not known.
    """

    classes: list[str] = field(default_factory=list)
    column: str = ""
    listed: list[str] = field(default_factory=list)
    blank_as_no: str | None = None
    wording: dict[str, str] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None, classes: Sequence[str] = ()) -> Self:
        """The stored rule, or with none the plain rule for these classes."""
        return cls(**stored) if stored else cls(list(classes))

    def describe(self, name: str) -> str:
        """A class as the user knows it: ``readmit = Yes``, or ``label = admitted or died``."""
        words = self.wording.get(name, name)
        return f"{self.column} = {words}" if self.column else words

    def truth(self, cells: pa.Array, positive: str, where: Callable[[int], str]) -> np.ndarray:
        """1 for each label of the class ``positive``, 0 for another, and -1 for none."""
        found, places = _distinct(cells)
        truths = [self.truth_of(label, positive) for label in found]
        if None in truths:
            row = int(np.argmax(places == truths.index(None)))
            raise SigtermsError(
                f"{where(row)}: the label {found[places[row]][:40]!r} is not one that the model "
                f"knows: {_shown(self.classes)}. Mend it, or name the right column with --label."
            )
        return np.array(truths, np.int8)[places]

    def truth_of(self, label: str, positive: str) -> int | None:
        """The same for one label, with None for a third beside two classes."""
        key = label_key(label)
        if self.listed:
            if _is_missing(key, self.listed) and key != self.blank_as_no:
                return -1
            return int(_lists_any(label, self.listed) == (positive == "1"))
        known = self.classes or [positive]
        if _is_missing(key, known):
            return -1
        if key_among(label, known) == label_key(positive) or _lists_any(label, [positive]):
            return 1
        is_known = key_among(label, known) in map(label_key, known)
        return 0 if is_known or len(known) != 2 else None


@dataclass(frozen=True)
class Labels:
    """``codes`` index the sorted ``classes``, with -1 for no label."""

    classes: list[str]
    codes: np.ndarray
    rule: LabelRule

    @property
    def positive(self) -> str | None:
        return default_positive(self.classes, np.bincount(self.codes[self.codes >= 0]))


def label_key(label: str) -> str:
    """What the spellings of one label have in common."""
    return _tidy(label, "NFKC").casefold()


def level_key(level: str) -> str:
    """What the spellings of a category have in common. Empty for a blank, ``NA`` or ``unknown``."""
    key = label_key(level)
    return "" if key in MISSING or key == "unknown" else key


def as_binary(label: str) -> str | None:
    """``"1"`` or ``"0"``, if the label is a way to say yes or no."""
    return _first_match(_BINARY, label)


def read_levels(values: pa.Array) -> tuple[list[str], np.ndarray]:
    """Sorted categories, each in its commonest spelling, and each value's, with -1 for missing."""
    found, places = _distinct(values)
    return _recode(_commonest_spellings(found, np.bincount(places)), places)


def read_labels(values: pa.Array, positive: Sequence[str] = (), column: str = "") -> Labels:
    """Classes from a column of text. See ``classify``."""
    return classify(*_distinct(values), positive, column)


def classify(
    found: Sequence[str], places: np.ndarray, positive: Sequence[str] = (), column: str = ""
) -> Labels:
    """Classes from the different labels ``found``, and each note's place among them.

    A column of nothing but ways to say yes and no has the classes 0 and 1. So has any column with
    ``positive``: 1 where the cell is, or lists, one of those labels.
    """
    counts = np.bincount(places, minlength=len(found))
    spellings = _commonest_spellings(found, counts)
    names = _class_names(spellings)
    if positive:
        known = sorted(set(filter(None, names)))
        rule = _listing_rule(found, known, positive, column)
        truths = [rule.truth_of(label, "1") for label in found]
        return Labels(*_recode([None if t == -1 else str(t) for t in truths], places), rule)
    classes, codes = _recode(names, places)
    rarest_first = np.argsort(counts, kind="stable").tolist()
    wording = {names[at]: spellings[at] for at in rarest_first}
    changed = {name: words for name, words in wording.items() if name and words and name != words}
    return Labels(classes, codes, LabelRule(classes, column, wording=changed))


def default_positive(
    classes: Sequence[str], sizes: Iterable[int], on_tie: str | None = None
) -> str | None:
    """The class to find if the user names none, or None where the data cannot tell.

    Of two classes it is the one that says yes, else the rarer. But of X and not X, a rarer "not X"
    may be the outcome (Non-survivor) or its absence (Not readmitted).
    """
    if len(classes) != 2:
        return None
    if yes := yes_of(classes):
        return yes
    (fewer, rarer), (more, commoner) = sorted(zip(sizes, classes, strict=True))
    if fewer == more:
        return None if _denies(rarer, commoner) or _denies(commoner, rarer) else on_tie
    return None if _denies(rarer, commoner) else rarer


def yes_of(classes: Sequence[str]) -> str | None:
    """Of two classes that say yes and no, in any words, the one that says yes."""
    if len(classes) != 2:
        return None
    for yes, no in (classes, classes[::-1]):
        # "COVID positive" and "COVID negative", or "1 - Yes" and "0 - No", differ by one word.
        first, second = set(_words(yes)), set(_words(no))
        own_words = " ".join(first - second - {"1"}), " ".join(second - first - {"0"})
        by_word = not _OPPOSITES.items().isdisjoint([(label_key(yes), label_key(no)), own_words])
        if by_word or (_digit(yes), _digit(no)) == ("1", "0"):
            return yes
    return None


def find_class(classes: Sequence[str], name: str | None) -> int:
    """The place among the classes of the one that a user named, or has yet to name."""
    if not name:
        raise SigtermsError(f"Say which class to find. Give --positive one of: {_shown(classes)}.")
    key, wanted = key_among(name, classes), _items(name)
    for other in classes:
        if label_key(other) != key and wanted and wanted <= _items(other):
            raise SigtermsError(
                f"The label {other[:60]!r} lists {name!r} too, and would count as negative. "
                f"To make every such note positive, run index again with --positive {name!r}."
            )
    for place, known in enumerate(classes):
        if label_key(known) == key:
            return place
    raise SigtermsError(f"There is no class {name!r}. Give --positive one of: {_shown(classes)}.")


def _commonest_spellings(found: Sequence[str], counts: np.ndarray) -> list[str | None]:
    """Each label as it is most often spelled, or None if it is missing."""
    spellings = [_tidy(label, "NFC") for label in found]
    totals: Counter[str] = Counter()
    for spelling, count in zip(spellings, counts.tolist(), strict=True):
        totals[spelling] += count
    names: dict[str, str] = {}
    for spelling in sorted(totals, key=lambda spelling: (-totals[spelling], spelling)):
        if (key := label_key(spelling)) not in MISSING:
            names.setdefault(key, spelling)
    return [names.get(label_key(spelling)) for spelling in spellings]


def _class_names(spellings: list[str | None]) -> list[str | None]:
    """Digits for a column of yes and no, or of 1 and -1. ``None`` beside those is missing."""
    others = {name for name in spellings if name and label_key(name) != "none"}
    digits = {name: _digit(name) for name in others}
    signs = {name: _first_match(_SIGNED, name) for name in others}
    if all(digits.values()) and any(map(as_binary, others)):
        names = digits
    elif set(signs.values()) == set(_SIGNED):
        names = signs
    elif yes_of(sorted(others)):
        names = {name: name for name in others}
    else:
        return spellings
    return [names.get(name) if name else None for name in spellings]


def _listing_rule(
    found: Sequence[str], classes: list[str], positive: Sequence[str], column: str
) -> LabelRule:
    """The rule for ``index --positive``. ``classes`` are those that the column has without it."""
    names = [name for given in positive for name in _split_names(given, classes)]
    items = set().union(*map(_items, classes))
    listed = [key_among(name, classes) for name in names]
    for name, key in zip(names, listed, strict=True):
        if key not in items and key not in map(label_key, classes):
            raise SigtermsError(
                f"No label in the column {column!r} is, or lists, {name!r}. "
                f"Give --positive some of: {_shown(sorted(items))}."
            )
    blank = None
    if all(_lists_any(name, listed) for name in classes):  # Nothing else says no.
        keys = set(map(label_key, found))
        blank = next((key for key in (*_EMPTY_CELLS, "none") if key in keys), None)
    words = " or ".join(names)
    return LabelRule(["0", "1"], column, listed, blank, {"1": words, "0": f"not {words}"})


def _split_names(given: str, classes: list[str]) -> list[str]:
    """``A,B`` is two labels, but ``Pneumonia, viral`` is one if the column has it."""
    parts = [part.strip() for part in given.split(",") if part.strip()]
    labels = {label_key(label) for name in classes for label in _entries(name)}
    stand_alone = all(label_key(part) in labels for part in parts)
    return [given] if ", " in given and label_key(given) in labels and not stand_alone else parts


def _entries(label: str) -> list[str]:
    """The entries of a list in brackets, or of one parted by ``|`` or ``;``."""
    if re.fullmatch(r"\[.*\]|\{.*\}", label := label.strip(), re.DOTALL):
        with suppress(ValueError):
            if isinstance(entries := json.loads(label), list):
                return list(map(str, entries))
        return [entry.strip(" '\"") for entry in label[1:-1].split(",")]
    return re.split("[|;]", label)


def _items(label: str) -> set[str]:
    """The keys of all that a label may list. A comma may part two labels, or be within one."""
    entries = _entries(label)
    return {label_key(item) for entry in entries for item in (entry, *entry.split(","))} - {""}


def _lists_any(label: str, names: Sequence[str]) -> bool:
    return not {key_among(label, names), *_items(label)}.isdisjoint(map(label_key, names))


def key_among(label: str, classes: Sequence[str]) -> str:
    """A label's key, as these classes would spell it: ``Yes`` is ``1`` among 0 and 1."""
    keys = list(map(label_key, classes))
    if label_key(label) in keys:
        return label_key(label)
    if all(map(_digit, keys)) and (digit := _digit(label)):
        return next((key for key in keys if _digit(key) == digit), digit)
    return (set(keys) <= set(_SIGNED) and _first_match(_SIGNED, label)) or label_key(label)


def _is_missing(key: str, classes: Sequence[str]) -> bool:
    return key in MISSING or (key == "none" and bool(all(map(_digit, classes)) or yes_of(classes)))


def _denies(label: str, other: str) -> bool:
    """Whether a label is "not" the other: ``Not readmitted``, ``NonSurvivor``, or a bare ``No``."""
    words, others = _words(label), _words(other)
    rest = [word for word in words if word not in _DENIALS]
    if rest != words and set(rest) <= set(others):
        return len(words) - len(rest) > sum(word in _DENIALS for word in others)
    return any("".join(words) == denial + "".join(others) for denial in _DENIALS)


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W_]+", label_key(label))


def _digit(label: str) -> str | None:
    return as_binary(label) or _INITIALS.get(label_key(label))


def _first_match(patterns: dict[str, re.Pattern[str]], label: str) -> str | None:
    key = label_key(label)
    return next((name for name, pattern in patterns.items() if pattern.fullmatch(key)), None)


def _tidy(label: str, form: Literal["NFC", "NFKC"]) -> str:
    return " ".join(unicodedata.normalize(form, label.translate(_INVISIBLE)).split())


def _shown(classes: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in classes[:30]) + (", ..." if len(classes) > 30 else "")


def _distinct(values: pa.Array) -> tuple[list[str], np.ndarray]:
    from sigterms.reading.arrays import distinct  # Finding a class does without Arrow.

    found, places = distinct(values)
    return found.to_pylist(), places


def _recode(names: Sequence[str | None], places: np.ndarray) -> tuple[list[str], np.ndarray]:
    levels = sorted({name for name in names if name is not None})
    codes: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    return levels, np.array([codes.get(name, -1) for name in names], np.int32)[places]
