"""Which column of an export plays each role: one with a usual name, or with telling values."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from sigterms.cohort import meanings
from sigterms.cohort.meanings import BLANK, UNCLEAR, Vocabulary, meaning_in, wording
from sigterms.reading.roles import PATIENT_NAMES

Test = Callable[[str, list[str]], bool]
"""Whether a column, given its name and some of its values, plays a role."""

USUAL_NAMES = {
    "id": "hadm_id stay_id encounter_id admission_id visit_id pat_enc_csn_id csn encntr_id "
    "spell_id hospital_provider_spell_number provspno encounter context_encounter",
    "group": " ".join(PATIENT_NAMES) + " person_id nhs_number token_person_id hesid subject",
    "admitted": "admittime admitted admit_date admission_date admission_time admit_ admission_ "
    "hosp_admsn_ reg_ admidate period_start start",
    "discharged": "dischtime discharged discharge_date discharge_time discharge_ hosp_disch_ "
    "disch_ disdate period_end end stop",
    "type": "admission_type admit_type adm_type hosp_admsn_type admission_method admimeth "
    "method_of_admission type_of_admission admission_priority priority",
    "encounter-class": "encounter_class patient_class class adt_pat_class pat_class enc_class "
    "visit_class stay_class base_class encntr_type_class encntr_class encounter_type encntr_type "
    "enc_type visit_type patient_type care_setting setting patient_classification classpat",
    "died": "hospital_expire_flag deathtime died died_in_hospital in_hospital_death expired "
    "death_date date_of_death dod discharge_disposition disposition disch_disposition disch_disp "
    "discharge_location discharge_destination disdest discharge_method dismeth discharge_status "
    "discharged_to hospitalization_discharge_disposition",
    "sex": "gender sex",
    "age": "age anchor_age age_at_admission admission_age admiage startage",
    "born": "dob birth_date date_of_birth birth_",
    "text": "text note_text note blob_contents",
    "note-type": "category note_type document_type doc_type ip_note_type report_type",
    "note-status": "iserror note_status doc_status document_status result_status report_status "
    "sign_status status",
    "note-id": "note_id document_id doc_id note_csn_id event_id report_id note_key",
    "note-line": "line line_number line_no line_num line_nbr line_seq note_line blob_seq_num",
    "note-date": "chartdate charttime storetime note_date note_time date note_ document_ created "
    "create_ authored written entry_ entered_ filed_ file_ signed_ sign_ verified_ performed_",
    # These three have no option.
    "stay-status": "encounter_status encntr_status enc_status stay_status visit_status status",
    "source": "admission_source admit_source admit_src admission_location source_of_admission",
    "death": "dod death_date date_of_death death_ deceased_",
}
# Each usual name is also tried with these endings, and one that ends in "_" only with them. Where a
# category comes twice, as in DISCH_DISP_NAME and DISCH_DISP_C, the one in words is taken.
_TIME_ENDINGS = "datetime dttm dt_tm at on date dt time instant instant_dttm local_dttm"
_CATEGORY_ENDINGS = (
    "name c_name desc description display disp cd_disp text coding_display coding_0_display "
    "code coding_code coding_0_code cd c flag yn ind id"
)
TIMES = ("admitted", "discharged", "born", "death", "note-date")
_CATEGORIES = ("type", "encounter-class", "died", "sex", "note-type", "note-status", "stay-status")
_ENDINGS = dict.fromkeys(TIMES, _TIME_ENDINGS) | dict.fromkeys(_CATEGORIES, _CATEGORY_ENDINGS)
_ENDINGS |= dict.fromkeys(("id", "group"), "reference 0_reference")

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]|\d{{1,4}}[-/. ]?{_MONTH}[-/. ]?|{_MONTH} \d\d?,? )\d\d(\d\d)?\b.*|"
    r"\d{4}-\d\d-\d\dt.*"
)
_PACKED_DATE = r"20\d\d(0\d|1[012])[0-3]\d(\d{4}|\d{6})?"
_CLOCK = r"\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?|([01]?\d|2[0-3])?[0-5]\d|\d"
_OF_SOMETHING_ELSE = (
    "prev|prior(?!ity)|next|source|src|from|origin|refer(?!ence)|follow|appoint|order|request|"
    "bill|claim|insur|payer|vital|current|^(is)?alive$"
)
_VAGUE = ("stay-status", "note-status", "note-type")
"""Roles whose usual names, such as "status", are also given to other columns."""
_NOT_OF_WRITING = "birth|dob|death|dod|adm|disch|arriv|extract|export|load|until|expir"


def named(names: Sequence[str], role: str) -> list[str]:
    """The columns that have a usual name for a role, the likeliest first."""
    by_key = {key(name): name for name in reversed(names)}
    found = []
    for usual in USUAL_NAMES[role].split():
        endings = [""] * (not usual.endswith("_")) + _ENDINGS.get(role, "").split()
        spellings = [key(usual + ending) for ending in endings]
        found += [by_key[spelling] for spelling in spellings if spelling in by_key][:1]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """What ``period.start``, ``Period Start`` and ``PERIOD_START`` have in common."""
    return re.sub(r"[\W_]", "", name.casefold())


def recognised(sample: dict[str, list[str]], role: str) -> list[str]:
    """The columns whose different values show them to play a role, whatever they are called."""
    if role not in _SIGNS:
        return []
    others = [other for other in USUAL_NAMES if other != role and other not in _VAGUE]
    taken = {name for other in others for name in named(list(sample), other)}
    return [
        name
        for name, values in sample.items()
        if name not in taken
        and not re.search(_OF_SOMETHING_ELSE, key(name))
        and _SIGNS[role](name, values)
    ]


def are_clocks(values: list[str]) -> bool:
    """Times of day, with no date."""
    return _mostly(values, _CLOCK)


def _mostly(values: list[str], pattern: str) -> bool:
    return 2 * sum(bool(re.fullmatch(pattern, value.lower())) for value in values) > len(values)


def _worded(vocabulary: Vocabulary, *signs: str) -> Test:
    """A test that most of a column's values are understood, and that it has each of the signs."""

    def test(name: str, values: list[str]) -> bool:
        words = {wording(value) for value in values} - {BLANK}
        flags = meanings.flag_words(name, words)
        if words & set(flags):
            words = set(flags.values())
        if not all(any(re.fullmatch(sign, word) for word in words) for sign in signs):
            return False
        return 2 * sum(meaning_in(vocabulary, word) != UNCLEAR for word in words) > len(words)

    return test


