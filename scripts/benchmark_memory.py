"""Peak memory of index, extract and evaluate, at a tenth of the notes and at all of them.

Usage: python scripts/benchmark_memory.py [NOTES] [OPTIONS OF INDEX...]

The notes have 500 words and a patient each. The default, 400,000, needs 3 GB of disk.
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import run_python, run_sigterms

GENERATE = """
import sys
sys.path.insert(0, sys.argv[1])
from benchmark_notes import generate
generate(sys.argv[2], int(sys.argv[3]), length=500, patients=True)
"""


def main(notes: int, options: list[str]) -> None:
    print("| Notes | Terms | `index` | `extract` | `evaluate` |\n|---|---|---|---|---|")
    for size in notes // 10, notes:
        with tempfile.TemporaryDirectory() as folder:
            file, shared = (
                Path(folder) / "notes.csv",
                ["--workdir", Path(folder) / "work", "--json"],
            )
            # In a process of its own, since a command's peak is never below its caller's size.
            run_python("-c", GENERATE, Path(__file__).parent, file, size)
            jobs = ["index", file, *options], ["extract"], ["evaluate"]
            costs = [run_sigterms(*job, *shared) for job in jobs]
        peaks = " | ".join(f"{cost.megabytes:,.0f} MB, {cost.seconds:.1f} s" for cost in costs)
        print(f"| {size:,} | {json.loads(costs[0].output)['terms']:,} | {peaks} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400_000, sys.argv[2:])
