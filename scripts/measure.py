"""What a process costs, for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    output: str


def run_python(*arguments: object) -> Cost:
    """Wall time with start-up, and peak memory. The kernel counts the caller's size as a floor."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SIGTERMS_")}
    if "--url" not in arguments:
        environment["SIGTERMS_ENGINE"] = "embedded"
    command = [sys.executable, *map(str, arguments)]
    os.sync()  # Or a command that syncs its own file would wait for those of the last one.
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
        return Cost(
            seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read()
        )


def run_sigterms(*arguments: object) -> Cost:
    return run_python("-m", "sigterms", *arguments)
