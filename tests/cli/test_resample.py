import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from sigterms import compare_samplers
from sigterms.workdir import Workdir


def write_table(path, rows=150):
    random = np.random.default_rng(0)
    outcome = random.choice(["died", "home", "moved"], rows, p=[0.2, 0.6, 0.2])
    table = pd.DataFrame(
        {
            "record": np.arange(rows),
            "mrn": random.integers(0, rows, rows),
            "lactate": random.normal(2 + 2 * (outcome == "died")).round(2),
            "ward": random.choice(["A", "B", "?"], rows),
            "outcome": outcome,
        }
    )
    table.to_csv(path, index=False)
    return table


TABLE = ("resample", "t.csv", "--label", "outcome", "--positive", "died")


def test_the_default_study_on_a_table(cli):
    write_table(cli.folder / "t.csv")
    text = " ".join(cli(*TABLE).stdout.split())
    study = Workdir(cli.workdir).result("resample-table", None)
    assert (len(study["results"]), len(study["left_out"])) == (9 * 6 - 2, 2)
    last = study["results"][-1]
    assert f"logistic {last['sensitivity']:.2f} ({last['spread']['sensitivity']:.2f})" in text
    assert "combined Sensitivity Specificity CWA Accuracy ROC area Brier" in text
    assert "Dropped: mrn (the group), record (differs in every row)." in text
    assert "Left out: class_weight with nearest_neighbor" in text
    assert text.endswith(study["verdict"])


def test_json_is_what_python_gives_and_what_is_saved(cli):
    table = write_table(cli.folder / "t.csv")
    flags = ("--samplers", "threshold, AHC", "--learners", "tree", "--weight", 0.6, "--seed", 3)
    study = cli.json(*TABLE, *flags, "--max-rows", 100)
    assert study == Workdir(cli.workdir).result("resample-table", None)
    plan = {"samplers": ["threshold", "ahc"], "learners": ["tree"], "weight": 0.6, "seed": 3}
    expected = compare_samplers(table, "outcome", positive="died", max_rows=100, **plan)
    assert study == expected | {"source": "t.csv"}
    assert study["sampled"]


def test_the_study_on_indexed_notes(cli):
    random = np.random.default_rng(0)
    labels = random.random(200) < 0.2
    words = [f"word{n}" for n in range(50)]
    texts = [" ".join([*random.choice(words, 8), "sepsis" * label]) for label in labels.tolist()]
    pd.DataFrame({"text": texts, "label": labels}).to_csv(cli.folder / "n.csv", index=False)
    indexed = cli.json("index", "n.csv")
    cli("extract", "--method", "jlh")
    study = cli.json("resample", "--learners", "logistic", "--vocab", 3)
    assert (study["rows"], study["positive"], study["method"]) == (indexed["train"], "1", "jlh")
    assert min(result["roc_auc"] for result in study["results"]) > 0.99
    assert study == Workdir(cli.workdir).result("resample", study["fingerprint"])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((*TABLE, "--learners", "forest"), "no learner 'forest'. Choose from: nearest_neighbor"),
        (("resample", "--label", "outcome"), "need a table"),
        ((*TABLE, "--vocab", 5), "apply to indexed notes"),
        (("resample",), "sigterms index"),
    ],
)
def test_refusals(cli, args, message):
    assert message in cli.refusal(*args)


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
def test_ctrl_c_leaves_nothing_running_and_nothing_saved(cli):
    write_table(cli.folder / "t.csv", rows=20_000)
    command = [sys.executable, "-m", "sigterms", *TABLE]
    with psutil.Popen(command, cwd=cli.folder, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and process.cpu_times().user < 4:
            time.sleep(0.05)
        assert process.children(recursive=True) == []
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert not cli.workdir.exists()
