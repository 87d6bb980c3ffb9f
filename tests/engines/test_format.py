"""An index as each format stored it. Every later release must open it. Never regenerate one."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.engines import corpora
from tests.engines.corpora import answers, contents


def sample_corpus(version):
    notes = [["fever", "cough", "fever", "the"], ["rash", "the"], ["#1", "fever", "the"]] * 4
    labels, is_test = [1, 0, 1] * 4, [False] * 9 + [True] * 3
    corpus = corpora.corpus_of(notes, labels, is_test, groups=np.arange(12, dtype=np.int32) // 3)
    if version > 1:
        corpus.notes.numbers["weight"] = np.array([70.5, np.nan] * 6)
    return corpus


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_opens(new_engine, server, index, version):
    sample = json.loads(Path(__file__).with_name(f"index-format-{version}.json").read_bytes())
    server.request("PUT", f"/{index}-1", {"mappings": sample["mappings"], "aliases": {index: {}}})
    for name, document in sample["documents"].items():
        server.request("PUT", f"/{index}/_doc/{name}?refresh=true", document)
    engine = new_engine(server.url, index)
    assert contents(engine.open()) == contents(sample_corpus(version))
    assert answers(engine, methods=["chi_square"])["chi_square", 25] == [
        [("rash", 9.0, 3, 3)],
        [("fever", 9.0, 6, 6), ("#1", 2.25, 3, 3), ("cough", 2.25, 3, 3)],
    ]
