"""Checking a pipeline on its server, and installing it."""

from itertools import cycle
from typing import Any

import numpy as np

from sigterms.deployment.pipeline import FIELD, Json, is_ours
from sigterms.engines.server.connection import Connection, Refused
from sigterms.engines.server.searching import SourceConnection
from sigterms.errors import SigtermsError
from sigterms.models.saved import SavedModel
from sigterms.tokens.patterns import STAR, members_of

TOLERANCE = 1e-6
TRIAL_NOTES = 40
MOST_TRIAL_TERMS = 4000
AWKWARD_TEXT = (
    "Café CAFE\u0301 ΟΔΟΣ β-blocker İ ﬁne ½ 5µg p<0.05 &lt;5&nbsp;mg hyper\xadtension 肺炎です 😀 "
    "[**Name 1**] [** x\r\n  wrapped\nLine"
)


class PipelineConnection(SourceConnection):
    rights = "Grant the right to manage ingest pipelines."


def install(connection: Connection, name: str, pipeline: Json) -> bool:
    """Put the pipeline in place, unless another's is there. Says whether it replaced one."""
    target = f"/_ingest/pipeline/{name}"
    try:
        earlier = connection.request("GET", target).get(name)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        earlier = None
    if earlier is not None and not is_ours(earlier):
        raise SigtermsError(
            f"{connection.url} has a pipeline named {name!r} that sigterms did not make, or that "
            "has been edited. It is left as it is. Choose another name with --pipeline."
        )
    if not connection.request("PUT", target, pipeline).get("acknowledged"):
        raise SigtermsError(
            f"Not every node of {connection.url} has confirmed the pipeline. Run the command again."
        )
    return earlier is not None


def simulate(connection: Connection, pipeline: Json, documents: list[Json]) -> list[Json]:
    """The object that the pipeline would add to each document. Nothing is stored."""
    body = {"pipeline": pipeline, "docs": [{"_source": document} for document in documents]}
    try:
        reply = connection.request("POST", "/_ingest/pipeline/_simulate", body)
    except Refused as refusal:
        if refusal.status in (400, 404, 405) and not refusal.causes:
            raise SigtermsError(
                f"{connection.url} has no ingest pipelines. Give --url the server's address "
                "alone, with no index after it."
            ) from None
        if refusal.status not in (400, 500) or not refusal.causes:
            raise
        raise SigtermsError(
            f"{connection.url} cannot run the pipeline ({refusal.reason[:200]}). It needs an "
            "ingest node that allows inline Painless scripts. Without one, score the index with "
            "sigterms predict, which takes its URL."
        ) from None
    if len(results := reply.get("docs", [])) != len(documents):
        raise connection.not_a_server()
    return [result.get("doc", {}).get("_source", {}).get(FIELD, {}) for result in results]


def check(
    connection: Connection, pipeline: Json, model: SavedModel, text_field: str
) -> dict[str, Any]:
    """Refuse a server that scores some made-up notes differently from the model itself."""
    texts = _trial_texts(model)
    covariates = _trial_covariates(model, len(texts))
    columns = {text_field: texts, **covariates}
    documents = [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]
    risks = model.predict_proba({model.columns["text"]: texts, **covariates})[:, 1]
    largest = 0.0
    for theirs, risk, status in zip(
        simulate(connection, pipeline, documents), risks, model.status(texts), strict=True
    ):
        agrees = theirs.get("status") == status
        if agrees and status == "ok":
            largest = max(largest, abs(theirs["risk"] - risk))
            agrees = largest <= TOLERANCE and theirs["flag"] == (risk >= model.threshold)
        if not agrees:
            raise SigtermsError(
                f"{connection.url} does not score as sigterms does, so nothing was installed: a "
                f"trial note ({status}, risk {risk:.7f}) came back as {theirs}. Score the index "
                "with sigterms predict, which takes its URL."
            )
    return {"notes": len(texts), "largest_difference": float(largest)}


def _trial_texts(model: SavedModel) -> list[str]:
    """Notes of the model's own terms, among enough familiar words to be scored."""
    members = [m.replace(STAR, "s") for term in model.terms for m in members_of(term)]
    members = members[:: len(members) // MOST_TRIAL_TERMS + 1]
    filler = cycle(model.counter.familiar or ["note"])
    texts = ["", "NULL", "zq zqq zqqq " * 20]
    for number in range(TRIAL_NOTES):
        terms = members[number::TRIAL_NOTES] * (1 + number % 3) + members[: number % 5]
        padding = [next(filler) for _ in range(10 * (len(terms) + number))]
        texts.append(", ".join([*terms, *padding, *[AWKWARD_TEXT] * (number % 2)]))
    return texts


def _trial_covariates(model: SavedModel, notes: int) -> dict[str, list[Any]]:
    """Each covariate goes round its bands or levels, and a blank."""
    columns = {}
    for entry in model.formula()["terms"]:
        if "cuts" in entry:
            values = [min(entry["cuts"], default=0) - 1, *entry["cuts"], None]
        elif "levels" in entry:
            values = [*entry["levels"], "another level", None]
        else:
            continue
        columns[entry["covariate"]] = np.resize(np.array(values, object), notes).tolist()
    return columns
