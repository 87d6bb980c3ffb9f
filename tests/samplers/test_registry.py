import numpy as np
import pytest
from scipy import sparse

from sigterms import SigtermsError
from sigterms.samplers.registry import CONTROLS, RESAMPLERS, resample

VALUES = np.random.default_rng(0).poisson(2, (50, 4))
TRUTH = np.arange(50) < 4


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", RESAMPLERS)
def test_each_raises_the_minoritys_share(name, form):
    values, truth = resample(name, form(VALUES), TRUTH, seed=0)
    assert type(values) is type(form(VALUES))
    assert (values.shape, truth.dtype) == ((len(truth), 4), bool)
    assert truth.mean() == 0.5 or (name == "ahc" and TRUTH.mean() < truth.mean() < 0.5)


@pytest.mark.parametrize("name", CONTROLS)
def test_controls_change_nothing(name):
    values, truth = resample(name, VALUES, TRUTH, seed=0)
    assert values is VALUES
    assert truth is TRUTH


def test_refusals():
    with pytest.raises(SigtermsError, match="no sampler 'adasyn'"):
        resample("adasyn", VALUES, TRUTH, seed=0)
    with pytest.raises(SigtermsError, match="2 or more training cases"):
        resample("smote", VALUES[3:], TRUTH[3:], seed=0)
