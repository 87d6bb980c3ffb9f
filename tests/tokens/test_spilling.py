import numpy as np
import pytest

from sigterms.corpus.columns import ColumnCache
from sigterms.corpus.holdout import SplitChoice
from sigterms.corpus.indexing import read_corpus
from sigterms.reading.notes import NoteReader
from sigterms.reading.roles import ColumnChoice
from sigterms.tokens import batches, counting, spilling
from sigterms.tokens.settings import TokenizerSettings
from tests import notes


@pytest.mark.parametrize("phrases", [False, True])
def test_spilled_counts_are_the_same_and_leave_no_file(tmp_path, monkeypatch, phrases):
    texts, labels = notes.make(300)
    labels[40:90] = [""] * 50

    def index():
        reader = NoteReader([{"text": texts, "label": labels}], ColumnChoice(drop_unlabelled=True))
        return read_corpus(reader, TokenizerSettings(phrases), SplitChoice(), {}, folder=tmp_path)

    held = index()
    monkeypatch.setattr(batches, "BATCH_BYTES", 500)
    monkeypatch.setattr(counting, "BLOCK_ENTRIES", 300)
    monkeypatch.setattr(counting, "TERMS_AT_ONCE", 70)
    monkeypatch.setattr(spilling, "MEMORY_BYTES", 3000)
    spilled = index()
    assert len(spilled.parts) > 5 and not list(tmp_path.iterdir())
    assert (spilled.info, list(spilled.vocabulary)) == (held.info, list(held.vocabulary))
    expected = held.counts().toarray()
    assert (spilled.counts().toarray() == expected).all()

    cache, random = ColumnCache(spilled), np.random.default_rng(0)
    for size in 0, 5, 40, 40:
        rows, columns = (random.integers(most, size=size) for most in expected.shape)
        for some in rows, np.unique(rows):
            assert (cache.counts(some, columns).toarray() == expected[some][:, columns]).all()
