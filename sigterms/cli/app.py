"""The ``sigterms`` command: its subcommands, and how a failure reaches the user."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Annotated

import typer

from sigterms import __version__
from sigterms.cli.cohort import cohort
from sigterms.cli.context import context
from sigterms.cli.demo import demo
from sigterms.cli.deploy import deploy
from sigterms.cli.evaluate import evaluate
from sigterms.cli.extract import extract
from sigterms.cli.fit import fit
from sigterms.cli.index import index
from sigterms.cli.output import say, show
from sigterms.cli.predict import predict
from sigterms.cli.report import report
from sigterms.cli.resample import resample
from sigterms.cli.validate import validate
from sigterms.errors import SigtermsError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # Rich's help pages double the time to answer.
    pretty_exceptions_enable=False,  # They can show variables, which hold notes and secrets.
)
for command in (
    demo,
    cohort,
    index,
    extract,
    context,
    evaluate,
    report,
    fit,
    predict,
    deploy,
    validate,
    resample,
):
    # Given no summary, the list of commands would cut the first line of the docstring short.
    app.command(short_help=str(command.__doc__).splitlines()[0])(command)


def _show_version(asked: bool) -> None:
    if asked:
        show(f"sigterms {__version__}")
        raise typer.Exit


@app.callback()
def sigterms(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Classify text with a rare class by its significant terms."""
    _defer_unused_numpy()


def _defer_unused_numpy() -> None:
    """SciPy imports every part of NumPy, of which these take a fifth of the start-up."""
    import numpy

    for part in "f2py", "polynomial", "testing":
        if (name := f"numpy.{part}") not in sys.modules and (spec := find_spec(name)):
            spec.loader = loader = LazyLoader(spec.loader)  # type: ignore[arg-type]
            sys.modules[name] = module = module_from_spec(spec)
            loader.exec_module(module)
            setattr(numpy, part, module)


def main() -> None:
    # Our own threads fill the cores. Those of BLAS would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for cycles, as they load and at exit, slows a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        with _leaving_quietly():
            app(prog_name="sigterms")
    except SigtermsError as error:
        _fail(str(error))
    except MemoryError:
        _fail("The memory ran out. Use fewer notes, or a server (see --url).")
    except OSError as error:
        # What standard output could not take must not fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        place = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{place}. No file was left half-written.")


@contextmanager
def _leaving_quietly() -> Iterator[None]:
    """Let Ctrl-C or a request to stop unwind the command, so that it tidies up.

    An import that is interrupted may turn that into another error, which is then no news.
    """
    received = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, stop)
    try:
        yield
    finally:
        if received:
            sys.exit(128 + received[0])


def _fail(message: str) -> None:
    say(f"Error: {message}")
    sys.exit(1)
