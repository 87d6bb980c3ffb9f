import re
from pathlib import Path

import sigterms

ORDER = [
    *("errors", "progress", "parallel", "strings", "writing", "workdir", "samplers"),
    *(
        "reading",
        "tokens",
        "cohort",
        "synthetic",
        "corpus",
        "features",
        "terms",
        "engines",
        "models",
    ),
    *("deployment", "monitoring", "evaluation", "scoring", "estimators", "resampling", "report"),
    *("workflow", "cli", "__main__", "__init__"),
]


def test_imports_follow_the_pipeline_and_only_commands_print():
    package = Path(sigterms.__file__).parent
    for path in package.rglob("*.py"):
        layer, code = (
            Path(path.relative_to(package).parts[0]).stem,
            path.read_text(encoding="utf-8"),
        )
        for imported in re.findall(r"^\s*(?:from|import) sigterms\.(\w+)", code, re.MULTILINE):
            assert ORDER.index(imported) <= ORDER.index(layer), f"{path} imports {imported}"
        assert layer == "cli" or not re.search(r"sys\.std(out|err)", code), path
