"""Set SIGTERMS_FAULT_ROUNDS to interrupt each command more often."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from sigterms import SigtermsError, load_model
from sigterms.engines.embedded import EmbeddedEngine
from sigterms.workdir import Workdir
from tests import notes
from tests.conftest import Cli

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

ROUNDS = int(os.environ.get("SIGTERMS_FAULT_ROUNDS", "1"))
COMMANDS = [
    "index new.csv",
    "extract --method jlh --size 50",
    "evaluate --vocab 10",
    "predict new.csv --out risks.csv",
    "report --out page.html",
    "resample --samplers none,kmeans --learners tree",
]
each_command = pytest.mark.parametrize("command", COMMANDS)


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """A folder with an index, terms, a model and risks."""
    cli = Cli(tmp_path_factory.mktemp("used"))
    for name, size in ("old", 300), ("new", 4000):
        texts, labels = notes.make(size)
        notes.write(cli.folder / f"{name}.csv", text=texts, label=labels)
    for command in "index old.csv", "extract", "evaluate", "predict old.csv --out risks.csv":
        cli(*command.split())
    return cli.folder


@pytest.fixture
def folder(used, tmp_path):
    return shutil.copytree(used, tmp_path / "copy")


def start(folder, command, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen(
        [sys.executable, "-m", "sigterms", *command.split()], cwd=folder, **options
    )


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def check_opens(folder):
    workdir = Workdir(folder / "sigterms-work")
    assert len(EmbeddedEngine(workdir).open().notes.labels) in (300, 4000)
    assert len(load_model(workdir.model).terms) in (10, 25)


@each_command
def test_interrupted_at_any_moment_each_file_is_the_old_or_the_whole_new(used, tmp_path, command):
    finished, began = shutil.copytree(used, tmp_path / "finished"), time.monotonic()
    assert start(finished, command).wait() == 0
    duration, old, new = time.monotonic() - began, files(used), files(finished)
    moments = random.Random(command)
    for number, sent in enumerate([signal.SIGKILL, signal.SIGINT, signal.SIGTERM] * ROUNDS):
        folder = shutil.copytree(used, tmp_path / str(number))
        process = start(folder, command)
        time.sleep(duration * moments.uniform(0.4, 1))
        process.send_signal(sent)
        message = process.communicate(timeout=60)[1]
        # Before main() runs, Python itself answers Ctrl-C.
        assert "Traceback" not in message or ", in main\n" not in message, message
        check_opens(folder)
        for name, content in files(folder).items():
            if name.suffix == ".part":
                assert sent == signal.SIGKILL
            else:
                assert content in (old.get(name), new.get(name)), name


@each_command
@pytest.mark.parametrize("room", [0, 900])
def test_a_full_disk_loses_nothing(folder, command, room):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    before = files(folder)
    process = start(
        folder, command, preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    )
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "File too large" in message
    assert "Traceback" not in message
    assert files(folder) == before


@pytest.mark.parametrize(
    "command", ["index new.csv", "extract", "evaluate --json", "predict new.csv"]
)
def test_a_closed_pipe_is_quiet(folder, command):
    process = start(folder, command, stdout=subprocess.PIPE)
    process.stdout.close()
    assert "Error" not in process.stderr.read()
    process.wait()
    check_opens(folder)


@pytest.mark.parametrize("other", COMMANDS[:4] * ROUNDS)
def test_a_second_command_beside_index_works_or_says_why_not(folder, other):
    processes = [start(folder, command) for command in ("index new.csv", other)]
    for process in processes:
        message = process.communicate()[1]
        refused = "Another sigterms index" in message or "before the last index" in message
        assert process.returncode == 0 or refused, message
    check_opens(folder)
    workdir = Workdir(folder / "sigterms-work")
    assert workdir.current()["fingerprint"] == EmbeddedEngine(workdir).open().info.fingerprint


def test_a_failed_index_leaves_the_last_one(folder):
    (folder / "bad.csv").write_text((folder / "new.csv").read_text() + "one more note,\n")
    before = files(folder)
    assert "row 4,002" in Cli(folder).refusal("index", "bad.csv").replace("4002", "4,002")
    assert files(folder) == before


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-1], lambda b: b"", lambda b: b[:-99] + b"x" + b[-98:]]
)
def test_a_damaged_index_is_never_taken_for_whole(folder, damage):
    path = folder / "sigterms-work" / "corpus.bin"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(SigtermsError, match="damaged"):
        EmbeddedEngine(Workdir(path.parent)).open()
    Cli(folder)("index", "old.csv")
    check_opens(folder)


def test_ctrl_c_that_an_import_turns_into_another_error_is_quiet():
    script = """
import signal, sigterms.cli.app as cli
def importing(**options):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ImportError
cli.app = importing
cli.main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
