"""The paper's five learners, as near as scikit-learn comes, and logistic regression."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

STUMPS = 50
LEAF_CASES = 5
"""The least that a leaf holds. It stands in for C4.5's pruning."""
LANDMARKS = 300
"""The rank of the SVM's kernel. The exact kernel is quadratic in the cases."""
VARIANCE_FLOOR = 0.01
"""Keeps a column that is constant in one class from deciding naive Bayes alone."""


@dataclass(frozen=True)
class Task:
    """Cases to learn from and cases to score. The first ``numeric`` columns are not one-hot."""

    train: np.ndarray
    truth: np.ndarray
    test: np.ndarray
    numeric: int
    seed: int
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class Guess:
    """The learner flags a case whose score is above 0. Scores rank where risks saturate."""

    scores: np.ndarray
    risks: np.ndarray


def nearest_neighbor(task: Task) -> Guess:
    model = KNeighborsClassifier(1).fit(task.train, task.truth)
    return _from_risks(model.predict_proba(task.test)[:, 1])


def naive_bayes(task: Task) -> Guess:
    """Normal densities for numbers. Frequencies for categories, where centroids count in part."""
    parts = [
        (GaussianNB(priors=[0.5, 0.5], var_smoothing=VARIANCE_FLOOR), slice(task.numeric)),
        (MultinomialNB(fit_prior=False), slice(task.numeric, None)),
    ]
    negatives, positives = np.bincount(task.truth, task.weights)
    odds = np.full(len(task.test), np.log(positives / negatives))
    for model, columns in parts:
        if np.ptp(task.train[:, columns], axis=0).any():
            model.fit(task.train[:, columns], task.truth, sample_weight=task.weights)
            odds += model.predict_joint_log_proba(task.test[:, columns]) @ [-1, 1]
    return Guess(odds, expit(odds))


def tree(task: Task) -> Guess:
    model = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=LEAF_CASES, random_state=task.seed
    )
    model.fit(task.train, task.truth, sample_weight=task.weights)
    return _from_risks(model.predict_proba(task.test)[:, 1])


def adaboost(task: Task) -> Guess:
    model = AdaBoostClassifier(n_estimators=STUMPS, random_state=task.seed)
    # Stumps read a column at a time, in float32, and would convert the cases for each of them.
    train = np.asarray(task.train, np.float32, order="F")
    first = DecisionTreeClassifier(max_depth=1, random_state=task.seed)
    first.fit(train, task.truth, sample_weight=task.weights)
    if first.score(train, task.truth, task.weights) <= 0.5 + 1e-9:  # AdaBoost would refuse.
        return _from_risks(np.full(len(task.test), 0.5))
    model.fit(train, task.truth, sample_weight=task.weights)
    return _from_margins(task, model.decision_function(train), model.decision_function(task.test))


def svm(task: Task) -> Guess:
    """A Gaussian kernel, as wide as the cases' total variance, in Nyström's approximation."""
    kernel = Nystroem(
        gamma=1 / (task.train.var(axis=0).sum() or 1),
        n_components=min(LANDMARKS, len(task.train)),
        random_state=task.seed,
    )
    train, test = kernel.fit_transform(task.train), kernel.transform(task.test)
    model = LinearSVC(dual=False, tol=1e-3).fit(train, task.truth, sample_weight=task.weights)
    return _from_margins(task, model.decision_function(train), model.decision_function(test))


def logistic(task: Task) -> Guess:
    model = LogisticRegression(max_iter=2000)
    model.fit(task.train, task.truth, sample_weight=task.weights)
    odds = model.decision_function(task.test)
    return Guess(odds, expit(odds))


LEARNERS: dict[str, Callable[[Task], Guess]] = {
    learner.__name__: learner
    for learner in (nearest_neighbor, naive_bayes, tree, adaboost, svm, logistic)
}

INAPPLICABLE = {
    ("threshold", "nearest_neighbor"): "one neighbour gives no score to cut",
    ("class_weight", "nearest_neighbor"): "one neighbour's vote cannot be weighted",
}


def _from_risks(risks: np.ndarray) -> Guess:
    return Guess(risks - 0.5, risks)


def _from_margins(task: Task, train: np.ndarray, test: np.ndarray) -> Guess:
    """Margins are not risks, so a sigmoid is fitted to those of the training cases."""
    scale = train.std() or 1
    sigmoid = LogisticRegression().fit(train[:, None] / scale, task.truth, task.weights)
    return Guess(test, sigmoid.predict_proba(test[:, None] / scale)[:, 1])
