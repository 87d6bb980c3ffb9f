"""What the words and codes in an export's columns of categories mean.

A vocabulary lists meanings with their wordings, and the first that is found in a value decides.
The user's ``--meaning`` comes before them all. A value that nothing explains is unclear.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from sigterms.cohort.fields import Fields
from sigterms.errors import SigtermsError
from sigterms.reading.arrays import distinct
from sigterms.reading.columns import name_key
from sigterms.reading.labels import label_key, level_key

MEANINGS = ("died", "transfer", "inpatient", "void", "other")
UNCLEAR = "unclear"
BLANK = "blank"
MOST_LISTED = 30

Vocabulary = list[tuple[str, str]]

_NOT = "(not|non|no|never|un) ?"
_NO_ANSWER = (
    "^blank$|^none$|unknown|not (known|available|recorded|specified|stated|applicable)|unspecified|"
    "missing|unavailable|no information"
)
DEATH = (
    "died?|dead|death|deceased|expired?|exp|passed away|"
    "morgue|mortuary|funeral|rip|doa|still ?b\\w+"
)
_CARE_HOME = (
    "nursing|snf|icf|(care|residential|rest|group) home|residential|hospice|swing bed|aged care|"
    "assisted living|(intermediate|custodial|foster) care"
)
_AFTER_CARE = (
    "rehab\\w*|irf|ltac?h?|ltch?|long( term)?|chronic|sub ?acute|post ?acute|convalesc\\w+"
)
_HOSPITAL = "(?<!from )(?<!from the )(hospitals?|(?<!^)hosp|acute|inpatient|trust|medical cent\\w+)"
_TRANSFER = "transfer\\w*|xfer|tran"
_BETWEEN_HOSPITALS = (
    f"({_TRANSFER}).* ({_HOSPITAL}|hospital)|(hospital|inter ?(hospital|facility)) transfer|"
    f"^(\\w+ )?({_TRANSFER})( in| out)?$"
)
_GONE_HOME = (
    "home|self|routine|residence|house|living|"
    "advice|aadvice|ama|dama|lama|left|eloped|absconded|family|relatives?|"
    "community|shelter|homeless|hostel|jail|prison|penal|court|police|law enforcement|custody|"
    "correctional|still (a |an |in )?(in)?patient|outpatient|^discharged?( from( the)? hospital)?$"
)
VOID = (
    "deleted?|error|erroneous|inerror|retracted|void(ed)?|cancell?ed|withdrawn|removed|revoked|"
    "rescinded|invalid(ated)?|superseded|replaced|obsolete|struck|wrong (patient|chart)|misfiled|"
    "uncharted"
)

DISPOSITION: Vocabulary = [
    ("other", f"{_NOT}transfer\\w*"),
    ("alive", f"{_NOT}({DEATH})|({DEATH}) (no|n|false|0)|^(no|false)$"),
    ("died", f"{DEATH}|{_NOT}(alive|living|surviv\\w+)|^(yes|true)$"),
    ("other", f"{_CARE_HOME}|home"),
    ("transfer", _BETWEEN_HOSPITALS),
    ("other", _AFTER_CARE),
    ("transfer", _HOSPITAL),
    (BLANK, _NO_ANSWER),
    ("alive", "alive|lived|surviv\\w+|recovered|improved|stable|clinical (advice|consent)"),
    ("other", _GONE_HOME),
    ("elsewhere", f"{_TRANSFER}|facility|institution|other|oth|hcf|psy\\w*|elsewhere|ward|unit"),
]
"""``alive`` does not say where the patient went. ``elsewhere`` may or may not be a hospital."""
ARRIVAL: Vocabulary = [
    ("other", f"{_NOT}transfer|{_CARE_HOME}|home"),
    ("transfer", f"{_BETWEEN_HOSPITALS}|(other|another|outside|different) (acute )?hospital"),
    ("other", ""),
]
"""Whether a type or source of admission says that the patient came from another hospital."""
PLANNED = "elective|planned|scheduled|booked|waiting list|surgical same day admission|pre ?arranged"
URGENCY: Vocabulary = [
    ("newborn", "^(newborn|new born|birth)$"),
    ("other", f"{_NOT}({PLANNED})"),
    ("planned", f"{_NOT}emergen\\w+"),
    (UNCLEAR, f"{_NOT}(urgent|acute)"),
    ("planned", f"{PLANNED}|preplanned|elect?|day (case|surgery)"),
    ("other", "emer\\w*|urgent|acute|trauma|er|ed|a e|accident|direct|observation|walk in|other"),
    ("other", f"{_TRANSFER}|maternity|obstetric|labou?r|delivery|birth|newborn|{_NO_ANSWER}"),
    ("other", "(in|out) ?patient"),
]
_BOOKING = r"pre ?(admi\w+|reg\w*|inpatient)"
CLASS: Vocabulary = [
    ("other", f"{_NOT}(admitted|inpatient)|{_BOOKING}|prenc|day (case|surgery)"),
    ("inpatient", "in ?patient|inpt|ip|imp|observation|obs|obsenc|^(acute|nonac|newborn)$"),
    ("other", "out ?patient|outpt|op|amb|ambulatory|clinic|office|regular (day|night)"),
    ("inpatient", "admission|admit(ted)?|hospitali[sz](ed|ation)|overnight"),
    ("emergency", "emergency|emer|ed|er|a e"),
    ("other", "urgent ?care|tele\\w+|phone|virtual|video|vr|home|hh|wellness|recurring|series|lab"),
    ("other", "laboratory|imaging|radiology|therapy|appointment|consult\\w*|specimen|same day"),
    ("other", "day (patient|care|hospital)|daycase|snf|nursing|hospice|primary care|pharmacy"),
]
STATUS: Vocabulary = [
    ("other", f"{_NOT}(in )?({VOID})"),
    ("void", f"{VOID}|not valid"),
    (
        "other",
        "(un|co|e)?sign\\w*|final\\w*|(in)?complete\\w*|(un)?auth\\w*|(un)?verified|attested",
    ),
    ("other", "addend\\w+|amended|appended|modified|corrected|revised|edited|updated|approved"),
    ("other", "current|active|valid|ok|available|filed|published|released|reviewed|closed|locked"),
    ("other", f"draft|prelim\\w*|pend\\w+|shared|transcribed|dictated|in progress|{_NO_ANSWER}"),
]
STAY_STATUS: Vocabulary = [
    ("void", f"^(planned|scheduled|booked|{_BOOKING}|pending admission|no show|did not attend)$"),
    *STATUS,
    ("other", "finished|discharged?|admitted|admission|arrived|triaged|on ?leave|open"),
]
"""A stay that was only booked is void too, since it did not take place."""


_YES, _NO = ("1", "y", "yes", "t", "true"), ("0", "n", "no", "f", "false")
_IN_HOSPITAL = "inpatient|inhospital|hospital|atdischarge|discharged?"
_RECORD = "enc|encounter|visit|stay|admission|note|doc|document|record|row"
_FLAGS = {
    "inpatient|inpt|ip": ("inpatient", "outpatient"),
    "outpatient": ("outpatient", "inpatient"),
    "(elective|planned)(admission)?": ("elective", "unplanned"),
    "(nonelective|unplanned)(admission)?": ("unplanned", "elective"),
    f"({_RECORD})?((entered)?(in)?error|deleted?|void(ed)?|retracted|cancell?ed)": (
        "deleted",
        "valid",
    ),
    f"({_IN_HOSPITAL})?(death|died|expired?)({_IN_HOSPITAL})?": ("died", "alive"),
    f"deceased({_IN_HOSPITAL})|({_IN_HOSPITAL})mortality": ("died", "alive"),
    f"({_IN_HOSPITAL})?(alive|survived)({_IN_HOSPITAL})?": ("alive", "died"),
}
"""Names of columns of yes and no, with the words that yes and no stand for in them."""
DEATH_FLAG: Vocabulary = [
    ("died", f"^({'|'.join(_YES)})$"),
    ("other", f"^({'|'.join(_NO)}|{BLANK})$"),
]


def flag_words(name: str, words: Iterable[str]) -> dict[str, str]:
    """What yes and no stand for in a column such as IS_INPATIENT. Empty if it is no such flag."""
    if all(word in _YES + _NO or not is_code(word) for word in words):
        for pattern, (yes, no) in _FLAGS.items():
            if re.fullmatch(f"(is|was)?({pattern})(flag|yn|ind)?", name_key(name)):
                return dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, no)
    return {}


@lru_cache(maxsize=4096)
def wording(value: str) -> str:
    """A value in plain lower-case words. A number loses its padding, as a code does in a sheet."""
    key = re.sub(r"^0*(\d+)([.,]0+)?(e\+0+)?$", r"\1", level_key(value))
    return " ".join(re.findall(r"[^\W_]+", key)) or BLANK


def is_code(word: str) -> bool:
    return len(word) <= 2 or not re.search(r"[^\W\d]{2}", word)


def fits(values: pa.Array, pattern: str) -> np.ndarray:
    """Which values of a column of categories have a wording that matches the whole pattern."""
    found, places = distinct(values)
    fitting = [bool(re.fullmatch(pattern, wording(value))) for value in found.to_pylist()]
    return np.array(fitting, bool)[places]


def any_of(values: Sequence[str]) -> str:
    return "|".join(re.escape(wording(value)) for value in values)


@dataclass(frozen=True)
class Categories:
    """A column's different ``values``, the meaning of each, and each record's place among them."""

    fields: Fields
    name: str
    values: list[str]
    meanings: list[str]
    places: np.ndarray

    def mean(self, *meanings: str) -> np.ndarray:
        return np.isin(self.meanings, meanings)[self.places]

    def codes(self) -> np.ndarray:
        """The records that hold a code which nothing explains."""
        coded = np.array([is_code(wording(value)) for value in self.values], bool)
        return coded[self.places] & self.mean(UNCLEAR)

    def shown(self, records: np.ndarray) -> list[str]:
        """The values of some records, for a message. A long one might be a note."""
        values = {wording(self.values[p]): self.values[p] for p in np.unique(self.places[records])}
        return [
            (value.strip(". ") or BLANK) if len(value) <= 120 else "(long text)"
            for _, value in sorted(values.items())[:MOST_LISTED]
        ]

    def refuse(self, records: np.ndarray, question: str, choices: str) -> None:
        if not records.any():
            return
        shown = self.shown(records)
        example = shlex.quote(f"{shown[0]}={choices.split()[0].strip(',')}")
        self.fields.refuse(
            records,
            self.name,
            f"holds a code or an unclear word, and it is not known {question}: "
            f"{', '.join(shown)}. Say whether each means {choices}, as in --meaning {example}.",
        )


def any_mean(columns: list[Categories], meaning: str, count: int) -> np.ndarray:
    """The records that have a meaning in any of some columns."""
    return np.any([np.zeros(count, bool), *(column.mean(meaning) for column in columns)], axis=0)


class Meanings:
    """What the user said with ``--meaning WORD=died``, or for one column, ``COLUMN:WORD=died``."""

    def __init__(self, given: Sequence[str]) -> None:
        self._given: list[tuple[str, str]] = []
        self._used_in: dict[tuple[str, str], str] = {}
        for entry in given:
            word, equals, meaning = entry.rpartition("=")
            if not equals or label_key(meaning) not in MEANINGS:
                raise SigtermsError(
                    f"--meaning {entry!r} must be WORD=MEANING, where the meaning is "
                    f"{', '.join(MEANINGS[:-1])} or {MEANINGS[-1]}."
                )
            self._given.append((word, label_key(meaning)))

    def read(self, fields: Fields, name: str, vocabulary: Vocabulary) -> Categories:
        found, places = distinct(fields.values[name])
        values = found.to_pylist()
        possible = {meaning for meaning, _ in vocabulary}
        words = list(map(wording, values))
        flags = flag_words(name, words)
        meanings = [
            self._said(name, word, possible) or meaning_in(vocabulary, flags.get(word, word))
            for word in words
        ]
        return Categories(fields, name, values, meanings, places)

    def unused(self) -> list[str]:
        return [
            f"--meaning {word}={meaning} explains nothing in this export."
            for word, meaning in self._given
            if (word, meaning) not in self._used_in
        ]

    def _said(self, name: str, word: str, possible: set[str]) -> str | None:
        """One code may be ``inpatient`` in one column and ``other`` in the next."""
        here = [(text, meaning) for text, meaning in self._given if meaning in possible]
        said = [entry for entry in here if _names_column_and_word(entry[0], name, word)]
        if not said:
            said = [entry for entry in here if word in _words(entry[0])]
            for text, meaning in said:
                first = self._used_in.get((text, meaning), name)
                if meaning != "other" and first != name and is_code(word):
                    raise SigtermsError(
                        f"The code {word} is in both {first!r} and {name!r}. Say which column "
                        f"you mean, as in --meaning {shlex.quote(f'{first}:{text}={meaning}')}."
                    )
        self._used_in |= dict.fromkeys(said, name)
        special = sorted({meaning for _, meaning in said} - {"other"})
        if len(special) > 1:
            raise SigtermsError(
                f"--meaning says that {word!r} is {' and '.join(special)}. Give one."
            )
        return special[0] if special else "other" if said else None


def meaning_in(vocabulary: Vocabulary, word: str) -> str:
    found = (meaning for meaning, pattern in vocabulary if re.search(rf"\b({pattern})\b", word))
    return next(found, UNCLEAR)


def _words(text: str) -> list[str]:
    """Several codes may be given at once, as in ``01,03,06=other``."""
    codes = [wording(part) for part in text.split(",")]
    return codes if all(map(is_code, codes)) else [wording(text)]


def _names_column_and_word(text: str, name: str, word: str) -> bool:
    column, colon, rest = text.partition(":")
    return bool(colon) and name_key(column) == name_key(name) and word in _words(rest)
