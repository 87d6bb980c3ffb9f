import re

from sigterms.report.wording import VERDICTS


def opening(page):
    return re.findall("<(?:title|h1)>([^<·]*[.])", page.html)


def test_it_opens_with_the_verdict_and_gives_the_figures_behind_it(validated):
    page, result = validated.page, validated.validated
    assert result["verdict"]["kind"] in ("recalibrate", "train_again")
    assert opening(page) == [VERDICTS[result["verdict"]["kind"]]] * 2
    assert result["model_id"] in page.text
    now = {name: cell.split()[0] for name, _, cell in page.tables["against-expected"]}
    assert now["ROC area"] == f"{result['figures']['roc_auc']:.3f}"
    assert now["Flagged"] == f"{result['figures']['flagged']:.1%}"
    levels = [row[0] for row in page.tables["stacked cards subgroup"]]
    assert levels == ["North", "South", "2024-Q1", "2024-Q2", "2024-Q3", "2024-Q4"]
    assert page.tables["drift-table"][1][0] == "dialysis"


def test_without_labels_it_gives_the_drift_and_the_workload_alone(validated, project):
    project.workdir = validated.workdir
    page = project.validate({k: v for k, v in validated.notes.items() if k != "readmit"})
    assert opening(page) == [VERDICTS[project.validated["verdict"]["kind"]]] * 2
    assert "ROC area" not in page.text
    assert page.tables["stacked cards subgroup"][-1][2] == (
        f"{project.validated['periods'][-1]['flagged']:.1%}"
    )


def test_a_handful_of_notes_give_no_verdict_and_name_no_group(validated, project):
    project.workdir = validated.workdir
    page = project.validate({name: cells[:8] for name, cells in validated.notes.items()})
    assert opening(page) == [VERDICTS["unknown"]] * 2
    assert not re.findall(r"\b(North|South|nan|None)\b", page.text)
