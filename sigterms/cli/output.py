"""Printing: results on standard output, messages and progress on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from textwrap import fill
from typing import Any

from sigterms.progress import Progress, silent

WIDTH = 96
# Users' labels and file names must not drive the terminal.
_CONTROLS = {code: " " for code in [*range(32), *range(127, 160)] if code != ord("\n")}


def say(message: str) -> None:
    """Tell the user something that is not the result."""
    sys.stderr.write(message.translate(_CONTROLS) + "\n")


def show(text: str = "") -> None:
    sys.stdout.write(text.translate(_CONTROLS) + "\n")
    sys.stdout.flush()  # A closed pipe or a full disk must fail here, and not at exit.


def show_paragraph(text: str, **wrapping: Any) -> None:
    show(fill(text, WIDTH, **wrapping))


def show_json(content: dict[str, Any]) -> None:
    show(json.dumps(content, allow_nan=False))


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """Print aligned columns, never cut or wrapped. The first ``left`` ones hold words."""
    from rich.cells import cell_len

    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [c + gaps[i] if i < left else gaps[i] + c for i, c in enumerate(line)]
        show("  ".join(cells).rstrip())


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A progress callback that draws a bar where standard error is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    terminal = console.Console(stderr=True)
    with progress.Progress(console=terminal, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1)
        yield lambda done: bar.update(task, completed=done)
