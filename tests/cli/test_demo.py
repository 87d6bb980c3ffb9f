import json


def test_the_demo_keeps_to_its_own_folder_and_engine(cli):
    elsewhere = {
        "SIGTERMS_ENGINE": "elasticsearch",
        "SIGTERMS_URL": "no address at all",
        "SIGTERMS_WORKDIR": "mine",
    }
    done = cli("demo", env=elsewhere)
    assert [path.name for path in cli.folder.iterdir()] == ["sigterms-demo"]
    folder = cli.folder / "sigterms-demo"
    assert json.loads((folder / "engine.json").read_text())["record"] == {"engine": "embedded"}

    result = json.loads((folder / "results" / "evaluate.json").read_text())["result"]
    answer = "Flag {flagged:.0%} of notes, and catch {recall:.0%} of".format_map(result["saved"])
    page = (folder / "report.html").read_text("utf-8")
    assert answer in done.stdout
    assert len(done.stdout.splitlines()) < 25
    assert "sigterms-demo/report.html" in done.stdout
    assert done.stderr.count("synthetic") == 1
    assert answer in page
    assert 'id="subgroups"' in page
    assert "This is the model saved in" in page
    assert page.count('<span class="tag">synthetic notes') == page.count("<section")


def test_the_demo_never_replaces_a_users_corpus(cli):
    rows = "".join(f"word{n},{n % 3 == 0}\n" for n in range(30))
    (cli.folder / "notes.csv").write_text("text,label\n" + rows)
    cli("index", "notes.csv")
    before = {path: path.read_bytes() for path in cli.workdir.iterdir()}
    assert "holds your own notes" in cli.refusal("demo", "--workdir", cli.workdir)
    assert {path: path.read_bytes() for path in cli.workdir.iterdir()} == before
