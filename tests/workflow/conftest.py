import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import sigterms
from sigterms.cli.app import app


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args, code=0):
        done = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
        assert done.exit_code == code, done.stderr
        return json.loads(done.stdout) if "--json" in args else done

    return run


@pytest.fixture(scope="session")
def notes():
    return pd.DataFrame(sigterms.make_notes(1200))
