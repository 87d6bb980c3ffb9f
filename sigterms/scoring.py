"""The metrics of Cohen et al. as functions of labels, and as scikit-learn scorers.

They are the formulas that ``evaluate`` and ``resample`` report. ``pos_label`` names the positive
class, against all the rest.

>>> truth, guess = [1, 1, 1, 1, 0, 0], [1, 1, 1, 0, 0, 0]
>>> sensitivity(truth, guess), specificity(truth, guess), cwa(truth, guess)
(0.75, 1.0, 0.8125)
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import make_scorer
from sklearn.utils import check_consistent_length, column_or_1d

from sigterms.errors import SigtermsError, check_choice
from sigterms.evaluation.metrics import CWA_WEIGHT, F_WEIGHT, Confusion


def sensitivity(y_true: ArrayLike, y_pred: ArrayLike, *, pos_label: Any = 1) -> float:
    """The share of the positive cases that are flagged."""
    return float(_confusion(y_true, y_pred, pos_label).sensitivity())


def specificity(y_true: ArrayLike, y_pred: ArrayLike, *, pos_label: Any = 1) -> float:
    """The share of the other cases that are not flagged."""
    return float(_confusion(y_true, y_pred, pos_label).specificity())


def accuracy(y_true: ArrayLike, y_pred: ArrayLike, *, pos_label: Any = 1) -> float:
    """The share of all cases that are rightly flagged or rightly not."""
    return float(_confusion(y_true, y_pred, pos_label).accuracy())


def g_mean(y_true: ArrayLike, y_pred: ArrayLike, *, pos_label: Any = 1) -> float:
    """The geometric mean of sensitivity and specificity."""
    return float(_confusion(y_true, y_pred, pos_label).g_mean())


def f_measure(
    y_true: ArrayLike, y_pred: ArrayLike, *, weight: float = F_WEIGHT, pos_label: Any = 1
) -> float:
    """``PR / (weight P + (1 - weight) R)``, which is F1 at 0.5."""
    return float(_confusion(y_true, y_pred, pos_label).f_measure(_checked(weight)))


def cwa(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    weight: float | Mapping[Any, float] = CWA_WEIGHT,
    pos_label: Any = 1,
) -> float:
    """Class-weighted accuracy: ``weight * sensitivity + (1 - weight) * specificity``.

    For any number of classes, ``weight`` maps each to its weight. The result is then the weighted
    mean of the accuracies of the classes in ``y_true``.
    """
    if not isinstance(weight, Mapping):
        return float(_confusion(y_true, y_pred, pos_label).cwa(_checked(weight)))
    classes = np.unique(column_or_1d(y_true)).tolist()
    weights = np.array([weight.get(label, np.nan) for label in classes], float)
    if not ((weights >= 0).all() and weights.sum() > 0):
        raise SigtermsError(f"Give each of the classes {classes} a weight of 0 or more, not all 0.")
    accuracies = [sensitivity(y_true, y_pred, pos_label=label) for label in classes]
    return float(np.average(accuracies, weights=weights))


METRICS: dict[str, Callable[..., float]] = {
    metric.__name__: metric
    for metric in (sensitivity, specificity, accuracy, g_mean, f_measure, cwa)
}


def scorer(name: str, **options: Any) -> Any:
    """A metric for scikit-learn's ``scoring=``, as in ``scorer("cwa", pos_label="sick")``."""
    check_choice("metric", name, METRICS)
    if isinstance(options.get("weight"), Mapping):
        options.setdefault("pos_label", None)  # Or scikit-learn looks for the class 1.
    return make_scorer(METRICS[name], **options)


def _confusion(y_true: ArrayLike, y_pred: ArrayLike, pos_label: Any) -> Confusion:
    labels, guesses = column_or_1d(y_true), column_or_1d(y_pred)
    check_consistent_length(labels, guesses)
    truth, flags = labels == pos_label, guesses == pos_label
    # One class alone may be a fold with no positive case. Several mean a wrong name.
    if not (truth.any() or flags.any()) and len(classes := np.union1d(labels, guesses)) > 1:
        raise SigtermsError(f"pos_label={pos_label!r} is not one of {classes[:10].tolist()}.")
    return Confusion.of(truth, flags)


def _checked(weight: float) -> float:
    if not 0 <= weight <= 1:
        raise SigtermsError(f"weight must be from 0 to 1, not {weight}.")
    return weight
