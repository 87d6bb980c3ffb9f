"""Time sigterms beside the recipe of "Have Unbalanced Classes? Try Significant Terms".

    python scripts/benchmark_notes.py notes.csv
    python scripts/benchmark_server.py notes.csv [MORE.csv ...] [--server opensearch-3]

Both use one new node with the compose file's heap, which both first warm up on a few notes.
sigterms is timed as three commands, start-up included; the recipe with its libraries imported.
"""

import argparse
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from measure import run_sigterms
from server import VERSIONS, Node
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from sigterms.engines.server.connection import Connection

TERMS = 25
WARM_UP_NOTES = 2000
BULK_NOTES = 500  # As in the official client's bulk helper.
MOST_IDS = 10_000  # In one ids query, on Elasticsearch 9.

Seconds = dict[str, float]


@contextmanager
def timed(seconds: Seconds, step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[step] = time.perf_counter() - start


def ours(path: Path, url: str) -> tuple[Seconds, float]:
    """Each command's time, and the ROC area of the model that the recipe also fits."""
    commands = {
        "index": [path, "--url", url, "--index", "ours", "--no-group", "--open-server"],
        "extract": ["--method", "chi_square", "--size", TERMS],
        "evaluate": ["--vocab", TERMS],
    }
    with tempfile.TemporaryDirectory() as folder:
        costs = {
            name: run_sigterms(name, *options, "--workdir", folder, "--json")
            for name, options in commands.items()
        }
    server = Connection(url)
    for index in server.request("GET", "/ours/_alias"):
        server.request("DELETE", f"/{index}")
    seconds = {name: cost.seconds for name, cost in costs.items()}
    return seconds, json.loads(costs["evaluate"].output)["models"]["logistic"]["roc_auc"]


def recipe(path: Path, url: str) -> tuple[Seconds, float]:
    """Each step's time, and the ROC area."""
    server, seconds = Connection(url), {}
    with timed(seconds, "tokenise"):
        notes = pd.read_csv(path, keep_default_na=False)
        tokens = [re.findall(r"[^\W\d_]+", text.lower()) for text in notes["text"]]
        labels = notes["label"].to_numpy()
        rows = range(len(notes))
        train, test = train_test_split(rows, test_size=0.2, stratify=labels, random_state=0)
    with timed(seconds, "bulk"):
        mappings = {"properties": {"tokens": {"type": "keyword"}}}
        server.request("PUT", "/recipe", {"mappings": mappings})
        for start in rows[::BULK_NOTES]:
            items = (
                f'{{"index":{{"_id":"{row}"}}}}\n{json.dumps({"tokens": tokens[row]})}\n'
                for row in rows[start : start + BULK_NOTES]
            )
            assert not server.request("POST", "/recipe/_bulk", "".join(items).encode())["errors"]
        server.request("POST", "/recipe/_refresh")
    with timed(seconds, "query"):
        _, terms = (_terms(server, [row for row in train if labels[row] == y]) for y in (0, 1))
    with timed(seconds, "fit"):
        counts = CountVectorizer(analyzer=iter, vocabulary=terms).transform(tokens)
        model = LogisticRegression(class_weight="balanced", tol=1e-6, max_iter=20_000)
        model.fit(counts[train], labels[train])
        area = roc_auc_score(labels[test], model.decision_function(counts[test]))
    server.request("DELETE", "/recipe")
    return seconds, area


def _terms(server: Connection, rows: list[int]) -> list[str]:
    ids = list(map(str, rows))
    queries = [{"ids": {"values": ids[i : i + MOST_IDS]}} for i in range(0, len(ids), MOST_IDS)]
    aggregation = {"significant_terms": {"field": "tokens", "size": TERMS, "chi_square": {}}}
    body = {"size": 0, "query": {"bool": {"should": queries}}, "aggs": {"terms": aggregation}}
    return [b["key"] for b in server.search("recipe", body)["aggregations"]["terms"]["buckets"]]


def compare(path: Path, url: str) -> str:
    results = {"sigterms": ours(path, url), "recipe": recipe(path, url)}
    lines = [path.name]
    for name, (seconds, area) in results.items():
        steps = " + ".join(f"{step} {value:.2f}" for step, value in seconds.items())
        lines.append(f"{name}: {sum(seconds.values()):.1f} s = {steps}; ROC area {area:.3f}")
    (mine, _), (theirs, _) = results.values()
    whole, query = sum(theirs.values()) / sum(mine.values()), theirs["query"] / mine["extract"]
    lines.append(f"Speed, as a multiple of the recipe's: all {whole:.2f}, extract {query:.2f}")
    return "\n  ".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", type=Path, nargs="+", help="CSVs of text and label (0 or 1)")
    parser.add_argument("--server", choices=VERSIONS, default="elasticsearch-9")
    given = parser.parse_args()
    with Node(given.server, "1g", brief=False) as node:
        url, few = node.start().wait().url, node.folder / "few.csv"
        pd.read_csv(given.files[0], nrows=WARM_UP_NOTES).to_csv(few, index=False)
        compare(few, url)
        print(f"{given.server} ({VERSIONS[given.server]}), {os.cpu_count()} cores")
        for path in given.files:
            print(compare(path, url), flush=True)


if __name__ == "__main__":
    main()
