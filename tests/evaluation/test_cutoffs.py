import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigterms.errors import SigtermsError
from sigterms.evaluation.cutoffs import CutoffRule, best_cwa_cutoff

cases = st.lists(st.tuples(st.booleans(), st.integers(0, 19)), max_size=60).map(
    lambda rows: np.array([(True, 7), (False, 3), *rows])
)
shares = st.sampled_from([0.05, 0.1, 0.3, 0.7, 1])


@given(cases, shares)
def test_a_share_flags_as_many_as_fit_or_else_the_top_tie(rows, share):
    truth, risks = rows[:, 0] == 1, rows[:, 1] / 20
    options = [0, *(flagged for r in risks if (flagged := (risks >= r).mean()) <= share)]
    options += [top for top in [(risks == risks.max()).mean()] if top <= 0.5]
    assert (risks >= CutoffRule(share).choose(truth, risks, risks)).mean() == max(options)


@given(cases, shares)
def test_a_recall_flags_as_few_as_reach_it(rows, share):
    truth, risks = rows[:, 0] == 1, rows[:, 1] / 20
    fewest = min((risks >= r).sum() for r in risks if (risks[truth] >= r).mean() >= share)
    assert (risks >= CutoffRule(None, share).choose(truth, risks, risks)).sum() == fewest


@given(cases)
def test_the_moved_cutoff_has_the_best_cwa(rows):
    truth, risks = rows[:, 0] == 1, rows[:, 1] / 20

    def cwa(cutoff):
        return 0.75 * (risks[truth] >= cutoff).mean() + 0.25 * (risks[~truth] < cutoff).mean()

    assert cwa(best_cwa_cutoff(truth, risks, 0.75)) == pytest.approx(max(map(cwa, risks)))


def test_the_notes_with_no_term_are_not_all_flagged():
    """Each fold's model gives them its own risk, and the final model's may be above them all."""
    held_out = np.append(np.repeat(np.linspace(0.04, 0.05, 19), 5), [0.9] * 5)
    fitted = np.append([0.051] * 95, [0.9] * 5)
    assert (fitted >= CutoffRule().choose(fitted > 0.5, held_out, fitted)).sum() == 5


@pytest.mark.parametrize("rule", [(10, None), (0, None), (None, float("nan")), (0.1, 0.5)])
def test_a_rule_that_means_nothing_is_refused(rule):
    with pytest.raises(SigtermsError, match=r"--flag-share|--target-recall"):
        CutoffRule(*rule)
