"""The whole job on the synthetic notes, told step by step."""

from collections.abc import Iterator
from typing import NamedTuple

from sigterms.workflow.evaluate import evaluate
from sigterms.workflow.extract import extract
from sigterms.workflow.index import index
from sigterms.workflow.report import report
from sigterms.workflow.results import Result
from sigterms.workflow.workspace import Workspace

SUBGROUPS = "sex,age_band,admission_type"


class Step(NamedTuple):
    command: str
    result: Result
    paragraphs: list[str]


def demo(workspace: Workspace) -> Iterator[Step]:
    indexed = index(workspace, keep_columns=SUBGROUPS)
    corpus = indexed.content
    told = (
        f"{corpus['documents']:,} discharge notes of {corpus['groups']:,} patients; "
        f"{corpus['classes']['1'] / corpus['documents']:.1%} ended in a readmission. "
        f"{corpus['test']:,} notes are set aside for the test, and no patient is on both sides."
    )
    yield Step(f"index --keep-columns {SUBGROUPS}", indexed, [told])

    terms = extract(workspace, size=6)
    lists = [
        f"Terms of {name}: " + ", ".join(row["term"] for row in terms.content["classes"][label])
        for label, name in (("1", "a readmission"), ("0", "the rest"))
    ]
    yield Step("extract --size 6", terms, lists)

    evaluated = evaluate(workspace, by=SUBGROUPS)
    content, saved = evaluated.content, evaluated.content["saved"]
    low, high = saved["intervals"]["roc_auc"]
    told = (
        f"Fitted {len(content['models'])} models, and saved {saved['name']}, which has "
        f"{saved['term_count']} terms. On the test notes its ROC area is {saved['roc_auc']:.2f} "
        f"(95% interval {low:.2f} to {high:.2f}), and {saved['precision']:.0%} of the stays "
        f"that it flags end in a readmission, against {content['prevalence']:.0%} of all."
    )
    yield Step(f"evaluate --by {SUBGROUPS}", evaluated, [told])

    page = report(workspace)
    yield Step("report", page, [page.headline()])
