import json
import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from sigterms import CompactClassifier, SigtermsError, load_model
from sigterms.evaluation.evaluating import Evaluation
from sigterms.evaluation.settings import Settings
from sigterms.models.file import model_text, parse_model, save_model
from sigterms.models.registry import MODELS
from sigterms.tokens.settings import TokenizerSettings
from tests import notes, plain

TEXTS, LABELS = notes.make(300)


def risk_by_the_docs(model, text, columns=None):
    """docs/formats.md, step by step."""
    words, weighting = plain.tokens(text), model["weighting"]
    counts, length = Counter(words), len(words)
    k1, b, average = weighting["k1"], weighting["b"], weighting["average_length"]
    present = [term for term in model["terms"] if "weight" in term and counts[term["term"]]]
    frequency = {
        "count": lambda n: n,
        "presence": lambda n: 1,
        "log": lambda n: 1 + math.log(n),
        "bm25": lambda n: n * (k1 + 1) / (n + k1 * (1 - b + b * length / average)),
    }[weighting["frequency"]]
    values = [term["scale"] * frequency(counts[term["term"]]) for term in present]
    norm = {"none": 1, "l1": sum(values), "l2": math.hypot(*values)}[weighting["norm"]] or 1
    score = model["intercept"] + model["length_weight"] * (length - average) / (length + average)
    score += sum(term["weight"] * value / norm for term, value in zip(present, values, strict=True))
    for table in (entry for entry in model["terms"] if "covariate" in entry):
        value = columns[table["covariate"]]
        if value != value:
            score += table["blank"]
        elif "cuts" in table:
            score += table["weights"][sum(cut <= value for cut in table["cuts"])]
        else:
            score += table["levels"].get(value.lower(), table["other"])
    calibration = model["calibration"]
    return 1 / (1 + math.exp(-(calibration["slope"] * score + calibration["intercept"])))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return notes.indexed(tmp_path_factory.mktemp("notes"), text=TEXTS, label=LABELS)


def reloaded(evaluation, path):
    save_model(evaluation.model, path)
    model = load_model(path)
    risks = model.predict_proba([TEXTS[row] for row in evaluation.rows])[:, 1]
    assert risks.tolist() == model.calibration.risks(evaluation.scores(evaluation.saved)).tolist()
    return model


@pytest.mark.parametrize("name", MODELS)
def test_a_reloaded_model_gives_the_risks_of_evaluate_and_of_the_docs(corpus, tmp_path, name):
    model = reloaded(Evaluation(corpus, Settings((name,), boost=True)), tmp_path / "model.json")
    texts, content = (
        [*TEXTS[:40], "", "unheard of"],
        json.loads((tmp_path / "model.json").read_text()),
    )
    risks = pickle.loads(pickle.dumps(model)).predict_proba(texts)[:, 1]
    assert risks == pytest.approx([risk_by_the_docs(content, text) for text in texts], abs=1e-10)
    sums = [sum(parts.values()) for parts in model.explain(texts)]
    assert sums == pytest.approx(np.log(risks / (1 - risks)), abs=1e-9)
    assert model.predict(texts).tolist() == ["01"[int(risk >= model.threshold)] for risk in risks]
    assert model.predict_proba([]).shape == (0, 2)


def test_a_model_remembers_the_tokenisers_options(tmp_path):
    tokenizer = TokenizerSettings(phrases=True, negation=True)
    corpus = notes.indexed(tmp_path, tokenizer=tokenizer, text=TEXTS, label=LABELS)
    model = reloaded(Evaluation(corpus, Settings()), tmp_path / "model.json")
    plain_note, negated = model.explain(["on dialysis", "not on dialysis"])
    assert "dialysis" in plain_note
    assert "dialysis" not in negated


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not a whole JSON"),
        (lambda text: "", "not a whole JSON"),
        (lambda text: "[1, 2]", "not a whole JSON"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "Upgrade sigterms"),
        (lambda text: text.replace('"format": 2,', ""), "no format version"),
        (lambda text: text.replace('"calibration"', '"c"'), "calibration is missing"),
        (lambda text: text.replace('"scale": 1.0', '"scale": NaN'), r"terms\.0\.scale"),
        (lambda text: text.replace('"scale": 1.0', '"scale": "1"'), r"terms\.0\.scale"),
        (lambda text: text.replace('"bm25"', '"bm26"'), r"weighting\.frequency"),
        (lambda text: text.replace('"oxygen"', '"insulin"'), "repeated"),
        (lambda text: text.replace('"oxygen"', '"42"'), "not one that the tokeniser gives"),
        (lambda text: text.replace('"threshold": 0', '"threshold": 7'), "threshold"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(corpus, tmp_path, damage, message):
    (tmp_path / "model.json").write_text(damage(model_text(Evaluation(corpus, Settings()).model)))
    with pytest.raises(SigtermsError, match=message):
        load_model(tmp_path)


def test_no_damage_to_any_value_gives_a_traceback(tmp_path):
    frame = pd.DataFrame({"text": TEXTS, "age": range(300), "sex": ["F", "M"] * 150})
    CompactClassifier(3, covariates="age,sex").fit(frame, LABELS).save(tmp_path / "model.json")
    content = json.loads((tmp_path / "model.json").read_text())

    def places(holder):
        for key in holder if isinstance(holder, dict) else range(min(len(holder), 6)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    refused = 0
    for holder, key in list(places(content)):
        good = holder[key]
        for holder[key] in None, "", "\ud800", -1, 1e308, 10**400, [], [[]], {}, True:
            try:
                model = parse_model(json.dumps(content), "model.json")
                assert np.isfinite(model.predict_proba(frame[:3])).all()
                assert len(model.predict(frame[:3])) == len(model.status(frame[:3])) == 3
            except SigtermsError:
                refused += 1
        holder[key] = good
    assert refused > 500
