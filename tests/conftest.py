import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# No test may reach a server that it did not start, or use the developer's work folder.
for name in ("SIGTERMS_URL", "SIGTERMS_WORKDIR"):
    os.environ.pop(name, None)
os.environ["SIGTERMS_ENGINE"] = "embedded"
# Tests run side by side, and idle threads that spin would slow them tenfold.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and tables."""
    if not os.environ.get("SIGTERMS_DATA"):
        pytest.skip("set SIGTERMS_DATA to the folder of real corpora")
    return Path(os.environ["SIGTERMS_DATA"]).resolve()


class Cli:
    """Runs ``sigterms`` as a process in a folder, where its default work folder then is."""

    def __init__(self, folder):
        self.folder = folder
        self.workdir = folder / "sigterms-work"

    def run(self, *args, env=None):
        return subprocess.run(
            [sys.executable, "-m", "sigterms", *map(str, args)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
        )

    def __call__(self, *args, env=None):
        done = self.run(*args, env=env)
        assert done.returncode == 0, done.stderr
        return done

    def json(self, *args, env=None):
        return json.loads(self(*args, "--json", env=env).stdout)

    def refusal(self, *args, env=None):
        """The message of a command that must fail cleanly."""
        done = self.run(*args, env=env)
        assert done.returncode != 0, done.stdout
        assert "Traceback" not in done.stderr, done.stderr
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)
