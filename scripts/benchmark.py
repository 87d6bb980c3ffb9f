"""Time the commands beside scripts/peer.py, as processes: python scripts/benchmark.py [CASE...]

Each line is a row of docs/benchmarks.md. The default case is ``main``. The cases ``polars`` and
``report`` need SIGTERMS_DATA, with the polars script in ``peers/`` beside that folder.
"""

import argparse
import csv
import gzip
import json
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Cost, run_python, run_sigterms

SCRIPTS = Path(__file__).parent
CYRILLIC = "абвгдежзиклмнопрстуфхцчшэюя"
HAN = "".join(map(chr, range(0x4E00, 0x4E00 + 400)))
LOGISTIC = ("--models", "logistic")
REAL = {
    "ohsumed": ("text/ohsumed.csv.gz", "label", "C14"),
    "outcomes": ("outcomes/vaers_1990_1995.csv.gz", "hospitalised", "1"),
    "ade": ("text/ade.csv.gz", "label", "1"),
    "mtsamples": ("text/mtsamples.csv.gz", "label", "Surgery"),
}
"""Each corpus's file, its column of labels, and the class to find."""
STUDY = """
import sys, sigterms
study = sigterms.Study()
study.index(sys.argv[1]), study.extract(), study.evaluate()
"""
ROUNDS = 3


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.work = folder, ("--workdir", folder / "work")

    def notes(self, name: str, **shape: object) -> Path:
        """A generated file, kept for the next run. A child makes it, so that we stay small."""
        if not (path := self.folder / name).exists():
            code = f"from benchmark_notes import generate; generate({str(path)!r}, **{shape!r})"
            run_python("-c", f"import sys; sys.path.append({str(SCRIPTS)!r}); {code}")
        with path.open("rb") as file:  # So that neither side waits for the disk.
            while file.read(1 << 20):
                pass
        return path

    def other(self, name: str = "other.csv", **shape: object) -> Path:
        """Notes of another number, length and seed than those that the code was tuned on."""
        return self.notes(name, **{"notes": 20_000, "length": 700, "seed": 7} | shape)

    def real(self, name: str) -> Path:
        """A real corpus as a plain file of ``text`` and ``label``."""
        if not (path := self.folder / f"{name}.csv").exists():
            file, column, label = REAL[name]
            source = Path(os.environ["SIGTERMS_DATA"], file)
            with gzip.open(source, "rt", encoding="utf-8", newline="") as given:
                rows = [
                    (r["text"], int(label in r[column].split("|"))) for r in csv.DictReader(given)
                ]
            with path.open("w", encoding="utf-8", newline="") as made:
                csv.writer(made, lineterminator="\n").writerows([("text", "label"), *rows])
        return path

    def job(self, path: Path, *options: object) -> list[Cost]:
        return [
            run_sigterms("index", path, *self.work),
            run_sigterms("extract", *self.work),
            run_sigterms("evaluate", "--positive", 1, *options, *self.work),
        ]

    def race(self, title: str, path: Path, *shared: object) -> None:
        """The three commands, with ``logistic`` alone and with the default models."""
        costs, theirs = self.job(path, *LOGISTIC, *shared), peer(path, *shared)
        show(f"{title}, `--models logistic`", costs, theirs)
        costs[2] = run_sigterms("evaluate", "--positive", 1, *shared, *self.work)
        show(f"{title}, default models", costs, theirs)


def peer(*arguments: object) -> Cost:
    return run_python(SCRIPTS / "peer.py", *arguments)


def show(title: str, costs: list[Cost], theirs: Cost | None = None) -> None:
    total, peak = sum(cost.seconds for cost in costs), max(cost.megabytes for cost in costs)
    parts = f" ({' + '.join(f'{cost.seconds:.1f}' for cost in costs)})" * (len(costs) > 1)
    cells = [title, f"{total:.2f} s{parts}", f"{peak:,.0f} MB"]
    if theirs:
        cells += f"{theirs.seconds:.1f} s", f"{theirs.megabytes:,.0f} MB"
        cells += f"{theirs.seconds / total:.1f}", f"{peak / theirs.megabytes:.2f}"
    print("|", " | ".join(cells), "|", flush=True)


def main_job(bench: Bench) -> None:
    show("`--help`", [run_sigterms("--help")])
    bench.race("Main", bench.notes("notes.csv"))


