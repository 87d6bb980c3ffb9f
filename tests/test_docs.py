"""The manual's examples run, its links lead somewhere, and it names every option."""

import doctest
import importlib
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import sigterms.estimators
from sigterms.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXTS = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples need bash")
@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if EXAMPLE.search(text)])
def test_the_examples_run_in_order(page, tmp_path):
    script = "import subprocess\n" + "\n".join(
        code if language == "python" else f"subprocess.run(['bash', '-ec', {code!r}], check=True)"
        for language, code in EXAMPLE.findall(TEXTS[page])
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_docstrings_examples_hold():
    names = [m.name for m in pkgutil.walk_packages(sigterms.__path__, "sigterms.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    failed, tried = map(sum, zip(*map(doctest.testmod, modules), strict=True))
    assert tried > 10
    assert not failed


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_names_every_command_option_and_python_name():
    commands = typer.main.get_command(app).commands
    options = {flag for command in commands.values() for p in command.params for flag in p.opts}
    assert {flag for flag in options if flag[0] == "-"} <= set(
        re.findall(r"--[\w-]+", TEXTS["cli.md"])
    )
    assert all(f"\n## {name}\n" in TEXTS["cli.md"] for name in commands)
    assert all(name in TEXTS["python.md"] for name in sigterms.__all__)


def test_the_readmes_output_is_real(cli):
    cli("index")
    printed = (cli("extract", "--size", 5).stdout + cli("evaluate").stdout).splitlines()
    (shown,) = re.findall(r"```text\n(.*?)```", TEXTS["README.md"], re.DOTALL)
    assert set(shown.splitlines()) <= set(printed)
