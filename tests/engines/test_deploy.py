import json
import random
from collections import Counter

import numpy as np
import pytest
from typer.testing import CliRunner

import sigterms
from sigterms import SigtermsError
from sigterms.cli.app import app
from sigterms.deployment.installing import simulate
from sigterms.deployment.pipeline import MAPPING, pipeline_of
from sigterms.models.file import parse_model
from sigterms.tokens.batches import from_python
from sigterms.tokens.counting import count_terms
from sigterms.tokens.markup import plain_text
from sigterms.tokens.settings import TokenizerSettings
from tests.engines.conftest import fill

TERMS = [
    {"term": "dialysis"},
    {"term": "café"},
    {"prefix": "hosp"},
    {"concept": "renal", "members": ["esrd", "hemo*", "hemodial*", "hemodialysis", "dialysis"]},
]
COVARIATES = [
    {"covariate": "patient.age", "cuts": [45, 65], "weights": [-1, 0, 0.5], "blank": 0.1},
    {"covariate": "ward", "levels": {"a b": 0.3, "süd": 0.4, "1": 0.5}, "other": -0.2, "blank": 0},
]
PIECES = [
    *"abAB12 .,\n\r\t-_*[]'\x00é\u0301ß İΣς´≠\u0338ﬁ½²\xa0’Жж漢字かカｶﾞー〇",
    *"。กี่한😀\ufe0fकि٣\xad\u200b𝐀<>&;",
    *["<sup>2</sup>", "<B>", "</b>", "<i>a</i>", "\r\n"],
    *["[**", "**]", "é" * 97, "&lt;", "&#233;", "&nbsp;", "ΟΔΟΣ ", "<p>", "\\par", " ", " a", " b"],
]


def model_file(terms, covariates=(), frequency="bm25", norm="none", tokenizer=(), **more):
    weights = np.random.default_rng(0).normal(0, 0.3, len(terms)).tolist()
    entries = [t | {"weight": w, "scale": 1.5} for t, w in zip(terms, weights, strict=True)]
    content = {
        "format": 2,
        "model": "compact",
        "positive": "1",
        "negative": "0",
        "about": {},
        "columns": {"text": "text", "id": "id"},
        "tokenizer": TokenizerSettings(**dict(tokenizer)).as_json(),
        "weighting": {"frequency": frequency, "norm": norm, "k1": 1, "b": 0.7, "average_length": 9},
        "calibration": {"slope": 0.9, "intercept": -0.2},
        "threshold": 0.5,
        "intercept": 0,
        "length_weight": 0.3,
        "terms": [*entries, *covariates],
    }
    return json.dumps(content | more)


def model_of(*args, **options):
    return parse_model(model_file(*args, **options), "the model")


@pytest.fixture(scope="module")
def painless(server):
    if "lang-painless" not in json.dumps(server.request("GET", "/_nodes/plugins")):
        pytest.skip("this server has no Painless")
    return server


@pytest.fixture
def name(painless, index):
    """For a pipeline and its index."""
    yield index
    painless.request("DELETE", f"/{index}?ignore_unavailable=true")
    painless.request("PUT", f"/_ingest/pipeline/{index}", {"processors": []})
    painless.request("DELETE", f"/_ingest/pipeline/{index}")


def scored(server, model, documents, fields=("text",)):
    return simulate(server, pipeline_of(model, list(fields)), documents)


@pytest.mark.parametrize(
    ("frequency", "norm"), [("bm25", "none"), ("log", "l2"), ("count", "l1"), ("presence", "none")]
)
def test_any_text_gets_our_risk_or_none(painless, frequency, norm):
    chance = random.Random(frequency)
    texts = ["".join(chance.choices(PIECES, k=chance.randrange(25))) for _ in range(600)]
    texts += ["NULL", " (n/a). ", "Hemodialysis, hemo; ESRD dialysis hospital hos"]
    found = count_terms(from_python(texts), TokenizerSettings(phrases=True)).vocabulary
    terms = [{"term": term} for term in found if term != "dialysis"] + TERMS
    model = model_of(terms, (), frequency, norm, {"phrases": True})
    results = scored(painless, model, [{"text": text} for text in texts])
    ours = zip(texts, model.predict_proba(texts)[:, 1], model.status(texts), strict=True)
    for result, (text, risk, status) in zip(results, ours, strict=True):
        if result["status"] == "unsupported":
            assert any(part in text for part in ("<p>", "\\par", "Σ", "<", "&")), text
        else:
            assert result["status"] == status, text
            assert "<p>" not in text or plain_text(text) == text
        if result["status"] == "ok":
            assert (result["risk"], result["flag"]) == (pytest.approx(risk, abs=1e-9), risk >= 0.5)
        else:
            assert result["risk"] is result["flag"] is None
    assert Counter(result["status"] for result in results)["ok"] > 300


