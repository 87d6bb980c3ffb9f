"""Install the committed project as users do, and run it outside the checkout. Needs uv.

python scripts/check_packaging.py 3.11 3.13    The wheel and a git URL, on each Python
python scripts/check_packaging.py --lowest     The tests, on the lowest versions allowed
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(folder: Path, *command: object) -> None:
    environment = os.environ | {"SIGTERMS_ENGINE": "embedded"}
    subprocess.run(list(map(str, command)), cwd=folder, env=environment, check=True)


def install(folder: Path, python: str, *what: object) -> Path:
    """The folder of a new environment's programs."""
    run(folder, "uv", "venv", "-q", "--clear", "--python", python, "env")
    run(folder, "uv", "pip", "install", "-q", "--compile-bytecode", "--python", "env", *what)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pythons", nargs="*", default=["3.11"])
    parser.add_argument("--lowest", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run(folder, "git", "clone", "-q", ROOT, "clone")
        if given.lowest:
            programs = install(
                folder, given.pythons[0], "--resolution=lowest-direct", "-e", "./clone[test]"
            )
            run(folder / "clone", programs / "pytest", "-q", "-n", "auto")
            return
        run(folder, "uv", "build", "-q", "clone", "--out-dir", "dist")
        for python in given.pythons:
            for source in *folder.glob("dist/*.whl"), f"git+{ROOT.as_uri()}":
                with tempfile.TemporaryDirectory() as elsewhere:
                    run(Path(elsewhere), install(folder, python, source) / "sigterms", "demo")
                print(f"Python {python} ran the demo from {source}")


if __name__ == "__main__":
    main()
