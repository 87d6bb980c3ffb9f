"""Compare a deployed model's risks with predict's on every real corpus, and time the pipeline.

SIGTERMS_DATA=... python scripts/server.py run --nodes 2 opensearch-3 -- \
    python scripts/benchmark_deploy.py [--most 2000] [--phrases]
"""

import argparse
import json
import os
import time
import warnings
from pathlib import Path

import pandas as pd

import sigterms
from sigterms.deployment.pipeline import MAPPING
from sigterms.engines.server.connection import Connection

VAERS = {"label": "hospitalised", "keep_columns": "age,days_to_onset,sex,setting"}
CORPORA = {
    "text/mtsamples": {"positive": "Orthopedic"},
    "text/ohsumed": {"positive": "C01"},
    "text/ade": {},
    "text/sms_spam": {},
    "text/germeval2018": {"positive": "INSULT"},
    "text/review_bannach_brown": {},
    "text/review_cohen_ace_inhibitors": {},
    "text/review_cohen_calcium_blockers": {},
    "outcomes/vaers_1990_1995": VAERS,
}
BULK = 500
NAME = f"sigterms-benchmark-{os.getpid()}"


def load(server: Connection, notes: pd.DataFrame, pipeline: str) -> float:
    """Fill a new index through a pipeline, and give the documents a second."""
    server.request("DELETE", f"/{NAME}?ignore_unavailable=true")
    settings = {"number_of_shards": 2, "number_of_replicas": 0}
    mappings = {"dynamic": False, "properties": MAPPING["properties"] | {"text": {"type": "text"}}}
    server.request("PUT", f"/{NAME}", {"settings": settings, "mappings": mappings})
    lines = [
        f"{json.dumps({'index': {'_id': str(number)}})}\n{json.dumps(note)}\n"
        for number, note in enumerate(notes.to_dict("records"))
    ]
    start = time.perf_counter()
    for first in range(0, len(lines), BULK):
        body = "".join(lines[first : first + BULK]).encode()
        assert not server.request("POST", f"/{NAME}/_bulk?pipeline={pipeline}", body)["errors"]
    return len(notes) / (time.perf_counter() - start)


def stored_results(server: Connection, count: int) -> pd.DataFrame:
    ids, found = list(map(str, range(count))), []
    for first in range(0, count, 5000):
        target, body = f"/{NAME}/_mget?_source=sigterms", {"ids": ids[first : first + 5000]}
        found += [
            doc["_source"]["sigterms"] for doc in server.request("POST", target, body)["docs"]
        ]
    return pd.DataFrame(found)


def compare(server: Connection, corpus: str, most: int | None, phrases: bool) -> dict:
    path = Path(os.environ["SIGTERMS_DATA"], f"{corpus}.csv.gz")
    notes, study = pd.read_csv(path, dtype=str, keep_default_na=False), sigterms.Study()
    study.index(notes, phrases=phrases, **CORPORA[corpus])
    study.evaluate(models="compact", covariates=CORPORA[corpus].get("keep_columns"))
    study.deploy(url=server.url, pipeline=NAME)
    notes = notes[:most]
    without, speed = load(server, notes, "_none"), load(server, notes, NAME)
    theirs, ours = stored_results(server, len(notes)), study.predict(notes, audit=True).to_frame()
    read, scored = theirs.status != "unsupported", theirs.status == "ok"
    return {
        "corpus": path.name.removesuffix(".csv.gz"),
        "notes": len(notes),
        "scored": f"{scored.mean():.2%}",
        "unsupported": (~read).sum(),
        "other status": (theirs.status != ours.status)[read].sum(),
        "other flag": (theirs.flag != ours.flag)[scored].sum(),
        "largest difference": f"{(theirs.risk - ours.risk).abs().max():.0e}",
        "documents/s": round(speed),
        "with no pipeline": round(without),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most", type=int, help="Notes of each corpus to send. [default: all]")
    parser.add_argument("--phrases", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    server = Connection(os.environ["SIGTERMS_TEST_URL"])
    rows = [compare(server, corpus, options.most, options.phrases) for corpus in CORPORA]
    server.request("DELETE", f"/{NAME}")
    server.request("DELETE", f"/_ingest/pipeline/{NAME}")
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