def test_fields_are_read_as_predict_reads_them(painless, index):
    model = model_of(TERMS, COVARIATES, columns={"text": "title,note.body", "id": "id"})
    ages = [30, 45, 64.9, "65", " 70.5 ", None, "", "NA", [None, 50]]
    wards = ["A  B ", "SÜD", 1, 1.0, "1", "other", [], "unknown", True, 2.5]
    documents = [
        {"id": n, "Title": ["NULL", "café", None][n % 3], "note": {"body": "on dialysis"}}
        | {"patient": {"age": ages[n % 9]}, "Ward": wards[n % 10]}
        for n in range(30)
    ]
    documents.append({"id": 30, "note.body": ["hospital"], "patient.age": 80})
    mappings = {"dynamic": False}
    source = f"{painless.url}/{fill(painless, index, documents, mappings=mappings)}"
    with pytest.warns(UserWarning, match="profile|drift"):
        expected = sigterms.Study().predict(source, model=model).to_frame()
    results = scored(painless, model, documents, ["title", "note.body"])
    assert [r["risk"] for r in results] == pytest.approx(expected["risk"].tolist(), abs=1e-9)


def test_a_risk_at_the_threshold_is_flagged(painless):
    texts = ["dialysis", "café", "hospital", "esrd", "well"]
    risks = model_of(TERMS).predict_proba(texts)[:, 1].tolist()
    for threshold in 0, 1, *risks:
        results = scored(
            painless, model_of(TERMS, threshold=threshold), [{"text": t} for t in texts]
        )
        assert [result["flag"] for result in results] == [risk >= threshold for risk in risks]


def test_bad_notes_are_written_with_no_risk_and_no_stale_one(painless, name, run, tmp_path):
    (path := tmp_path / "model.json").write_text(model_file(TERMS, COVARIATES))
    options = ["--url", painless.url, "--pipeline", name, "--model", path]
    assert not run("work", "deploy", *options)["replaced"]
    assert json.dumps(MAPPING) in run("work", "deploy", *options, as_json=False)
    stale = {"sigterms": {"risk": 0.9, "flag": True, "status": "ok"}}
    documents = [
        ({"text": "on dialysis " + "[** " * 5000, "sigterms.risk": 0.9}, "ok"),
        ({"text": "5-HT<inf>2A</inf>, p<0.05"}, "ok"),
        ({}, "empty"),
        ({"text": None}, "empty"),
        ({"text": "<p>No dialysis</p>"}, "unsupported"),
        ({"text": r"{\rtf1 dialysis}"}, "unsupported"),
        ({"text": ["one", "two"]}, "unsupported"),
        ({"text": {"value": "dialysis"}}, "unsupported"),
        ({"text": "dialysis", "patient": {"age": ">89"}}, "unsupported"),
        ({"text": "dialysis", "patient": {"age": "1,5"}}, "unsupported"),
        ({"text": "dialysis \u0378"}, "unsupported"),
    ]
    unread = {field: {"type": "object", "enabled": False} for field in ("text", "patient")}
    mappings = {"dynamic": "strict", "properties": MAPPING["properties"] | unread}
    settings = {"default_pipeline": name, "number_of_replicas": 0}
    painless.request("PUT", f"/{name}", {"settings": settings, "mappings": mappings})
    for number, (document, status) in enumerate(documents):
        painless.request("PUT", f"/{name}/_doc/{number}", document | stale)
        stored = painless.request("GET", f"/{name}/_doc/{number}")["_source"]
        assert stored["sigterms"]["status"] == status
        assert (stored["sigterms"]["risk"] is None) == (status != "ok")
        assert "sigterms.risk" not in stored


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind_of_model", ["compact", "points"])
def test_update_by_query_gives_predicts_risks(painless, name, kind_of_model, tmp_path):
    import pandas as pd

    from sigterms.synthetic import write_export

    notes = pd.DataFrame(write_export(tmp_path, patients=400))
    notes = notes[["hadm_id", "subject_id", "text", "readmit", "age", "sex"]]
    study = sigterms.Study()
    study.index(notes)
    study.evaluate(models=kind_of_model, vocab=10, covariates="age,sex")
    new = notes[:100].assign(
        text=["Пациент выписан домой в хорошем состоянии " * 9, *notes.text[1:100]]
    )
    fill(painless, name, new.to_dict("records"), shards=2)
    assert (
        study.deploy(url=painless.url, pipeline=name).to_dict()["check"]["largest_difference"]
        < 1e-9
    )
    painless.request("POST", f"/{name}/_update_by_query?pipeline={name}&refresh=true")
    hits = painless.search(name, {"size": 100})["hits"]["hits"]
    theirs = pd.DataFrame(
        h["_source"]["sigterms"] for h in sorted(hits, key=lambda h: int(h["_id"]))
    )
    ours = study.predict(new, audit=True).to_frame()
    assert theirs.status.tolist() == ours.status.tolist()
    assert theirs.status[0] == "unfamiliar"
    np.testing.assert_allclose(theirs.risk, ours.risk, atol=1e-9)
    assert theirs.flag[1:].tolist() == ours.flag[1:].tolist()
    assert set(theirs.model_id) == {study.model.id}


