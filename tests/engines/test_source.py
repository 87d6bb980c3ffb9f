"""A user's own index as a source of notes."""

import csv
import json
import random

import pytest

from sigterms.engines.server import fields, source
from sigterms.errors import SigtermsError
from sigterms.workflow.sources import resolve
from tests.engines import corpora
from tests.engines.conftest import fill

NOTES = [{"text": f"note {number}", "label": number % 2} for number in range(1, 31)]
TEXTS = [note["text"] for note in NOTES]


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(source, "PAGE", 12)
    monkeypatch.setattr(source, "FIRST_PAGE", 5)
    monkeypatch.setattr(fields, "SAMPLE", 2)


@pytest.fixture(scope="module")
def notes(server, prefix):
    return fill(server, f"{prefix}-notes", NOTES, shards=2)


def read(url, *names, progress=lambda done: None, engine_url=None, **options):
    table = resolve(url, engine_url=engine_url, **options)
    batches = list(table.batches(names or ["text"], progress))
    columns = [
        [cell for b in batches for cell in b[name].to_pylist()] for name in names or ["text"]
    ]
    return columns if names else columns[0]


def open_scrolls(server, index):
    return server.request("GET", f"/{index}/_stats")["_all"]["total"]["search"]["scroll_current"]


def test_shards_and_arrival_order_change_nothing(run, server, index, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "PAGE", 150)
    with corpora.write_notes(tmp_path / "plain.csv").open(newline="") as file:
        rows = [row | {"note_id": number} for number, row in enumerate(csv.DictReader(file))]
    file = tmp_path / "notes.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    sources = {"file": file}
    for shards in 1, 3:
        shuffled = random.Random(shards).sample(rows, len(rows))
        name = fill(server, f"{index}-{shards}", shuffled, shards=shards, ids=False)
        sources[name] = f"{server.url}/{name}"
    found = []
    for folder, notes in sources.items():
        drawn = run(folder, "index", notes, "--engine", "embedded")
        given = run(folder, "index", notes, "--engine", "embedded", "--split", "split")
        terms = run(folder, "extract")
        run(folder, "evaluate", "--models", "logistic")
        run(folder, "predict", notes, "--out", tmp_path / "risks.csv", as_json=False)
        risks = (tmp_path / "risks.csv").read_text()
        later = run(folder, "validate", notes), run(folder, "context", "pain", notes)
        found.append((drawn, given, terms, risks, later))
    assert found[0][0]["documents"] == 400 and found[0][0]["groups"] == 186
    assert found[1] == found[0] and found[2] == found[0]


def test_with_no_id_field_the_documents_ids_serve(server, notes):
    done = []
    ids, texts = read(f"{server.url}/{notes}/", "_id", "text", progress=done.append)
    assert (ids, texts) == ([str(number) for number in range(1, 31)], TEXTS)
    assert done == sorted(done) and 0 < done[0] < 0.1 and done[-1] == 1
    assert open_scrolls(server, notes) == 0


def test_fields_are_named_by_their_paths(server, index):
    documents = [
        {"note": {"body": "one"}, "tags": ["a", "b"], "stay": [{"ward": 1}, {"ward": 2}]},
        {"note.body": ["two"], "tags": [], "stay": {"ward": 3.0}, "unmapped": True},
        {"note": {"body": None}, "rare": 7},
    ]
    properties = {
        "note.body": {"type": "text", "fields": {"raw": {"type": "keyword"}}, "copy_to": "all"},
        "all": {"type": "text"},
        "rare": {"type": "long"},
        "also": {"type": "alias", "path": "rare"},
        "never": {"type": "long"},
    }
    mappings = {"dynamic": False, "properties": properties}
    url = f"{server.url}/{fill(server, index, documents, mappings=mappings)}"
    names = ["note.body", "rare", "stay.ward", "tags", "unmapped"]
    assert resolve(url, engine_url=None).names == ["_id", *names]
    assert read(url, *names) == [
        ["one", "two", ""],
        ["", "", "7"],
        ["[1, 2]", "3", ""],
        ['["a", "b"]', "", ""],
        ["", "true", ""],
    ]


def test_fields_that_few_documents_have(server, index):
    documents = [*NOTES[:3], {"rare": 1}, *NOTES[:3], {"subject_id": 7}]
    mappings = {"dynamic": False, "properties": {"rare": {"type": "long"}}}
    url = f"{server.url}/{fill(server, index, documents, mappings=mappings)}"
    assert resolve(url, engine_url=None).names == ["_id", "label", "rare", "subject_id", "text"]


