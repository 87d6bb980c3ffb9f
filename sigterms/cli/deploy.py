"""``sigterms deploy``."""

import json
from functools import partial
from typing import Annotated

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.output import say, show, show_paragraph
from sigterms.cli.running import run
from sigterms.workflow.results import Result


def deploy(
    context: Context,
    pipeline: Annotated[str, Option(metavar="NAME", help="The ingest pipeline's name.")],
    url: shared.Url = None,
    model: shared.Model = None,
    text: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="The note; a,b joins fields. [default: as in training]"),
    ] = None,
    show_query: Annotated[
        bool, Option("--show-query", help="Print the request, and send nothing.")
    ] = False,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Install a model as an ingest pipeline on a server."""
    from sigterms.workflow.deploy import deploy

    # Here --url names the server that scores, which need not be the engine's.
    show_result = _show_request if show_query else _show_installed
    run(context, partial(deploy, url=url), show_result, url=None)


def _show_request(result: Result) -> None:
    request, mapping = result.content["request"], result.content["mapping"]
    show(f"{request['method']} {request['path']}\n{json.dumps(request['body'], indent=2)}")
    say(f"Nothing was sent. A strict index needs this mapping: {json.dumps(mapping)}")


def _show_installed(result: Result) -> None:
    content = result.content
    name, fields = content["pipeline"], ", ".join(content["text"] + content["covariates"])
    show_paragraph(f"{result.headline()} It reads these fields: {fields}.")
    show("\nAdd this mapping to the index first. A strict index rejects every note without it.")
    show(f"  PUT /INDEX/_mapping\n  {json.dumps(content['mapping'])}")
    show("To score each note as it arrives, if the index has no default pipeline yet:")
    show(f"  PUT /INDEX/_settings\n  {json.dumps({'index.default_pipeline': name})}")
    show("To score the notes that are already there:")
    show(f"  POST /INDEX/_update_by_query?pipeline={name}&conflicts=proceed")
