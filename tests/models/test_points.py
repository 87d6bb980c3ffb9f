import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from sigterms import PointsClassifier, load_model
from tests import notes

WORDS = ["dialysis", "oxygen", "elective"]


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    has, age = random.random((6000, 3)) < 0.25, np.arange(6000) % 100
    risk = expit(has @ [2, 0.8, -1.2] + 1.2 * (age >= 80) - 2.5)
    texts = [f"note w{n % 50} {n} {' '.join(np.compress(row, WORDS))}" for n, row in enumerate(has)]
    return pd.DataFrame({"text": texts, "age": age, "y": random.random(6000) < risk, "risk": risk})


def test_the_card_gives_the_risks(frame, tmp_path):
    model = PointsClassifier(4, covariates=["age"]).fit(frame, frame.y)
    assert set(model.points_) == {*WORDS, "age is 80 or more"}
    totals = sum(frame.text.str.contains(word) * model.points_[word] for word in WORDS)
    totals += (frame.age >= 80) * model.points_["age is 80 or more"]
    risks = model.predict_proba(frame.assign(text=frame.text + " and " + frame.text))[:, 1]
    assert risks == pytest.approx(totals.map(model.risks_).to_numpy())
    assert np.abs(risks - frame.risk).mean() < 0.015
    model.save(tmp_path / "model.json")
    content = json.loads((tmp_path / "model.json").read_text())
    assert (content["length_weight"], content["intercept"]) == (0, 0)
    assert load_model(tmp_path).predict_proba(frame)[:, 1] == pytest.approx(risks)


def test_the_points_are_as_good_as_the_best_of_all_cards(frame):
    has = np.column_stack([frame.text.str.contains(word) for word in WORDS])

    def loss(points):
        totals = (has @ points)[:, None]
        return log_loss(
            frame.y, LogisticRegression(C=1e6).fit(totals, frame.y).predict_proba(totals)
        )

    model = PointsClassifier(3).fit(frame.text, frame.y)
    best = min(map(loss, itertools.product(range(3, 6), range(1, 4), range(-4, 0))))
    assert loss([model.points_[word] for word in WORDS]) < best + 1e-3


@pytest.mark.parametrize("size", [1, 7, 40, 5000])
def test_points_are_whole_numbers_up_to_five_and_a_kept_term_has_some(size):
    model = PointsClassifier(size, keep=["w40"]).fit(*notes.make(500))
    assert "w40" in model.points_
    assert len(model.points_) <= min(size, 100)
    assert set(np.abs(list(model.points_.values()))) <= {1, 2, 3, 4, 5}


def test_notes_with_no_usable_term_get_the_prevalence():
    model = PointsClassifier().fit([f"word{n}" for n in range(40)], [1, 0, 0, 0] * 10)
    assert model.points_ == {}
    assert model.risks_ == {0: pytest.approx(0.25, abs=0.01)}
