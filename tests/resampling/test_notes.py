import numpy as np
import pytest
from scipy import sparse

from sigterms import SigtermsError
from sigterms.corpus.base import CorpusInfo, MemoryCorpus, Notes
from sigterms.resampling.notes import choose_terms, study_notes
from sigterms.resampling.plan import Plan
from sigterms.strings import Strings
from sigterms.terms.selection import TrainingSet

PLAN = Plan(("threshold", "kmeans", "ahc"), ("logistic",))
ROWS = np.arange(600)
LABELS = (ROWS % 4 == 0).astype(int)
IS_TEST = ROWS >= 500
NOISE = np.random.default_rng(0).poisson(0.1, (600, 2000))


def corpus(counts=NOISE, labels=LABELS, groups=None):
    clusters = ROWS if groups is None else groups
    notes = Notes(Strings.of(map(str, ROWS)), labels, groups, clusters, IS_TEST, counts.sum(axis=1))
    terms = Strings.of(f"t{column:04}" for column in range(counts.shape[1]))
    return MemoryCorpus(CorpusInfo("f", ["0", "1"], "1"), notes, terms, [sparse.csr_array(counts)])


def test_terms_chosen_among_noise_predict_nothing():
    # Chosen before the folds, 25 of these 2,000 terms would seem to predict.
    study = study_notes(corpus(), None, "chi_square", 25, PLAN)
    assert all(abs(result["roc_auc"] - 0.5) < 0.08 for result in study["results"])


def test_test_notes_play_no_part():
    changed = corpus(np.where(IS_TEST[:, None], 3, NOISE), np.where(IS_TEST, 1, LABELS))
    studies = [study_notes(each, None, "jlh", 10, PLAN) for each in (corpus(), changed)]
    assert studies[0] == studies[1]
    assert studies[0]["rows"] == 500


@pytest.mark.parametrize("groups", [None, ROWS // 20])
def test_each_folds_terms_are_those_that_evaluate_would_choose(groups):
    training = TrainingSet.of(corpus(groups=groups), 1)
    folds = training.folds(5)
    chosen = choose_terms(training, [np.flatnonzero(~held) for _, held in folds], "gnd", 12)
    for (left, _), columns in zip(folds, chosen, strict=True):
        assert list(columns) == list(left.significant("gnd", 12).columns)


def test_notes_with_no_significant_term_are_refused():
    with pytest.raises(SigtermsError, match="no term that is significant for '1'"):
        study_notes(corpus(np.ones((600, 3), int)), None, "jlh", 5, PLAN)
