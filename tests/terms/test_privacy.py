import pytest

from sigterms import significant_terms
from tests import notes


@pytest.mark.parametrize(
    ("notes_by_patient", "shown"),
    [([1, 1, 1], True), ([2, 1, 1], True), ([3, 1, 1], False), ([4, 4], False), ([9], False)],
)
def test_a_term_needs_three_patients_and_none_with_over_half(notes_by_patient, shown):
    texts, labels = notes.make(100)
    groups = list(range(100))
    for patient, count in enumerate(notes_by_patient):
        texts += [f"zebrowski w{patient} w{n}" for n in range(count)]
        labels += [1] * count
        groups += [f"p{patient}"] * count
    table = significant_terms(texts, labels, size=8, groups=groups).query("label == 1")
    assert ("zebrowski" in table.term.tolist()) == shown
    assert len(table) == 8  # The next term takes its place.


def test_patients_of_another_class_do_not_count():
    texts, labels = notes.make(100)
    texts += [f"zebrowski w{n}" for n in range(10)]
    labels += [1] * 6 + [0] * 4
    groups = [*range(100), *"aaabbb", *"cdef"]
    assert "zebrowski" in significant_terms(texts, labels).term.tolist()
    assert "zebrowski" not in significant_terms(texts, labels, groups=groups).term.tolist()


@pytest.mark.parametrize(("known", "shown"), [(0, False), (2, False), (4, False), (12, True)])
def test_blank_ids_are_no_evidence_of_distinct_patients(known, shown):
    texts, labels = notes.make(100)
    texts += [f"quillfeather w{n}" for n in range(20 + known)]
    groups = [*map(str, range(100)), *["", None, "NA", " "] * 5, *(f"p{n}" for n in range(known))]
    table = significant_terms(texts, labels + [1] * (20 + known), groups=groups)
    assert ("quillfeather" in table.term.tolist()) == shown