def _are_classes(name: str, values: list[str]) -> bool:
    in_hl7_letters = {"I", "O"} <= set(values) <= set("IOEPRBCNU")
    in_words = _worded(meanings.CLASS, "in ?patients?( encounter| stay)?|inpt|imp|ip")
    return in_hl7_letters or in_words(name, values)


def _are_line_numbers(name: str, values: list[str]) -> bool:
    like_one = r"(text|note|doc)?(line|segment|chunk|piece|part)(no|nr|num|nbr|number|seq|index)?"
    return bool(re.fullmatch(like_one, key(name))) and _mostly(values, r"\d+")


def _are_dates(values: list[str]) -> bool:
    return _mostly(values, f"{_DATE}|{_PACKED_DATE}")


_KINDS_OF_NOTE = (
    r"summ\w*|notes?|letter|report|addend\w+|consult\w*|progress|nursing|radiology|imaging|"
    r"instructions|h p|history|operative|procedure|assessment|plan|pathology|ecg|echo"
)
_SIGNS: dict[str, Test] = {
    "encounter-class": _are_classes,
    "type": _worded(
        meanings.URGENCY,
        f"(\\w+ )?({meanings.PLANNED}).*",
        "(\\w+ )?(emer|urgent|acute|non ?elective|unplanned|unscheduled).*",
    ),
    "died": _worded(
        meanings.DISPOSITION,
        f"(patient )?({meanings.DEATH})\\b.*|home (with|or) .*|(discharged|transfer\\w*) to .*",
    ),
    "stay-status": _worded(meanings.STAY_STATUS, f".*({meanings.VOID})|no show"),
    "note-status": _worded(meanings.STATUS, f"signed|final|auth verified|.*({meanings.VOID})"),
    "note-line": _are_line_numbers,
    "note-type": _worded(
        [("note", _KINDS_OF_NOTE)], r"(\w+ ){0,2}(summary|addendum|progress notes?|letter)( \w+)?"
    ),
    "note-date": lambda name, values: (
        not re.search(_NOT_OF_WRITING, key(name)) and _are_dates(values)
    ),
    "death": lambda name, values: (
        bool(re.search("death|died|deceas", key(name))) and _are_dates(values)
    ),
}