def polars(bench: Bench) -> None:
    """The default models beside both peers: each time is the median of a few rounds."""
    script = Path(os.environ["SIGTERMS_DATA"]).resolve().parent / "peers" / "polars_peer.py"
    for name in "main", *REAL:
        path = bench.notes("notes.csv") if name == "main" else bench.real(name)
        with path.open("rb") as given, (renamed := bench.folder / "readmit.csv").open("wb") as made:
            made.write(given.readline().replace(b"label", b"readmit"))  # The script's name for it.
            shutil.copyfileobj(given, made)
        rounds = [
            [*bench.job(path), run_python("-c", STUDY, path), run_python(script, renamed)]
            for _ in range(ROUNDS)
        ]
        *commands, study, with_polars = (
            statistics.median(cost.seconds for cost in each) for each in zip(*rounds, strict=True)
        )
        with_scikit_learn = peer(path).seconds
        faster, total = min(with_polars, with_scikit_learn), sum(commands)
        print(
            f"| {name} | {with_scikit_learn:.2f} s | {with_polars:.2f} s | {total:.2f} s "
            f"({' + '.join(f'{each:.2f}' for each in commands)}) | {faster / total:.2f} | "
            f"{study:.2f} s | {faster / study:.2f} |",
            flush=True,
        )


def predict(bench: Bench) -> None:
    path, pickled = bench.notes("notes.csv"), bench.folder / "peer.pickle"
    bench.job(path)
    peer(path, "--save", pickled)
    theirs = peer(path, "--model", pickled)
    show("`predict`", [run_sigterms("predict", path, *bench.work)], theirs)
    show("`predict --explain`", [run_sigterms("predict", path, "--explain", *bench.work)], theirs)


def phrases(bench: Bench) -> None:
    path = bench.other()
    ours = run_sigterms("index", path, "--phrases", "--negation", *bench.work)
    show("`index --phrases --negation`, beside counting bigrams", [ours], peer(path, "--bigrams"))


def formats(bench: Bench) -> None:
    for title, name, save in [
        (
            "gzip",
            "other.csv.gz",
            "to_csv({!r}, index=False, compression={{'method': 'gzip', 'compresslevel': 4}})",
        ),
        ("Parquet", "other.parquet", "to_parquet({!r})"),
        ("JSON Lines", "other.jsonl", "to_json({!r}, orient='records', lines=True)"),
    ]:
        if not (path := bench.folder / name).exists():
            run_python(
                "-c",
                f"import pandas; pandas.read_csv({str(bench.other())!r}).{save.format(str(path))}",
            )
        bench.race(title, path)


def report(bench: Bench) -> None:
    """After the three commands, and beside their time."""
    for name in "main", "ohsumed", "outcomes":
        path = bench.notes("notes.csv") if name == "main" else bench.real(name)
        before, cost = bench.job(path), run_sigterms("report", *bench.work)
        times = cost.seconds / sum(each.seconds for each in before)
        show(f"`report`, {name}: {times:.1f} times the three commands", [cost])
    show("`demo`", [run_sigterms("demo", "--workdir", bench.folder / "demo")])


def commands(bench: Bench) -> None:
    """The commands that have no peer, on a small input and a large one."""
    small = bench.other("small.csv", notes=2000, length=200)
    for title, path in ("2,000 notes", small), ("20,000 notes", bench.other()):
        bench.job(path)
        (model := bench.folder / "fitted.json").unlink(missing_ok=True)
        term = json.loads(run_sigterms("extract", "--json", *bench.work).output)["classes"]["1"][0]
        for command in (
            ("context", term["term"], path),
            ("fit", "--out", model),
            ("validate", path),
            ("evaluate", "--vocab", "auto"),
            ("evaluate", "--models", "points"),
        ):
            name = " ".join(command) if command[0] == "evaluate" else command[0]
            show(f"`{name}`, {title}", [run_sigterms(*command, *bench.work)])
        show(f"`Study`, {title}", [run_python("-c", STUDY, path)])


CASES: dict[str, Callable[[Bench], None]] = {
    "main": main_job,
    "polars": polars,
    "predict": predict,
    "phrases": phrases,
    "formats": formats,
    "small": lambda b: b.race(
        "2,000 notes of 200 words", b.other("small.csv", notes=2000, length=200)
    ),
    "short": lambda b: b.race(
        "500,000 texts of 15 words", b.other("short.csv", notes=500_000, length=15)
    ),
    "cyrillic": lambda b: b.race("Cyrillic", b.other("cyrillic.csv", letters=CYRILLIC)),
    "chinese": lambda b: b.race("Chinese", b.other("chinese.csv", letters=HAN, length=200)),
    "classes": lambda b: b.race("100 classes", b.other("classes.csv", classes=100)),
    "patients": lambda b: b.race("With patients", b.other("patients.csv", patients=True)),
    "vocab": lambda b: b.race("`--vocab 1000`", b.other(), "--vocab", 1000),
    "cv": lambda b: b.race("`--cv 5`", b.other(), "--cv", 5),
    "report": report,
    "commands": commands,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"all, or: {', '.join(CASES)}")
    parser.add_argument("--folder", type=Path, help="keep the generated files here, for next time")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in CASES if "all" in given.cases else given.cases or ["main"]:
            CASES[name](Bench(given.folder or Path(scratch)))


if __name__ == "__main__":
    main()