def test_anothers_pipeline_is_never_replaced(painless, name):
    ours = pipeline_of(model_of(TERMS), ["text"])
    step = {"set": {"field": "site", "value": "north"}}
    for theirs in {"processors": [step]}, ours | {"processors": [*ours["processors"], step]}:
        painless.request("PUT", f"/_ingest/pipeline/{name}", theirs)
        with pytest.raises(SigtermsError, match="did not make"):
            sigterms.Study().deploy(url=painless.url, pipeline=name, model=model_of(TERMS))
        assert painless.request("GET", f"/_ingest/pipeline/{name}")[name] == theirs


@pytest.mark.parametrize("has_painless", [True, False])
def test_nothing_is_installed_on_a_server_that_fails_the_check(mock_server, has_painless):
    methods = []

    def answer(method, path, headers, body):
        methods.append(method)
        if not has_painless:
            return 400, {"error": {"type": "parse_exception", "reason": "No processor type exists"}}
        wrong = {"doc": {"_source": {"sigterms": {"status": "ok", "risk": 0.5, "flag": True}}}}
        return 200, {"docs": [wrong] * len(json.loads(body)["docs"])}

    with pytest.raises(SigtermsError, match="does not score as" if has_painless else "Painless"):
        sigterms.Study().deploy(url=mock_server(answer), pipeline="risk", model=model_of(TERMS))
    assert methods == ["POST"]


@pytest.mark.parametrize(
    ("engine", "own_key", "expected"),
    [
        ("", "", "ApiKey usual"),
        ("", "own", "ApiKey own"),
        ("same", "own", "ApiKey usual"),
        ("http://127.0.0.1:1", "", None),
        ("http://127.0.0.1:1", "own", "ApiKey own"),
    ],
)
def test_which_credentials_it_sends(mock_server, monkeypatch, tmp_path, engine, own_key, expected):
    sent = []
    url = mock_server(lambda _, path, head, body: sent.append(head["authorization"]) or (400, {}))
    monkeypatch.setenv("ELASTIC_API_KEY", "usual")
    monkeypatch.setenv("SIGTERMS_SOURCE_API_KEY", own_key)
    monkeypatch.setenv("SIGTERMS_URL", url if engine == "same" else engine)
    (path := tmp_path / "model.json").write_text(model_file(TERMS))
    options = ["--url", url, "--pipeline", "risk", "--model", path, "--workdir", tmp_path / "work"]
    done = CliRunner().invoke(app, ["deploy", *map(str, options)])
    assert "with no index after it" in f"{done.output}{done.exception}"
    assert sent == [expected]


def test_show_query_sends_nothing_and_no_term_is_in_the_script(mock_server, run, tmp_path):
    (path := tmp_path / "model.json").write_text(model_file(TERMS))
    requests = []
    options = ["--url", mock_server(lambda *request: requests.append(request)), "--model", path]
    printed = run("work", "deploy", *options, "--pipeline", "risk", "--show-query", as_json=False)
    line, _, body = printed.partition("\n")
    script = json.loads(body)["processors"][0]["script"]
    assert (line, requests) == ("PUT /_ingest/pipeline/risk", [])
    assert "dialysis" in script["params"]["model"]["exact"]
    assert "dialysis" not in script["source"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": model_of(TERMS, tokenizer={"negation": True})}, "negation"),
        ({"model": model_of(TERMS, tokenizer={"drop_sections": ["plan"]})}, "drop_sections"),
        ({"model": model_of(TERMS), "pipeline": "a,*"}, "takes a name"),
        ({"model": model_of(TERMS)}, "Name the server"),
    ],
)
def test_what_cannot_be_deployed_is_refused(options, cause):
    with pytest.raises(SigtermsError, match=cause):
        sigterms.Study().deploy(**{"pipeline": "risk"} | options)
