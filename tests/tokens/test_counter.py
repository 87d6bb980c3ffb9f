import pickle
import random

import numpy as np
import pytest

from sigterms.tokens.batches import batches_of, from_python
from sigterms.tokens.counter import TermCounter
from sigterms.tokens.counting import count_terms
from sigterms.tokens.patterns import Concept, Family
from sigterms.tokens.settings import TokenizerSettings

WORDS = "hosp hospital Hospitalised hose no not normal renal failure esrd госпиталь госпитал , ."


def slowly(member, term):
    if not member.endswith("*"):
        return member == term
    return term.startswith(member[:-1]) and " " not in term and ("_" in term) == ("_" in member)


@pytest.mark.parametrize("phrases", [False, True])
@pytest.mark.parametrize("negation", [False, True])
@pytest.mark.parametrize("overlapping", [False, True])
def test_families_and_concepts_count_each_matching_term_once(phrases, negation, overlapping):
    chance, settings = random.Random(0), TokenizerSettings(phrases, negation)
    texts = [" ".join(chance.choices(WORDS.split(), k=chance.randrange(30))) for _ in range(200)]
    terms = [Family("hosp*"), "hose", "no*", "госп*", "no_hosp*", "renal failure", "absent*"]
    if overlapping:
        members = ["esrd", "renal failure", "hospital", "hospi*", "hos*", "no_renal"]
        terms += ["hospital", "hospitali*", Concept("renal", members), Concept("one", ["esrd"])]
    whole = count_terms(batches_of(texts), settings)
    sums = [
        [any(slowly(member, word) for member in getattr(term, "members", [term])) for term in terms]
        for word in whole.vocabulary
    ]
    expected = np.vstack([part.toarray() for part in whole.parts]) @ np.array(sums, int)

    counter = pickle.loads(pickle.dumps(TermCounter(terms, settings)))
    counts, lengths = counter.count(from_python(texts, batch_bytes=200))
    assert expected[:, :4].any(axis=0).all()
    assert np.array_equal(counts.toarray(), expected)
    assert np.array_equal(lengths, whole.lengths)
