"""Invented discharge notes in MIMIC's shape, with a weak signal of readmission.

Patients have chronic illnesses and stays have events. These set the risk, and the notes mention
them, but not always, and they deny those that are absent. Most of the outcome is chance.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.writing import csv_text, write_text

BASE_LOG_ODDS = -3.2
MENTIONED, DENIED, MISTYPED = 0.85, 0.03, 0.02
AGE_BANDS = np.array(["18-44", "45-64", "65-79", "80+"])

# A finding's share of patients or stays, its effect on the log odds, and its wordings.
Finding = tuple[float, float, str]
ILLNESSES: list[Finding] = [
    (0.07, 1.1, "renal failure on dialysis|dialysis three times weekly|ESRD on dialysis"),
    (0.14, 0.8, "congestive heart failure|congestive cardiomyopathy|congestive failure (CHF)"),
    (0.05, 1.0, "cirrhosis with ascites|alcoholic cirrhosis|cirrhosis with varices"),
    (0.11, 0.65, "COPD on home oxygen|severe COPD|COPD with emphysema"),
    (0.05, 1.0, "metastatic cancer|metastatic disease on chemotherapy"),
    (0.24, 0.3, "diabetes|diabetes on insulin|diabetes with neuropathy"),
    (0.08, 0.25, "dementia|vascular dementia"),
    (0.45, 0.0, "hypertension|essential hypertension|HTN"),
    (0.25, 0.0, "hyperlipidemia|raised cholesterol"),
    (0.15, 0.0, "osteoarthritis|gout|hypothyroidism|reflux|glaucoma|migraine|psoriasis"),
]
EVENTS: list[Finding] = [
    (0.035, 1.2, "a tracheostomy for slow weaning|a tracheostomy and feeding tube"),
    (0.09, 0.7, "sepsis needing pressors|sepsis with bacteremia|sepsis from a line"),
    (0.07, 0.6, "aspiration pneumonia|recurrent aspiration"),
    (0.04, 0.9, "nonadherence to treatment|nonadherence and missed appointments"),
    (0.10, 0.25, "delirium|nocturnal delirium"),
    (0.20, 0.0, "constipation|a transient rash|insomnia|low potassium|mild nausea|a headache"),
]
RECOVERY: list[Finding] = [
    (0.30, -0.9, "An uneventful recovery followed.|The stay was uneventful."),
    (0.30, -0.7, "Walking independently on the ward.|Climbs stairs independently."),
    (0.25, -0.5, "Has a supportive family.|A supportive spouse helps at home."),
    (0.18, 0.45, "Leaves for a skilled nursing facility.|Goes to a rehabilitation facility."),
]
SYMPTOMS = (
    "chest pain|dyspnea|fever|cough|abdominal pain|vomiting|dizziness|palpitations|weakness|"
    "back pain|leg swelling|confusion|diarrhea|syncope|fatigue|chills|hematuria|weight loss"
)
EXAMINATION = (
    "Lungs were clear on both sides.|Faint crackles at the bases.|The abdomen was soft.|"
    "Heart sounds were regular, without murmur.|Alert and oriented.|Trace ankle edema.|"
    "Pupils were equal and reactive.|The skin was warm and dry.|Mucous membranes were moist.|"
    "Pulses were palpable in both feet.|Mild tenderness, no guarding.|The neck was supple."
)
TESTS = (
    "chest film|head CT|echocardiogram|ECG|urinalysis|renal ultrasound|blood count|liver panel|"
    "troponin|lactate|thyroid screen|clotting profile|abdominal MRI|venous doppler|sputum culture"
)
RESULTS = "was normal|was unchanged|showed nothing acute|was borderline|will be repeated in clinic"
CARE = (
    "Fluids were given overnight.|Pain was controlled with tablets.|The diet was advanced.|"
    "Electrolytes were replaced as needed.|Physical therapy saw the patient.|"
    "Home medicines were resumed.|Telemetry showed sinus rhythm.|Antibiotics were narrowed.|"
    "Cardiology was consulted.|Blood pressure stayed in range.|The catheter was removed.|"
    "A dietitian gave advice.|Symptoms eased over several days.|The plan was explained."
)
DRUGS = (
    "aspirin|metoprolol|lisinopril|atorvastatin|omeprazole|acetaminophen|senna|amlodipine|"
    "levothyroxine|sertraline|gabapentin|warfarin|tamsulosin|thiamine|allopurinol|docusate"
)


def make_notes(notes: int = 6000, seed: int = 0) -> dict[str, list[Any]]:
    """Invent labelled discharge notes, the same for the same seed. About 7.5% are positive.

    Returns the columns ``hadm_id, subject_id, text, readmit, sex, age_band, admission_type``
    as lists, which ``pandas.DataFrame`` takes as they are.

    >>> columns = make_notes(100)
    >>> len(columns["text"]), sorted(set(columns["readmit"]))
    (100, [0, 1])
    """
    if notes < 1:
        raise SigtermsError(f"Ask for at least one note, not {notes}.")
    rng = np.random.default_rng(seed)
    frailty = rng.normal(size=notes)
    illnesses = _occurring(rng, ILLNESSES, frailty)
    stays = rng.geometric(0.9 / (1 + 0.4 * illnesses @ _effects(ILLNESSES)))
    patient = np.repeat(np.arange(notes), stays)[:notes]
    ages = np.clip(rng.normal(63 + 6 * frailty, 15), 18, 97).astype(int)[patient]
    female = (rng.random(notes) < 0.47)[patient]
    elective = rng.random(notes) < 0.16
    events = _occurring(rng, EVENTS, frailty[patient])
    recovery = _occurring(rng, RECOVERY, frailty[patient])

    log_odds = BASE_LOG_ODDS + 0.15 * frailty[patient] - 0.4 * elective
    log_odds += (illnesses @ _effects(ILLNESSES))[patient]
    log_odds += events @ _effects(EVENTS) + recovery @ _effects(RECOVERY)
    readmit = rng.logistic(size=notes) < log_odds

    kinds = np.where(elective, "ELECTIVE", np.where(rng.random(notes) < 0.1, "URGENT", "EMERGENCY"))
    history = _mentions(rng, ILLNESSES, illnesses, "- {}\n", "- no history of {}\n")
    parts = [
        *_opening(rng, ages, female, kinds),
        "\n\nPast Medical History:\n",
        *(lines[patient] for lines in history),  # Copied forward from stay to stay.
        *_work_up(rng, notes),
        "\n\nBrief Hospital Course:\n",
        *_mentions(rng, EVENTS, events, "The patient had {}. ", "There was no sign of {}. "),
        *(_pick(rng, hand, notes, "{} ", share=0.8) for hand in _dealt(CARE, 7)),
        *_mentions(rng, RECOVERY, recovery, "{} "),
        "\n\nDischarge Medications:\n",
        *(lines[patient] for lines in _medications(rng, notes)),
        "\nFollowup Instructions:\nSee Dr. [**Last Name (STitle) ",
        rng.integers(100, 9999, notes),
        "**] in ",
        _pick(rng, "one week|two weeks|ten days|a month", notes),
        ". Call [**Telephone/Fax (1) 100**] with any concern.\n",
    ]
    columns = [[part] * notes if isinstance(part, str) else part.tolist() for part in parts]
    return {
        "hadm_id": list(range(100_001, 100_001 + notes)),
        "subject_id": (patient + 1001).tolist(),
        "text": ["".join(map(str, row)) for row in zip(*columns, strict=True)],
        "readmit": readmit.astype(int).tolist(),
        "sex": np.where(female, "F", "M").tolist(),
        "age_band": age_bands(ages).tolist(),
        "admission_type": kinds.tolist(),
    }


def write_notes(path: Path, notes: int = 6000, seed: int = 0) -> None:
    """Save ``make_notes`` as a CSV file that ``sigterms index`` reads with no flags."""
    columns = make_notes(notes, seed)
    write_text(Path(path), csv_text([list(columns), *zip(*columns.values(), strict=True)]))


def age_bands(ages: np.ndarray | int) -> np.ndarray:
    return AGE_BANDS[np.searchsorted([45, 65, 80], ages, side="right")]


def _effects(findings: Sequence[Finding]) -> np.ndarray:
    return np.array([effect for _, effect, _ in findings])


def _occurring(
    rng: np.random.Generator, findings: Sequence[Finding], frailty: np.ndarray
) -> np.ndarray:
    """Who has each finding. The frail have more of the harmful ones, and fewer of the others."""
    shares = np.array([share for share, _, _ in findings])
    chances = shares * np.exp(0.3 * np.outer(frailty, np.sign(_effects(findings))))
    return rng.random(chances.shape) < chances


def _pick(
    rng: np.random.Generator, choices: str, count: int, form: str = "{}", share: float = 1.0
) -> np.ndarray:
    """One of the choices for ``share`` of the notes, now and then with two letters swapped."""
    right = choices.split("|")
    wrong = [_mistyped(text, place) for place in rng.random(4) for text in right]
    wordings = np.array([*map(form.format, right + wrong), ""], object)
    typo = (rng.random(count) < MISTYPED) * rng.integers(1, 5, count)
    picked = rng.integers(len(right), size=count) + typo * len(right)
    return wordings[np.where(rng.random(count) < share, picked, -1)]


def _dealt(choices: str, hands: int) -> list[str]:
    """The choices, shared out so that no note has one twice."""
    return ["|".join(choices.split("|")[hand::hands]) for hand in range(hands)]


def _mistyped(text: str, place: float) -> str:
    at = int(place * (len(text) - 1))
    pair = text[at : at + 2]
    return text[:at] + pair[::-1] + text[at + 2 :] if pair.isalpha() else text


def _mentions(
    rng: np.random.Generator,
    findings: Sequence[Finding],
    present: np.ndarray,
    form: str,
    denial: str = "",
) -> list[np.ndarray]:
    return [
        np.where(
            has,
            _pick(rng, wordings, len(has), form, MENTIONED),
            _pick(rng, wordings, len(has), denial, DENIED * share / 0.1),
        )
        for (share, _, wordings), has in zip(findings, present.T, strict=True)
    ]


def _opening(
    rng: np.random.Generator, ages: np.ndarray, female: np.ndarray, kinds: np.ndarray
) -> list[Any]:
    count, symptoms = len(ages), _dealt(SYMPTOMS, 5)
    admitted = np.datetime64("2100-01-01") + rng.integers(36_500, size=count)
    return [
        *("Admission Date: [**", admitted, "**]  Discharge Date: [**"),
        *(admitted + rng.geometric(0.15, count), "**]\n\nService: "),
        _pick(rng, "MEDICINE|SURGERY|CARDIOLOGY|NEUROLOGY", count),
        *("\n\nHistory of Present Illness:\nThis ", ages, " year old "),
        np.where(female, "woman", "man"),
        " came to [**Hospital1 18**] ",
        np.where(kinds == "ELECTIVE", "for an elective procedure, after", "with"),
        _pick(rng, "two days|a week|several hours|some months", count, " {} of "),
        _pick(rng, symptoms[0], count),
        _pick(rng, symptoms[1], count, " and {}", share=0.6),
        _pick(rng, symptoms[2], count, ". The patient denies {}"),
        _pick(rng, symptoms[3], count, " or {}. "),
        _pick(rng, symptoms[4], count, "No {} was reported by [**Name (NI) 52**].", share=0.6),
    ]


def _work_up(rng: np.random.Generator, count: int) -> list[Any]:
    parts = [
        *("\nPhysical Exam:\nPulse ", rng.integers(55, 120, count), ", saturation "),
        *(rng.integers(90, 100, count), "% on room air. "),
        *(_pick(rng, hand, count, "{} ", share=0.8) for hand in _dealt(EXAMINATION, 6)),
        "\n\nPertinent Results:\n",
    ]
    for hand in _dealt(TESTS, 5):
        parts += [_pick(rng, hand, count, "The {} "), _pick(rng, RESULTS, count, "{}. ")]
    return parts


def _medications(rng: np.random.Generator, count: int) -> list[np.ndarray]:
    doses = "5 mg PO daily|10 mg PO daily|25 mg PO twice a day|40 mg PO at night"
    return [
        _pick(rng, hand, count, f"{line}. {{}} ") + _pick(rng, doses, count, "{}\n")
        for line, hand in enumerate(_dealt(DRUGS, 4), 1)
    ]
