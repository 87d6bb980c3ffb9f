import warnings

import pandas as pd
import pytest

import sigterms
from sigterms.synthetic import TEMPLATE_CHANGE, write_export
from tests.workflow.conftest import command  # noqa: F401


@pytest.fixture(autouse=True)
def _notices_are_no_news():
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


@pytest.fixture(scope="session")
def stays(tmp_path_factory):
    """The generated export's cohort: ``old`` and ``new`` patients, and the ``changed`` template."""
    cohort = pd.DataFrame(write_export(tmp_path_factory.mktemp("export"), patients=6000))
    is_changed = cohort.discharge_date.astype(str) >= TEMPLATE_CHANGE
    is_old = pd.factorize(cohort.subject_id)[0] % 2 == 0
    parts = {"old": is_old & ~is_changed, "new": ~is_old & ~is_changed, "changed": is_changed}
    return {name: cohort[rows].reset_index(drop=True) for name, rows in parts.items()}


@pytest.fixture(scope="session")
def study(stays):
    study = sigterms.Study()
    with warnings.catch_warnings(action="ignore"):
        study.index(stays["old"], keep_columns="lace")
        study.evaluate(models="compact", vocab=12, keep="dialysis", covariates="lace,sex")
    return study
