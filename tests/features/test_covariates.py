import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from sigterms import CompactClassifier, SigtermsError, load_model
from sigterms.features.covariates import FEWEST_PATIENTS, choose_cuts
from tests import notes


@pytest.fixture(scope="module")
def frame():
    """The risk is high at both ends of age, and on ward B. "elderly" only repeats the age."""
    random, (texts, _) = np.random.default_rng(0), notes.make(4000)
    age, ward = random.integers(18, 98, 4000), random.choice(["A", "B"], 4000)
    dialysis = np.array(["dialysis" in text for text in texts])
    risk = expit(-3 + 2 * (age >= 80) + 1.2 * (age < 30) + (ward == "B") + 0.9 * dialysis)
    ward = np.where(np.arange(4000) < 3, "Quillfeather", ward)
    texts = [text + " elderly" * int(years >= 80) for text, years in zip(texts, age, strict=True)]
    return pd.DataFrame({"text": texts, "age": age, "ward": ward, "y": random.random(4000) < risk})


@pytest.fixture(scope="module")
def model(frame):
    return CompactClassifier(1, covariates=["age", "ward"], ban="elderly").fit(frame, frame.y)


def log_odds(model, **columns):
    return logit(model.predict_proba(pd.DataFrame({"text": "patient", **columns}))[:, 1])


def test_an_effect_need_not_be_a_straight_line(model):
    young, middle, old = log_odds(model, age=[20, 55, 92], ward="A")
    assert young - middle == pytest.approx(1.2, abs=0.45)
    assert old - middle == pytest.approx(2, abs=0.45)


def test_terms_are_chosen_given_the_covariates(frame):
    assert CompactClassifier(1).fit(frame.text, frame.y).terms_ == ["elderly"]
    older = frame.assign(old=frame.age >= 80)
    assert CompactClassifier(1, covariates="old").fit(older, frame.y).terms_ == ["dialysis"]


def test_a_blank_or_an_unseen_level_counts_as_the_average_note(frame, model):
    blank = log_odds(model, age=[None], ward="A")
    assert blank == pytest.approx(log_odds(model, age=frame.age, ward="A").mean())
    a, b, spelled, unseen = log_odds(model, age=50, ward=["A", "B", " b ", "C"])
    assert a < unseen < b == spelled


def test_a_saved_model_carries_them_and_no_rare_level(frame, model, tmp_path):
    model.save(tmp_path / "model.json")
    assert "quillfeather" not in (tmp_path / "model.json").read_text().lower()
    loaded = load_model(tmp_path)
    assert loaded.predict_proba(frame) == pytest.approx(model.predict_proba(frame), abs=1e-11)
    (parts,) = loaded.explain(frame[:1])
    assert {"[age]", "[ward]"} < set(parts)
    assert expit(sum(parts.values())) == pytest.approx(loaded.predict_proba(frame[:1])[0, 1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="ward"), "no column 'ward'"),
        (lambda frame: frame.drop(columns="text"), "no column 'text'"),
        (lambda frame: list(frame.text), "needs the columns age, ward"),
        (lambda frame: frame.assign(age="old"), "'age' holds"),
    ],
)
def test_a_missing_or_wrong_column_is_refused_by_name(frame, model, change, message):
    with pytest.raises(SigtermsError, match=message):
        model.predict_proba(change(frame))


@given(st.integers(0, 10**6), st.integers(0, 400), st.sampled_from([1e-4, 1, 1e6]), st.booleans())
def test_every_band_holds_enough_patients(seed, size, scale, whole):
    random = np.random.default_rng(seed)
    numbers, patients = random.normal(3, 2, size), random.integers(size + 1, size=size)
    numbers = scale * (numbers.round() if whole else numbers)
    cuts = choose_cuts(numbers, patients)
    bands = np.digitize(numbers, cuts)
    for band in range(len(cuts) + 1) if len(cuts) else ():
        assert len(set(patients[bands == band])) >= FEWEST_PATIENTS


@pytest.mark.parametrize("ones", [30, 970])
def test_a_yes_or_no_number_is_cut_between_its_values(ones):
    assert choose_cuts((np.arange(1000) < ones) * 1.0, np.arange(1000)).tolist() == [1]


def test_a_number_with_no_effect_gets_no_wobbles(frame):
    noisy = frame.assign(noise=np.random.default_rng(1).random(len(frame)))
    model = CompactClassifier(1, covariates="noise").fit(noisy, frame.y)
    effects = log_odds(model, noise=np.linspace(0, 1, 50))
    assert np.abs(np.diff(effects)).max() < 0.05
