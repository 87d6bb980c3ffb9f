"""Measure the resampling study and the K-means sampler on the real data in $SIGTERMS_DATA.

Usage: python scripts/benchmark_resampling.py [kmeans] [STUDY...] [--out FOLDER]

With no names it runs everything. ``--out`` keeps each study's JSON.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from imblearn.under_sampling import ClusterCentroids
from sklearn.metrics import pairwise_distances_argmin_min

from sigterms import KMeansUnderSampler
from sigterms.resampling.samplers import SAMPLERS

TABLES = {
    "thoracic_surgery": ["--label", "Risk1Yr", "--positive", "T"],
    "sick": ["--label", "Class", "--positive", "sick"],
    "mammography": ["--label", "class", "--positive", "1"],
    "diabetes130": ["--label", "readmitted", "--positive", "<30", "--group", "patient_nbr"],
}
CORPUS = "review_bannach_brown"
KMEANS_ROWS = 40_000


def compare_kmeans(data: Path) -> None:
    """Both samplers with their defaults, on the eight count columns, raw and standardised."""
    table = pd.read_csv(data / "tabular" / "diabetes130.csv.gz", nrows=KMEANS_ROWS)
    counts = table.filter(regex="^(num|time)").to_numpy(float)
    y = (table["readmitted"] == "<30").to_numpy()
    for name, X in {
        "raw": counts,
        "standardised": (counts - counts.mean(0)) / counts.std(0),
    }.items():
        figures = []
        for sampler in (KMeansUnderSampler(random_state=0), ClusterCentroids(random_state=0)):
            start = time.perf_counter()
            cases, labels = sampler.fit_resample(X, y)
            seconds = time.perf_counter() - start
            inertia = (pairwise_distances_argmin_min(X[~y], cases[~labels])[1] ** 2).sum()
            figures.append((seconds, inertia))
        (ours, our_inertia), (theirs, their_inertia) = figures
        print(
            f"kmeans, {name}: {ours:.2f} s against ClusterCentroids' {theirs:.2f} s "
            f"({theirs / ours:.1f} times faster), inertia {our_inertia / their_inertia - 1:+.1%}"
        )


def run(name: str, *args: object) -> dict:
    """Run a command, print what it cost, and return its JSON."""
    command = [sys.executable, "-m", "sigterms", *map(str, args), "--json"]
    environment = {key: value for key, value in os.environ.items() if key != "SIGTERMS_URL"}
    start, cpu, peak = time.perf_counter(), 0.0, 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            command, stdout=output, env=environment | {"SIGTERMS_ENGINE": "embedded"}
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        seconds = time.perf_counter() - start
        print(f"{name}, {args[0]}: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak / 1e9:.2f} GB")
        output.seek(0)
        return json.load(output)


def study(name: str, data: Path) -> dict:
    with tempfile.TemporaryDirectory() as workdir:
        if name in TABLES:
            table = data / "tabular" / f"{name}.csv.gz"
            return run(name, "resample", table, *TABLES[name], "--workdir", workdir)
        run(name, "index", data / "text" / f"{name}.csv.gz", "--workdir", workdir)
        return run(name, "resample", "--workdir", workdir)


def summarise(study: dict) -> None:
    """Means over the learners that every sampler has, and the paper's findings as counts."""
    results = pd.DataFrame(study["results"]).set_index(["learner", "sampler"])
    shared = results.drop(index="nearest_neighbor")[["cwa", "sensitivity", "roc_auc", "brier"]]
    print(shared.groupby("sampler").mean().T[list(SAMPLERS)].round(2).to_string())
    papers = results.drop(index="logistic")
    cwa, sensitivity = (papers[figure].unstack() for figure in ("cwa", "sensitivity"))
    for sampler in ("none", "kmeans", "combined"):
        low, high = np.quantile(sensitivity[sampler], [0, 1])
        print(f"Sensitivity with {sampler}: {low:.2f} to {high:.2f}")
    for one, other in [
        ("random_under", "none"),
        ("random_over", "none"),
        ("ahc", "none"),
        ("ahc", "random_over"),
        ("combined", "ahc"),
        ("kmeans", "combined"),
    ]:
        print(f"{one} beats {other} for {(cwa[one] > cwa[other]).sum()} of the paper's 5 learners")
    pairs = cwa.drop(columns=["threshold", "class_weight", "smote"]).stack()
    print(f"The best of the paper's pairs: {' with '.join(pairs.idxmax())}, {pairs.max():.2f}")
    print(study["verdict"], end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["kmeans", *TABLES, CORPUS])
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    data = Path(os.environ.get("SIGTERMS_DATA") or parser.error("set SIGTERMS_DATA"))
    for name in args.names:
        if name == "kmeans":
            compare_kmeans(data)
            continue
        result = study(name, data)
        if args.out:
            args.out.mkdir(parents=True, exist_ok=True)
            (args.out / f"{name}.json").write_text(json.dumps(result), encoding="utf-8")
        summarise(result)


if __name__ == "__main__":
    main()