def test_a_note_of_several_values_is_its_paragraphs(server, index):
    documents = [{"text": ["a\nb", None, "c"], "tags": ["x", None, "y"]}, {"text": [None, "d"]}]
    table = resolve(f"{server.url}/{fill(server, index, documents)}", engine_url=None)
    (batch,) = table.batches(["text", "tags"], texts=["text"])
    assert batch.to_pydict() == {"text": ["a\nb\n\nc", "d"], "tags": ['["x", "y"]', ""]}


def test_a_date_that_is_kept_as_a_number(server, index):
    documents = [{"a": 86_400_000, "b": "86400"}, {"a": "2024-01-31T23:30:00-05:00"}]
    properties = {"a": {"type": "date"}, "b": {"type": "date", "format": "epoch_second"}}
    url = f"{server.url}/{fill(server, index, documents, mappings={'properties': properties})}"
    day = "1970-01-02T00:00:00.000Z"
    assert read(url, "a", "b") == [[day, documents[1]["a"]], [day, ""]]


def test_one_id_in_two_indexes_is_two_notes(server, index):
    first, second = fill(server, f"{index}-a", NOTES[:2]), fill(server, f"{index}-b", NOTES[2:3])
    ids, texts = read(f"{server.url}/{index}-*", "_id", "text")
    assert ids == [f"{first}/1", f"{second}/1", f"{first}/2"]
    assert texts == ["note 1", "note 3", "note 2"]


def test_patterns_aliases_and_queries(server, index, new_engine):
    fill(server, f"{index}-a", [note | {"id": 2 * i} for i, note in enumerate(NOTES[::2])])
    fill(server, f"{index}-b", [note | {"id": 2 * i + 1} for i, note in enumerate(NOTES[1::2])])
    odd = {"term": {"label": 1}}
    server.request("PUT", f"/{index}-a,{index}-b/_alias/odd-{index}", {"filter": odd})
    new_engine(server.url, f"{index}-ours").store(corpora.with_empty_notes())
    url = f"{server.url}/{index}"
    assert read(f"{url}-*") == read(f"{url}-a,{index}-b") == TEXTS
    assert read(f"{server.url}/odd-{index}") == read(f"{url}-*", query=odd) == TEXTS[::2]
    assert read(f"{url}-*", query=json.dumps({"query": odd})) == TEXTS[::2]
    with pytest.raises(SigtermsError, match="own counts, and no notes"):
        read(f"{url}-ours")
    server.request("POST", f"/{index}-b/_close")
    for name in f"{index}-*", f"odd-{index}":
        with pytest.raises(SigtermsError, match="closed index"):
            read(f"{server.url}/{name}")


