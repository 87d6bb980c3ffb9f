"""What the server engine stores, and what it refuses to replace."""

import json

import pytest

from sigterms.engines.server import documents, packing
from sigterms.errors import SigtermsError
from tests.engines import corpora
from tests.engines.corpora import answers, contents


def indexes(server, index):
    return list(server.request("GET", f"/{index}*/_alias"))


def test_one_index_stays_and_keeps_no_order_of_words(new_engine, server, index):
    engine = new_engine(server.url, index)
    notes = [["zebra", "ate", "my", "ate"], ["held", "out"], []]
    for _ in range(2):
        engine.store(corpora.corpus_of(notes, [0, 1, 1], [False, True, False]))
    assert len(indexes(server, index)) == 1
    hits = server.search(index, {"query": {"exists": {"field": "id"}}, "sort": "id"})["hits"]
    assert [hit["_source"] for hit in hits["hits"]] == [
        {"id": 'nöte "0"', "label": "0", "split": "train", "terms": ["ate", "my", "zebra"]},
        {"id": 'nöte "1"', "label": "1", "split": "test"},
        {"id": 'nöte "2"', "label": "1", "split": "train", "terms": []},
    ]
    assert all(counts.has_sorted_indices for _, counts in engine.open().blocks())


def test_a_corpus_in_many_blocks_and_pieces(new_engine, server_url, index, monkeypatch):
    monkeypatch.setattr(packing, "BLOCK_ENTRIES", 150)  # Fewer than some notes have.
    monkeypatch.setattr(documents, "PIECE_BYTES", 500)
    engine, done = new_engine(server_url, index), []
    engine.store(corpora.awkward(size=100), done.append)
    assert contents(engine.open()) == contents(corpora.awkward(size=100))
    assert len(done) > 10 and done[-1] == 1


@pytest.mark.parametrize("name", ["{}", "{}-alias"])
def test_leaves_a_foreign_index_alone(new_engine, server, index, name):
    server.request("PUT", f"/{index}", {"aliases": {f"{index}-alias": {}}})
    server.request("PUT", f"/{index}/_doc/1?refresh=true", {"theirs": True})
    engine = new_engine(server.url, name.format(index), replace=True)
    for attempt in (lambda: engine.store(corpora.with_empty_notes()), engine.open):
        with pytest.raises(SigtermsError, match="not an index that sigterms made"):
            attempt()
    assert indexes(server, index) == [index]
    assert server.request("GET", f"/{index}/_source/1") == {"theirs": True}


@pytest.mark.parametrize("name", ["*", "_all", "a,b", "a/_doc", ".security", "Notes", "a\n", "<a>"])
def test_a_name_that_could_reach_another_index(new_engine, mock_server, name):
    with pytest.raises(SigtermsError, match="cannot name an index"):
        new_engine(mock_server(lambda *request: None), name)


def test_another_work_folder_needs_replace(new_engine, server_url, index):
    first = new_engine(server_url, index)
    first.store(corpora.awkward())
    with pytest.raises(SigtermsError, match="--replace"):
        new_engine(server_url, index).store(corpora.with_empty_notes())
    assert contents(first.open()) == contents(corpora.awkward())
    new_engine(server_url, index, replace=True).store(corpora.with_empty_notes())
    assert contents(first.open()) == contents(corpora.with_empty_notes())


def test_of_two_folders_that_race_for_a_name_the_first_keeps_it(new_engine, server, index):
    quick = new_engine(server.url, index)
    with pytest.raises(SigtermsError, match="--replace"):
        new_engine(server.url, index).store(
            corpora.awkward(), lambda done: done == 1 and quick.store(corpora.with_empty_notes())
        )
    assert contents(quick.open()) == contents(corpora.with_empty_notes())
    assert len(indexes(server, index)) == 1


def test_synthetic_notes_never_replace_real_ones(new_engine, server_url, index):
    engine = new_engine(server_url, index, replace=True)
    for synthetic in (True, True, False):
        engine.store(corpora.awkward(size=50, synthetic=synthetic))
    with pytest.raises(SigtermsError, match="holds your own notes"):
        engine.check_writable(has_patients=True, synthetic=True)


def test_synthetic_notes_never_take_over_a_work_folder(new_engine, server_url, index):
    engine = new_engine(server_url, index)
    engine.workdir.record_corpus("real notes in the embedded engine", synthetic=False)
    with pytest.raises(SigtermsError, match="holds your own notes"):
        engine.check_writable(has_patients=True, synthetic=True)


def test_patients_stay_off_an_open_server(new_engine, server, index, monkeypatch):
    monkeypatch.setenv("ELASTIC_PASSWORD", "which the server ignores")
    engine = new_engine(server.url, index)
    with pytest.raises(SigtermsError, match=r"no password.*ELASTIC_PASSWORD.*--open-server"):
        engine.check_writable(has_patients=True, synthetic=False)
    engine.check_writable(has_patients=True, synthetic=True)
    engine.check_writable(has_patients=False, synthetic=False)
    new_engine(server.url, index, open_server=True).check_writable(
        has_patients=True, synthetic=False
    )


def test_sweeps_its_own_leftovers_only(new_engine, server, proxy, index):
    engine, corpus = new_engine(server.url, index), corpora.with_empty_notes()

    def leave_one(workdir):
        """The server stops answering in the middle of a load."""
        before, lost = set(indexes(server, index)), []

        def meddle(path, body, forward):
            lost.append("_bulk" in path)
            return None if any(lost) else forward()

        with pytest.raises(SigtermsError, match="does not answer"):
            new_engine(proxy(meddle), index, workdir).store(corpus)
        (left,) = set(indexes(server, index)) - before
        return left

    mine, _ = leave_one(engine.workdir), leave_one(None)
    server.request("PUT", f"/{index}-foreign")
    new_engine(server.url, f"{index}-loading", engine.workdir).store(corpus)
    before = set(indexes(server, index))
    engine.store(corpus)
    assert before - set(indexes(server, index)) == {mine}


def test_a_reader_never_mixes_two_corpora(new_engine, server_url, index):
    engine = new_engine(server_url, index)
    engine.store(corpora.awkward())
    opened = engine.open()
    engine.store(corpora.awkward(seed=1))
    with pytest.raises(SigtermsError, match="replaced or deleted"):
        opened.counts()


def test_a_deleted_note_is_noticed(new_engine, server, index):
    engine = new_engine(server.url, index)
    engine.store(corpora.with_empty_notes())
    (hit,) = server.search(index, {"size": 1, "query": {"term": {"label": "1"}}})["hits"]["hits"]
    server.request("DELETE", f"/{index}/_doc/{hit['_id']}?refresh=true")
    with pytest.raises(SigtermsError, match="damaged"):
        answers(engine)


def test_a_newer_format_is_neither_read_nor_replaced(new_engine, server, index):
    engine = new_engine(server.url, index)
    engine.store(corpora.with_empty_notes())
    (described,) = server.request("GET", f"/{index}").values()
    meta = described["mappings"]["_meta"]
    assert json.loads(meta["sigterms"]["info"])["classes"] == ["0", "1"]
    meta["sigterms"]["format"] += 1
    server.request("PUT", f"/{index}/_mapping", {"_meta": meta})
    for attempt in (engine.open, lambda: engine.store(corpora.with_empty_notes())):
        with pytest.raises(SigtermsError, match="Upgrade sigterms"):
            attempt()
