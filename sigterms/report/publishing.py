"""Writing the report and its figures."""

from pathlib import Path

from sigterms.models.file import model_text
from sigterms.report.html.page import page
from sigterms.report.numbers.findings import Findings
from sigterms.report.plots.plates import plates_of
from sigterms.report.plots.rendering import write_plate
from sigterms.report.wording import Words, percent
from sigterms.writing import write_text


def publish(findings: Findings, out: Path, figures: Path | None, model_path: Path) -> list[Path]:
    """Write the page, and return the files that went into the folder ``figures``."""
    result, words = findings.result, Words.of(findings.info, findings.model.positive)
    plates, model_file = plates_of(findings, words), "none"
    if model_path.exists():
        is_same = model_path.read_bytes() == model_text(findings.model).encode()
        model_file = "same" if is_same else "another"
    write_text(out, page(findings, words, plates, model_file))
    if figures is None:
        return []
    texts, paths = "synthetic " * findings.info.synthetic + words.texts, []
    for name, plate in plates.items():
        side = "train" if name == "term-map" else "test"
        remark = (
            f"{result[side]:,} {texts} of the {side.replace('train', 'training')} set; "
            f"prevalence {percent(result[f'{side}_positives'] / result[side])}"
        )
        paths += write_plate(figures, name, plate, remark)
    return paths