def test_the_manuals_query_samples_whole_patients(server, index):
    documents = [{"subject_id": str(1000 + number // 4), "text": "a"} for number in range(200)]
    mappings = {"properties": {"subject_id": {"type": "keyword"}}}
    url = f"{server.url}/{fill(server, index, documents, shards=3, mappings=mappings)}"
    (patients,) = read(url, "subject_id", query='{"regexp": {"subject_id": ".*[37]"}}')
    assert len(patients) == 40 and all(patients.count(patient) == 4 for patient in patients)


@pytest.mark.parametrize(
    ("path", "query", "message"),
    [
        ("", None, "names no index"),
        ("/{}/_search", None, "names no index"),
        ("/{}?q=label:1", None, "Filter it with --query"),
        ("/{}-absent", None, "was not found"),
        ("/{}-absent*", None, "matches no index"),
        ("/{}", "{'term': 1}", "one query in JSON"),
        ("/{}", {"query": {"match_all": {}}, "size": 5}, "no size"),
        ("/{}", {"trem": {"label": 1}}, "trem.*Check --query"),
        ("/{}", {"term": {"label": 7}}, "none that --query finds"),
    ],
)
def test_mistakes(server, notes, path, query, message):
    with pytest.raises(SigtermsError, match=message) as raised:
        read(server.url.replace("://", "://ann:hunter2@") + path.format(notes), query=query)
    assert "hunter2" not in str(raised.value)


def test_a_query_is_not_ignored_for_a_file():
    with pytest.raises(SigtermsError, match="--query filters an index"):
        resolve("notes.csv", engine_url=None, query="{}")


@pytest.mark.parametrize(
    ("kept", "name", "message"),
    [
        ({"enabled": False}, "text", "keeps no _source"),
        ({"excludes": ["text"]}, "text", "no column 'text'"),
        ({"excludes": ["subject_id"]}, "subject_id", "does not keep the field 'subject_id'"),
    ],
)
def test_what_the_server_does_not_keep_is_not_taken_for_blank(server, index, kept, name, message):
    fill(server, index, [note | {"subject_id": 1} for note in NOTES], mappings={"_source": kept})
    with pytest.raises(SigtermsError, match=message):
        read(f"{server.url}/{index}", name)


def test_one_index_of_a_pattern_that_does_not_keep_its_text(server, index):
    fill(server, f"{index}-a", NOTES)
    fill(server, f"{index}-b", NOTES, mappings={"_source": {"excludes": ["text"]}})
    with pytest.raises(SigtermsError, match=f"{index}-b does not keep the field 'text'"):
        read(f"{server.url}/{index}-*")


def test_documents_with_one_id_under_two_routings(server, index):
    fill(server, index, NOTES[:1], shards=5)
    for routing in "abcd":
        server.request("PUT", f"/{index}/_doc/2?routing={routing}&refresh=true", {"text": routing})
    stored = server.search(index, {})["hits"]["hits"]
    assert len(stored) > 3
    for hit in stored:
        text = hit["_source"]["text"]
        assert read(f"{server.url}/{index}", query={"match": {"text": text}}) == [text]


def drop_a_hit(reply):
    del reply["hits"]["hits"][0]


def repeat_a_hit(reply):
    reply["hits"]["hits"][0] = reply["hits"]["hits"][1]


def fail_a_shard(reply):
    reply["_shards"] |= {"successful": 1, "failed": 1}


def time_out(reply):
    reply["timed_out"] = True


@pytest.mark.parametrize("damage", [drop_a_hit, repeat_a_hit, fail_a_shard, time_out])
@pytest.mark.parametrize("step", [b"track_total_hits", b"scroll_id", b'"ids"'])
def test_a_damaged_reply_is_an_error(proxy, server, notes, damage, step):
    def meddle(path, body, forward):
        status, reply = forward()
        if step in body and reply.get("hits", {}).get("hits"):
            damage(reply)
        return status, reply

    with pytest.raises(SigtermsError, match=r"not read whole|missing shards"):
        read(f"{proxy(meddle)}/{notes}")
    assert open_scrolls(server, notes) == 0


def test_an_expired_scroll_is_an_error(proxy, server, notes):
    def meddle(path, body, forward):
        status, reply = forward()
        if "scroll=" in path:
            server.request("DELETE", "/_search/scroll", {"scroll_id": reply["_scroll_id"]})
        return status, reply

    with pytest.raises(SigtermsError, match="scroll expired"):
        read(f"{proxy(meddle)}/{notes}")


def test_a_document_deleted_meanwhile_is_an_error(server, index):
    batches = resolve(f"{server.url}/{fill(server, index, NOTES)}", engine_url=None).batches(
        ["text"]
    )
    next(batches)
    server.request("DELETE", f"/{index}/_doc/29?refresh=true")
    with pytest.raises(SigtermsError, match="'29' went missing"):
        list(batches)


def test_one_bad_gateway_for_each_request_does_no_harm(proxy, notes, hurried):
    count = iter(range(1000))
    seen = set()

    def meddle(path, body, forward):
        again = (path, body) in seen
        seen.add((path, body))
        return forward() if again else (502 + next(count) % 3, "<html>")

    assert read(f"{proxy(meddle)}/{notes}") == TEXTS


@pytest.mark.parametrize(
    ("engine", "own_key", "expected"),
    [
        (None, "", "ApiKey usual"),
        ("same", "", "ApiKey usual"),
        ("http://127.0.0.1:1", "", None),
        ("http://127.0.0.1:1", "own", "ApiKey own"),
        (None, "own", "ApiKey own"),
    ],
)
def test_which_credentials_a_source_gets(mock_server, monkeypatch, engine, own_key, expected):
    monkeypatch.setenv("ELASTIC_API_KEY", "usual")
    monkeypatch.setenv("SIGTERMS_SOURCE_API_KEY", own_key)
    sent = []
    url = mock_server(lambda _, path, head, body: sent.append(head["authorization"]) or (401, {}))
    named = "ELASTIC_API_KEY" if expected == "ApiKey usual" else "SIGTERMS_SOURCE_API_KEY"
    with pytest.raises(SigtermsError, match=named):
        read(f"{url}/notes", engine_url=url if engine == "same" else engine)
    assert sent == [expected]
