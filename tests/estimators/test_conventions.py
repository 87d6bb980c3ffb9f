"""scikit-learn's own checks, one by one: ``check_estimator`` skips nearly all of them for text."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.utils import estimator_checks

import sigterms

ESTIMATORS = [
    sigterms.SignificantTermsVectorizer,
    sigterms.TermCountClassifier,
    sigterms.SignificantTermsClassifier,
    sigterms.CompactClassifier,
    sigterms.PointsClassifier,
]
WITHOUT_TEXTS = """
    do_not_raise_errors_in_init_or_set_params estimator_cloneable estimator_repr
    get_feature_names_out_error get_params_invariance mixin_order no_attributes_set_in_init
    parameters_default_constructible requires_y_none set_params supervised_y_no_nan valid_tag_types
""".split()  # noqa: SIM905
WITH_TEXTS = """
    dict_unchanged dont_overwrite_parameters estimators_fit_returns_self estimators_overwrite_params
    estimators_pickle fit_check_is_fitted fit_idempotent fit_score_takes_y pipeline_consistency
    methods_sample_order_invariance methods_subset_invariance
""".split()  # noqa: SIM905
OF_CLASSIFIERS = ["classifiers_one_label", "classifiers_regression_target", "estimators_unfitted"]


def as_texts(rows):
    """The checks make rows of numbers. Each number becomes a word, by its column and size."""
    if isinstance(rows[0], str):
        return rows
    return [
        " ".join(f"c{column}v{int(2 * value + 50)}" for column, value in enumerate(row)) + f" {row}"
        for row in np.asarray(rows).tolist()
    ]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("name", WITHOUT_TEXTS + WITH_TEXTS + OF_CLASSIFIERS)
def test_scikit_learns_check(estimator, name, monkeypatch):
    if name in OF_CLASSIFIERS and not is_classifier(estimator()):
        name = "transformers_unfitted"
    for module in "estimators.base", "models.inputs":
        monkeypatch.setattr(f"sigterms.{module}.texts_of", lambda rows, *_: as_texts(rows))
    getattr(estimator_checks, f"check_{name}")(estimator.__name__, estimator())
