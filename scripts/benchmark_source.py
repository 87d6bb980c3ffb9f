"""Time reading an index and counting its words, beside the client's scan with CountVectorizer.

    python scripts/benchmark_notes.py notes.csv
    python scripts/benchmark_source.py notes.csv [--notes 20000]

One new node holds the first notes of the file. sigterms is timed as the whole command ``index``,
with its start-up, split and storing; the peer with its libraries imported. They take turns, and
each one's best time counts, so that both meet a warm server.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import pandas as pd
from elasticsearch import Elasticsearch, helpers
from measure import run_sigterms
from server import VERSIONS, Node
from sklearn.feature_extraction.text import CountVectorizer

SERVER = "elasticsearch-9"  # The client's helpers refuse OpenSearch.
ROUNDS = 3


def fill(url: str, notes: pd.DataFrame) -> None:
    client = Elasticsearch(url, request_timeout=600)
    client.indices.create(index="notes", settings={"number_of_replicas": 0})
    helpers.bulk(client, notes.to_dict("records"), index="notes")
    client.indices.refresh(index="notes")


def ours(url: str) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        options = "--engine", "embedded", "--workdir", folder, "--json"
        cost = run_sigterms("index", f"{url}/notes", *options)
    return cost.seconds, json.loads(cost.output)["documents"]


def peer(url: str) -> tuple[float, int]:
    start = time.perf_counter()
    hits = helpers.scan(Elasticsearch(url, request_timeout=600), index="notes")
    counts = CountVectorizer().fit_transform(hit["_source"]["text"] for hit in hits)
    return time.perf_counter() - start, counts.shape[0]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path, help="a CSV of id, text and label")
    parser.add_argument("--notes", type=int, default=20_000)
    given = parser.parse_args()
    notes = pd.read_csv(given.file, nrows=given.notes, keep_default_na=False)
    with Node(SERVER, "1g", brief=False) as node:
        fill(url := node.start().wait().url, notes)
        rounds = [(ours(url), peer(url)) for _ in range(ROUNDS)]
    assert {read for both in rounds for _, read in both} == {len(notes)}
    mine, theirs = (min(results)[0] for results in zip(*rounds, strict=True))
    print(f"Elasticsearch {VERSIONS[SERVER]}, {os.cpu_count()} cores, {len(notes):,} notes")
    print(f"sigterms index: {mine:.2f} s, {len(notes) / mine:,.0f} notes a second")
    print(f"scan and CountVectorizer: {theirs:.2f} s, {theirs / mine:.1f} times as long")


if __name__ == "__main__":
    main()
