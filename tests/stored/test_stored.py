"""Each folder holds what a release stored, and what it printed. Never regenerate one."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

SAMPLES = sorted(path.parent for path in Path(__file__).parent.glob("*/work"))


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def sample(request, cli):
    shutil.copytree(request.param / "work", cli.workdir)
    return request.param


def test_the_index_gives_the_same_terms(sample, cli):
    expected = json.loads((sample / "extract.json").read_text(encoding="utf-8"))["classes"]
    found = cli.json("extract", "--method", "jlh", "--size", 5)["classes"]
    for label, rows in expected.items():
        for ours, row in zip(found[label], rows, strict=True):
            assert {key: ours[key] for key in row} == pytest.approx(row)


def test_the_model_gives_the_same_risks(sample, cli):
    texts = cli("predict", sample / "new.csv").stdout, (sample / "risks.csv").read_text()
    for ours, row in zip(*(csv.DictReader(io.StringIO(text)) for text in texts), strict=True):
        if row["id"] == "c":  # It has no words.
            assert ours == {"id": "c", "risk": "", "flag": ""}
        else:
            assert (ours["id"], ours["flag"]) == (row["id"], row["flag"])
            assert float(ours["risk"]) == pytest.approx(float(row["risk"]))


def test_the_results_and_facts_are_still_used(sample, cli):
    cli("report")
    assert "kmeans" in (cli.workdir / "report.html").read_text(encoding="utf-8")
    result, index = (
        cli.json("evaluate", "--by", "sex"),
        json.loads((sample / "index.json").read_text()),
    )
    assert result["method"] == "jlh"
    assert [result[key] for key in ("train", "test")] == [index["train"], index["test"]]
    assert sum(row["notes"] for row in result["subgroups"]["sex"]) == index["test"]
