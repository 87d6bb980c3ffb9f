"""Measure the resampling study and the cluster samplers on the real data in $SIGTERMS_DATA.

Usage: python scripts/benchmark_resampling.py [kmeans] [peers] [STUDY...] [--out FOLDER]

With no names it runs everything. ``--out`` keeps each study's JSON.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline, make_pipeline
from imblearn.under_sampling import ClusterCentroids
from measure import run_sigterms
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.preprocessing import scale

from sigterms import AgglomerativeOverSampler, ClusterResampler, KMeansUnderSampler
from sigterms.samplers.registry import SAMPLERS

TABLES = {
    "thoracic_surgery": ["--label", "Risk1Yr", "--positive", "T"],
    "sick": ["--label", "Class", "--positive", "sick"],
    "mammography": ["--label", "class", "--positive", "1"],
    "diabetes130": ["--label", "readmitted", "--positive", "<30", "--group", "patient_nbr"],
}
CORPUS = "review_bannach_brown"
KMEANS_ROWS = 40_000
PEER_ROWS = (1_000, 20_000)


def counts(data: Path, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The eight numeric columns of diabetes130's first stays, and who was readmitted."""
    table = pd.read_csv(data / "tabular" / "diabetes130.csv.gz", nrows=rows)
    return table.filter(regex="^(num|time)").to_numpy(float), table["readmitted"].eq("<30").values


def timed(sampler, X: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The least seconds of as many runs as start within one, and the resampled cases."""
    seconds: list[float] = []
    while sum(seconds) < 1:
        start = time.perf_counter()
        cases, labels = sampler.fit_resample(X, y)
        seconds.append(time.perf_counter() - start)
    return min(seconds), cases, labels


def race(title: str, ours, peer, X: np.ndarray, y: np.ndarray) -> None:
    """Time a sampler, and the ``peer`` that is made for the size of its minority."""
    seconds, cases, labels = timed(ours, X, y)
    peer_seconds, peer_cases, peer_labels = timed(peer(int(labels.sum())), X, y)
    line = (
        f"{title}, {len(y):,} rows: {seconds:.3f} s against {peer_seconds:.3f} s "
        f"({peer_seconds / seconds:.2f} times the speed)"
    )
    if (~labels).sum() < (~y).sum():
        inertia, peer_inertia = (
            (pairwise_distances_argmin_min(X[~y], centres)[1] ** 2).sum()
            for centres in (cases[~labels], peer_cases[~peer_labels])
        )
        line += f", inertia {inertia / peer_inertia - 1:+.1%}"
    print(line)


def smote(size: int) -> SMOTE:
    return SMOTE(sampling_strategy={True: size}, random_state=0)


def centroids(size: int) -> ClusterCentroids:
    return ClusterCentroids(sampling_strategy={False: size}, random_state=0)


def both(size: int) -> Pipeline:
    return make_pipeline(smote(size), centroids(size))


def compare_kmeans(data: Path) -> None:
    X, y = counts(data, KMEANS_ROWS)
    sampler = KMeansUnderSampler(random_state=0)
    race("kmeans against ClusterCentroids, raw", sampler, centroids, X, y)
    race("kmeans against ClusterCentroids, standardised", sampler, centroids, scale(X), y)


def compare_peers(data: Path) -> None:
    """imbalanced-learn has neither method, so its nearest are asked for as many cases."""
    for rows in PEER_ROWS:
        X, y = counts(data, rows)
        for title, sampler, peer in [
            ("ahc against SMOTE", AgglomerativeOverSampler, smote),
            ("combined against SMOTE, then ClusterCentroids", ClusterResampler, both),
        ]:
            race(title, sampler(random_state=0), peer, scale(X), y)


def run(name: str, *args: object) -> dict:
    """Run a command, print what it cost, and return its JSON."""
    cost = run_sigterms(*args, "--json")
    print(f"{name}, {args[0]}: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB")
    return json.loads(cost.output)


def study(name: str, data: Path) -> dict:
    with tempfile.TemporaryDirectory() as workdir:
        if name in TABLES:
            table = data / "tabular" / f"{name}.csv.gz"
            return run(name, "resample", table, *TABLES[name], "--workdir", workdir)
        run(name, "index", data / "text" / f"{name}.csv.gz", "--workdir", workdir)
        return run(name, "resample", "--workdir", workdir)


def summarise(study: dict) -> None:
    """Means over the learners that every sampler has, and the paper's findings as counts."""
    results = pd.DataFrame(study["results"]).set_index(["learner", "sampler"]).sort_index()
    shared = results.drop(index="nearest_neighbor")[["cwa", "sensitivity", "roc_auc", "brier"]]
    print(shared.groupby("sampler").mean().T[list(SAMPLERS)].round(2).to_string())
    papers = results.drop(index="logistic")
    cwa, sensitivity = (papers[figure].unstack() for figure in ("cwa", "sensitivity"))
    for sampler in ("none", "kmeans", "combined"):
        low, high = np.quantile(sensitivity[sampler], [0, 1])
        risen = (sensitivity[sampler] > sensitivity["none"]).sum()
        print(f"Sensitivity with {sampler}: {low:.2f} to {high:.2f}, above none's for {risen}")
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
    print(f"The paper's best, naive_bayes with combined: {pairs['naive_bayes', 'combined']:.2f}")
    print(study["verdict"], end="\n\n")


def main() -> None:
    races = {"kmeans": compare_kmeans, "peers": compare_peers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*races, *TABLES, CORPUS])
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    data = Path(os.environ.get("SIGTERMS_DATA") or parser.error("set SIGTERMS_DATA"))
    for name in args.names:
        if name in races:
            races[name](data)
            continue
        result = study(name, data)
        if args.out:
            args.out.mkdir(parents=True, exist_ok=True)
            (args.out / f"{name}.json").write_text(json.dumps(result), encoding="utf-8")
        summarise(result)


if __name__ == "__main__":
    main()
