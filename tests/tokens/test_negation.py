"""Model-labelled sentences: a word is marked with ~ if it must be negated, and + if it must not."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sigterms.tokens.batches import from_python
from sigterms.tokens.counting import count_terms
from sigterms.tokens.settings import TokenizerSettings

BEFORE = [
    "No ~chest ~pain. Has +cough",
    "denies ~fever, ~chills or ~rash but has +cough",
    "no ~chest\n  ~pain\n+Cough present",
    "no ~chest\r\n~pain\r\n\r\n+cough",
    "no ~fever\n\u200b+Cough",
    "not on 2.5 ~mg; +stable",
    "negative for ~sepsis, free of ~pain",
    "no ~fever… +cough",
    "doesn't ~smoke; can’t ~walk; New Haven, +CT",
    "Never ~smokes. No longer ~drinks. Does not have ~asthma. Does not\n~vape",
    "No evidence that there is ~pneumonia",
    "No ~murmurs, ~rubs or ~gallops are heard",
    "No ~fracture, ~soft ~tissue ~swelling, ~small ~effusion or ~mass",
    "Not ~febrile, nor was she in ~pain",
    "No sign is seen of ~abscess",
    "No ~fracture, ~dislocation is seen",
    "Denies ~nausea and ~vomiting, ~pain when he walks, ~N/~V, or ~blurred ~vision",
    "Denies ~change in ~vision, ~diplopia",
    "No ~fever (~rigors, ~sweats), ~cough",
    "+CT ruled out ~embolism. He was ruled out for ~infarction",
    "We have not seen any ~bleeding",
    "+Lungs: no ~wheeze. +Ext: no 2+ ~edema. +Legs: no ___ ~swelling",
]
NEW_STATEMENT = [
    "No ~wheeze, +smokes +daily",
    "No ~fever, ~chills or ~cough, takes +warfarin",
    "Denies ~pain and she has +cirrhosis",
    "No ~fever, +cough is worse",
    "no ~edema, +lungs clear",
    "No ~wheeze, heavy +smoker",
    "No ~rash, on +dialysis",
    "No ~effusion, mild +cardiomegaly",
    "He did not take ~insulin and developed +ketoacidosis",
    "A man without ~insurance was admitted with +sepsis",
    "+Pneumonia (no ~effusion) and +anemia",
    "no ~wheeze\n+smokes daily",
    "no ~fever\n+swelling: yes",
    "No ~fever, +swelling: yes",
]
FORMS = [
    "~Drainage: no, +swelling: yes",
    "+Drainage: yes, ~swelling: no",
    "~Dialysis: No\n+Cirrhosis: Yes\n~Chest ~pain: denied",
    "~drainage: no\n+swelling: yes",
    "~Drainage: No +Swelling: Yes ~Night ~sweats: No",
    "+Diagnosis: +cirrhosis ~Dialysis: No",
    "On ~dialysis? No. +Smoker? Yes",
    "~Tobacco: denies. ~Alcohol: none. ~Drugs: never used. ~HIV: negative",
    "~Smokes: no (+quit)",
    "~Fever - no\n+Cough - yes\n~Rash\tNo\n~Pain = no; ~itch (no)",
    "~Dialysis|No|\n+Cirrhosis|Yes|",
    "~Fever: N\n+Cough: Y\n+Weight: N/A",
    "~Nausea, ~vomiting or ~diarrhea: No",
    "Has +cough, ~fever: no",
    "~Dialysis:\nNo\n+Cirrhosis:\nYes",
    "~ALLERGIES:, None.,+PLAN: +rest",
    "~Edema: not present",
    "+Unit No: 5 +cirrhosis",
]
AFTER = [
    "~Sepsis was ruled out. +Anemia was confirmed",
    "~Pulmonary ~embolism has been ruled\nout by +CT",
    "~Sepsis, ~pneumonia and ~embolism were excluded",
    "~Sepsis and ~embolism ruled out",
    "Has +cirrhosis, ~sepsis ruled out",
    "+Cirrhosis is present and ~sepsis was ruled out",
    "Admitted with +angina and ~infarction was ruled out",
    "~Sepsis was suspected but ruled out",
    "~Effusion is not seen, +cardiomegaly persists",
    "~Effusion wasn't detected",
    "~Edema absent. ~Pneumonia is unlikely. ~Chest ~pain denied.",
    "~Blood ~cultures were negative. ~MRSA negative, +influenza positive",
    "A scan done for her +headache was negative",
    "~Sepsis: ruled out. ~Embolism - excluded. Concern for ~stroke, which was ruled out",
    "~Effusion is no longer seen",
    "~Sepsis has since been ruled out. ~Meningitis was felt to be unlikely",
    "~HIV came back negative. ~Cultures negative to date",
    "Remains ~pain free",
    "~Blood, ~sputum and ~urine cultures were negative",
    "~Embolism can be ruled out",
]
PSEUDO = [
    "We cannot exclude +embolism. No ~change in +effusion",
    "Can't entirely rule out +embolism; could not exclude +abscess",
    "+Sepsis cannot be completely excluded. +Embolism has not yet been ruled out",
    "No ~fever, +sepsis not ruled out",
    "+Sepsis should be ruled out. Admitted to rule out +embolism",
    "No significant interval change in the +effusion, no increase in +pain",
    "No ~fever, no improvement in +cough",
    "not only +fever",
    "It is not possible to exclude +embolism. +Sepsis: not ruled out",
    "+Gram negative +rods. +Culture grew +gram negative.",
    "CT without ~contrast of the +abscess",
    "Home w/o ~oxygen. No ~fever, c/o +cough. H/o +gout",
    "Not sure whether or not +cirrhosis",
]
LISTS = [
    "Denies: ~fever, ~chills; ~cough. +Cirrhosis",
    "Denies: ~fever, reports +cough",
    "Denies:\n- ~Fever\n- ~Chest ~pain.\n- ~Cough\n+Cirrhosis",
    "Patient denies the following:\n\n1. ~Fever\n2. ~Chills\n\n1. +Cirrhosis",
    "Denies:\n• ~fever\n• ~chills\nReports:\n• +cough",
    "Denies:\n~Fever\n~Chills\n+Plan: +rest",
    "Denies:\n~fever\n~chills\n\n+cirrhosis",
    "Denies:\n~Fever\n~Chills\nHas +cirrhosis",
    "DENIES:\n~Fever, ~chills.\n+Cirrhosis",
    "Denies:\n~fever,\n~chills.\n+Cirrhosis",
    "Denies:\n+Plan: +rest",
    "Negative for: ~fever, ~rash. No history of: ~stroke",
    "<p>Denies:</p><ul><li>~Fever</li><li>~Chills</li></ul><p>+Cirrhosis</p>",
    "~Tobacco: denies\n- +cirrhosis",
]
SENTENCES = [*BEFORE, *NEW_STATEMENT, *FORMS, *AFTER, *PSEUDO, *LISTS]


def terms_of(texts):
    counted = count_terms(from_python(texts), TokenizerSettings(negation=True))
    terms = np.array(list(counted.vocabulary), str)
    return [set(terms[row > 0]) for row in sparse.vstack(counted.parts).toarray()]


def unmarked(sentence):
    return re.sub(r"[~+](?=\w)", "", sentence)


@pytest.mark.parametrize("sentence", SENTENCES)
def test_the_marked_words(sentence):
    (found,) = terms_of([unmarked(sentence)])
    marked = re.findall(r"([~+])(\w+)", sentence.lower())
    assert {"no_" * (mark == "~") + word for mark, word in marked} <= found


@given(
    st.lists(st.sampled_from([*map(unmarked, SENTENCES), "no", "Denies:", "Rash:", ""]), min_size=1)
)
def test_no_scope_reaches_another_note(texts):
    assert terms_of(texts) == [terms_of([text])[0] for text in texts]


@pytest.mark.parametrize(
    "piece", ["no x, ", "x: no, ", "x and y absent, ", "no ( ", "free of x ", "denies:\nx\n"]
)
def test_a_long_clause_is_read_whole(piece):
    assert terms_of([piece * 2_000])[0] >= terms_of([piece * 3])[0]
