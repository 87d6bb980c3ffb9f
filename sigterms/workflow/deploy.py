"""Installing a saved model on a server, as an ingest pipeline."""

import json
import re
from dataclasses import dataclass
from typing import Any

from sigterms.errors import SigtermsError
from sigterms.models.saved import SavedModel
from sigterms.workflow.options import File, Names, listed
from sigterms.workflow.results import Result
from sigterms.workflow.workspace import Workspace

LARGE_PIPELINE = 1_000_000


@dataclass(repr=False)
class DeployResult(Result):
    """Its table lists the fields that the pipeline adds. With ``show_query`` it has ``request``."""

    def headline(self) -> str:
        if "request" in self.content:
            return "Nothing was sent. This is the request that would install the pipeline."
        return (
            "Installed the model {model_id} as the pipeline {pipeline!r} on {url}. On "
            "{check[notes]} trial notes its risks were within {check[largest_difference]:.0e} of "
            "sigterms's own."
        ).format_map(self.content)

    def rows(self) -> Any:
        fields = self.content["mapping"]["properties"]["sigterms"]["properties"]
        return [{"field": f"sigterms.{name}", **kind} for name, kind in fields.items()]


def deploy(
    workspace: Workspace,
    *,
    pipeline: str,
    url: str | None = None,
    model: File | SavedModel | None = None,
    text: Names = None,
    show_query: bool = False,
) -> DeployResult:
    """Install a model as an ingest pipeline that scores each note, as ``sigterms deploy`` does.

    ``model`` is a path or a loaded model, by default the one that ``evaluate`` saved last.
    """
    from sigterms.deployment.pipeline import MAPPING, pipeline_of

    if not re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,254}", pipeline, re.ASCII):
        raise SigtermsError("--pipeline takes a name of letters, digits, dots and hyphens.")
    saved = workspace.model(model)
    fields = list(listed(text or saved.columns["text"]))
    body = pipeline_of(saved, fields)
    if (size := len(json.dumps(body))) > LARGE_PIPELINE:
        workspace.notify(
            f"This pipeline takes {size / 1e6:.1f} MB of the cluster's state, which every node "
            "holds. A compact model takes far less."
        )
    content: dict[str, Any] = {
        "pipeline": pipeline,
        "model_id": saved.id,
        "text": fields,
        "covariates": list(saved.covariates),
        "mapping": MAPPING,
    }
    if show_query:
        request = {"method": "PUT", "path": f"/_ingest/pipeline/{pipeline}", "body": body}
        return DeployResult(content | {"request": request})

    from sigterms.deployment.installing import PipelineConnection, check, install
    from sigterms.engines.server.access import ENGINE, SOURCE, is_same_server

    if not (target := url or workspace.engine_url()):
        raise SigtermsError("Name the server that is to score the notes, with --url.")
    # The engine's server and a source's never get each other's credentials.
    prefixes = [SOURCE, ENGINE]
    if engine := (workspace.folder.engine_record() or {}).get("url") or workspace.url:
        prefixes = [ENGINE if is_same_server(target, engine) else SOURCE]
    connection = PipelineConnection(target, prefixes=prefixes)
    content |= {"url": connection.url, "check": check(connection, body, saved, fields[0])}
    return DeployResult(content | {"replaced": install(connection, pipeline, body)})
