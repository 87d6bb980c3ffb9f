"""The commands, as a user runs them on a real server, beside the embedded engine."""

import json

import pytest

from scripts.server import free_port
from sigterms.terms.scores import SCORES
from tests.engines import corpora
from tests.terms import test_families

SPLIT = "--split", "split", "--keep-columns", "sex"


@pytest.fixture
def notes(tmp_path):
    return corpora.write_notes(tmp_path / "notes.csv")


def test_no_flags_beside_the_compose_cluster(run, compose_at, server, prefix, tmp_path):
    (tmp_path / "server").mkdir()
    name = prefix.removeprefix("sigterms-")  # So that the default index is cleared away too.
    (tmp_path / "server/id.json").write_text(json.dumps({"format": 1, "id": name}))
    assert run("embedded", "index")["engine"] == "embedded"
    compose_at(server.url)
    stored = run("server", "index")
    assert (stored["engine"], stored["index"]) == ("elasticsearch", prefix)
    for command in ("extract", "--method", "chi_square"), ("evaluate", "--vocab", 25):
        assert run("server", *command) == run("embedded", *command)
    assert not (tmp_path / "server/corpus.bin").exists()


@pytest.mark.parametrize("shards", [1, 3])
def test_an_empty_work_folder_gets_the_embedded_figures(run, notes, server, index, shards):
    where = "--url", server.url, "--index", index
    run("embedded", "index", notes, *SPLIT)
    run("first", "index", notes, *SPLIT, *where, "--shards", shards, "--open-server")
    assert run("second", "extract", *where) == run("embedded", "extract")
    evaluate = "evaluate", "--method", "jlh", "--models", "all", "--cv", 3, "--by", "sex"
    assert run("empty", *evaluate, *where) == run("embedded", *evaluate)


def test_the_tokenisers_options_reach_the_server_and_the_model(run, notes, server, index, tmp_path):
    where = "--url", server.url, "--index", index
    options = *SPLIT, "--phrases", "--negation", "--drop-sections", "followup"
    run("embedded", "index", notes, *options)
    run("first", "index", notes, *options, *where, "--open-server")
    tables = run("empty", "extract", *where)
    assert tables == run("embedded", "extract")
    terms = {label: {row["term"] for row in rows} for label, rows in tables["classes"].items()}
    assert "chest pain" in terms["1"] and "no_pain" in terms["0"]
    assert "clinicb" not in terms["1"]
    assert run("empty", "evaluate", *where) == run("embedded", "evaluate")
    served, embedded = ((tmp_path / f / "model.json").read_text() for f in ("empty", "embedded"))
    assert served == embedded and "followup" in served


def test_families_and_concepts_are_the_same_on_the_server(run, server, index, tmp_path):
    where = "--url", server.url, "--index", index
    test_families.notes(test_families.HOSPITAL, ["esrd", "crrt"]).to_csv(path := tmp_path / "n.csv")
    (concepts := tmp_path / "concepts.txt").write_text("kidney: esrd, crr*")
    run("embedded", "index", path, "--split", "split")
    run("served", "index", path, "--split", "split", *where, "--shards", 3, "--open-server")
    for folder in "embedded", "served":
        run(folder, "evaluate", "--concepts", concepts)
    served, embedded = ((tmp_path / f / "model.json").read_text() for f in ("served", "embedded"))
    assert served == embedded and '"prefix": "hosp"' in served and '"concept"' in served


def test_one_patients_surname_is_in_no_output(run, notes, server, index, tmp_path):
    where = "--url", server.url, "--index", index
    run("careless", "index", notes, *SPLIT, *where, "--no-group", "--open-server")
    assert corpora.SURNAME in str(run("careless", "extract"))
    run("work", "index", notes, *SPLIT, *where, "--replace", "--open-server")
    outputs = [run("work", "extract", "--method", method) for method in SCORES]
    outputs += [run("work", "evaluate", "--models", "all", "--save", "full")]
    outputs += [path.read_bytes() for path in (tmp_path / "work").rglob("*.*")]
    assert corpora.SURNAME not in str(outputs)


def test_show_query_prints_every_request_for_kibana(cli, notes, server, index, mock_server):
    cli("index", notes, "--open-server", "--url", server.url, "--index", index)
    sent = []

    def forward(method, path, headers, body):
        sent.append((f"{method} {path}", json.loads(body) if body else None))
        return 200, server.request(method, path, sent[-1][1])

    done = cli("extract", "--show-query", "--json", "--url", mock_server(forward))
    assert json.loads(done.stdout)["classes"]["1"]
    assert done.stderr.count('"significant_terms"') == 2
    assert sum(line.startswith(("GET /", "POST /")) for line in done.stderr.split("\n")) == len(
        sent
    )
    for line, body in sent:
        assert (f"{line}\n{json.dumps(body, indent=2)}\n" if body else f"{line}\n") in done.stderr
    assert '"background_filter"' in cli("extract", "--show-query").stdout


def test_patients_notes_are_refused_an_open_server(cli, notes, server, index):
    assert "--open-server" in cli.refusal("index", notes, "--url", server.url, "--index", index)
    assert server.request("GET", f"/{index}*") == {}


def test_a_server_that_is_down_leaves_the_work_folder_as_it_was(cli, notes):
    cli("index", notes)
    before = cli.json("extract")
    assert "does not answer" in cli.refusal("index", notes, "--url", f"127.0.0.1:{free_port()}")
    assert cli.json("extract") == before


def test_the_server_route_imports_no_data_frames(cli, notes, server, index):
    where, profile = ("--url", server.url, "--index", index), {"PYTHONPROFILEIMPORTTIME": "1"}
    for command in ("index", notes, "--open-server"), ("extract",), ("evaluate",):
        lines = cli(*command, *where, env=profile).stderr.splitlines()
        imported = {line.rpartition("|")[2].strip() for line in lines}
        assert "elasticsearch" in imported and not {"pandas", "sklearn"} & imported


def test_a_folder_is_not_switched_to_anothers_notes_unasked(run, notes, server, index):
    where = "--url", server.url, "--index", index
    run("ours", "index", notes, *where, "--open-server")
    assert run("reader", "extract", *where) == run("reader", "extract") == run("ours", "extract")
    run("theirs", "index", notes, *where, "--open-server", "--seed", 1, "--replace")
    for folder in "ours", "reader":
        with pytest.raises(ValueError, match="Another work folder has filled"):
            run(folder, "extract")
        assert run(folder, "extract", "--index", index) == run("theirs", "extract")
