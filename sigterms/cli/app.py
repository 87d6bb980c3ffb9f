"""The ``sigterms`` command: its subcommands, and how a failure reaches the user."""

import sys

import typer

from sigterms.cli.cohort import cohort
from sigterms.cli.evaluate import evaluate
from sigterms.cli.extract import extract
from sigterms.cli.index import index
from sigterms.cli.output import say
from sigterms.cli.predict import predict
from sigterms.cli.resample import resample
from sigterms.errors import SigtermsError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # Rich's help pages double the time to answer.
    pretty_exceptions_enable=False,  # They can show variables, which hold notes and secrets.
)
for command in index, extract, evaluate, predict, cohort, resample:
    app.command()(command)


@app.callback()
def sigterms() -> None:
    """Classify text with a rare class by its significant terms."""


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="sigterms")
    except SigtermsError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        say(f"Error: {error.strerror or error}{place}. Earlier results are unchanged.")
        sys.exit(1)
