"""``sigterms context``."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from sigterms.cli import options as shared
from sigterms.cli.output import show
from sigterms.cli.running import run
from sigterms.workflow.results import Result


def context(
    call: Context,
    term: Annotated[
        str,
        Argument(help="A word, no_word, 'two words', a family such as 'hosp*', or a concept."),
    ],
    source: Annotated[
        list[str], Argument(metavar="FILE...", help="The notes that were indexed, or their URL.")
    ],
    size: Annotated[int, Option(min=0, help="Snippets for each class.")] = 5,
    text: Annotated[
        list[str] | None, Option(metavar="COL", help="The note. [default: as indexed]")
    ] = None,
    encoding: shared.Encoding = None,
    query: shared.Query = None,
    engine: shared.Engine = None,
    url: shared.Url = None,
    index: shared.Index = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Show a term in its training notes: snippets, neighbours and sections."""
    from sigterms.workflow.context import context

    run(call, context, _show)


def _show(result: Result) -> None:
    content = result.content
    show(result.headline())
    if [form["form"] for form in content["forms"]] != [content["term"]]:
        _show_counts("Forms", content["forms"], "form")
    for name, found in content["classes"].items():
        if not content["notes"] or not found["searched"]:
            continue
        notes, searched = found["notes"], found["searched"]
        show(f"\nClass {name}: {notes:,} of {searched:,} notes ({notes / searched:.1%})")
        width = max((len(s["id"] + s["left"]) for s in found["snippets"]), default=0)
        for snippet in found["snippets"]:
            before = snippet["left"].rjust(width - len(snippet["id"]))
            show(f"  {snippet['id']}  {before}[{snippet['match']}]{snippet['right']}")
        _show_counts("  Word before", found["before"], "word")
        _show_counts("  Word after", found["after"], "word")
        _show_counts("  Sections", found["sections"], "section")


def _show_counts(title: str, rows: list[dict[str, Any]], key: str) -> None:
    if rows:
        show(f"{title}: " + ", ".join(f"{row[key]} ({row['notes']:,})" for row in rows))
