"""Words that fit the data, and how figures are written."""

import re
from dataclasses import dataclass
from typing import Any, Self

VERDICTS = {
    "holds": "The model holds.",
    "recalibrate": "Recalibrate the model.",
    "train_again": "Train the model again.",
    "unknown": "Whether the model holds cannot be told.",
}
_PATIENT = re.compile(r"(?<![a-z])(subject.?id|patient|pat.?id|mrn)", re.IGNORECASE)
_READMISSION = re.compile(r"re_?admi", re.IGNORECASE)
_PLAIN_READMISSION = re.compile(
    r"(re.?admi(t|ts|tted|ssion|ssions)?|is|was|has|flag|label|within|in|unplanned|days?|d|\d|[\W_])*",
    re.IGNORECASE,
)
_QUOTED_OR_NOTE = re.compile(r"""(?P<quoted>"[^"]*"|\B'[^']*')|\bnote(?=s?\b)""")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


@dataclass(frozen=True)
class Words:
    """What to call the ``texts``, those who are ``flagged``, the positive ``events``, and so on."""

    text: str
    flagged: str
    groups: str
    events: str
    positive: str
    negative: str
    clinical: bool

    @classmethod
    def of(cls, source: dict[str, Any], classes: list[str], positive: str) -> Self:
        """``source`` is a corpus's: its ``columns``, and any ``label_rule`` and ``cohort``."""
        columns, rule = {"label": "label"} | source["columns"], source.get("label_rule") or {}
        if rule.get("listed"):  # Class 1 is then whatever the user named, which may be "No".
            positive = rule["wording"].get(positive, positive)
        has_patients = bool(_PATIENT.search(columns.get("group", "")))
        is_readmission = bool(_READMISSION.search(columns["label"]))
        groups, clinical = "patients" if has_patients else "groups", has_patients or is_readmission
        text = "note" if clinical else "document"
        means_yes = is_readmission and _PLAIN_READMISSION.fullmatch(columns["label"])
        if means_yes and positive == "1" and sorted(classes) == ["0", "1"]:
            flagged = "stays" if source.get("cohort") else "notes"
            return cls(text, flagged, groups, "readmissions", "readmitted", "not readmitted", True)
        if sum(map(str.isalpha, positive)) > 1 or columns["label"].lower() == "label":
            name = f"labelled “{shorten(positive)}”"
        else:
            name = f"marked “{shorten(columns['label'], 24)} = {shorten(positive, 12)}”"
        return cls(text, f"{text}s", groups, f"{text}s {name}", name, "the rest", clinical)

    @property
    def texts(self) -> str:
        return f"{self.text}s"

    def reword(self, message: str) -> str:
        """A message meant for the terminal, with this page's word for notes, outside quotes."""
        return _QUOTED_OR_NOTE.sub(lambda found: found["quoted"] or self.text, message)


def shorten(text: object, length: int = 32) -> str:
    """A user's label or term, on one line of bounded length."""
    line = _UNPRINTABLE.sub(" ", str(text))
    return line if len(line) <= length else line[: length - 1] + "…"


def percent(share: float, places: int = 1) -> str:
    """A share that is neither none nor all never reads as 0% or 100%."""
    while places < 4 and 0 < share < 1 and round(100 * share, places) in (0, 100):
        places += 1
    return f"{share:.{places}%}"


def headline(result: dict[str, Any], words: Words) -> tuple[str, str]:
    """The answer, and what to hold it against. A model that cannot be trusted says only that."""
    saved = result["saved"]
    if result["warning"]:
        verdict, _, reason = words.reword(result["warning"]).partition(": ")
        return f"{verdict}.", reason[:1].upper() + reason[1:]
    if not saved["flagged"]:
        return (
            f"At its cut-off, the model flags no test {words.text}.",
            f"So it catches none of the {words.events}.",
        )
    flagged, caught = percent(saved["flagged"], 0), percent(saved["recall"], 0)
    events = words.events.replace(f"{words.flagged} ", "those ", 1)
    answer = f"Flag {flagged} of {words.flagged}, and catch {caught} of {events}."
    if gap := result["models"][saved["name"]].get("versus_baseline"):
        score = result["models"]["baseline"]
        theirs, ours = score["recall"], score["recall"] + gap["recall"]
        return answer, (
            f"The score “{shorten(score['column'])}” flags {percent(score['flagged'], 0)} and "
            f"catches {percent(theirs, 0)}; flagging as many, the model catches {percent(ours, 0)}."
        )
    return answer, f"Flagging as many by chance would catch {flagged}."
