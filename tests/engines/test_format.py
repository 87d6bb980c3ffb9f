"""An index as the first release stored it. Every later release must open it."""

import json
from pathlib import Path

import numpy as np

from tests.engines import corpora
from tests.engines.corpora import answers, contents

SAMPLE = Path(__file__).with_name("index-format-1.json")


def sample_corpus():
    notes = [["fever", "cough", "fever", "the"], ["rash", "the"], ["#1", "fever", "the"]] * 4
    labels, is_test = [1, 0, 1] * 4, [False] * 9 + [True] * 3
    return corpora.corpus_of(notes, labels, is_test, groups=np.arange(12, dtype=np.int32) // 3)


def test_format_1_opens(new_engine, server, index):
    sample = json.loads(SAMPLE.read_bytes())
    server.request("PUT", f"/{index}-1", {"mappings": sample["mappings"], "aliases": {index: {}}})
    for name, document in sample["documents"].items():
        server.request("PUT", f"/{index}/_doc/{name}?refresh=true", document)
    engine = new_engine(server.url, index)
    assert contents(engine.open()) == contents(sample_corpus())
    assert answers(engine, methods=["chi_square"])["chi_square", 25] == [
        [("rash", 9.0, 3, 3)],
        [("fever", 9.0, 6, 6), ("#1", 2.25, 3, 3), ("cough", 2.25, 3, 3)],
    ]
