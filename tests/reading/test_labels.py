import subprocess
import sys

import pyarrow as pa
import pytest

from sigterms.errors import SigtermsError
from sigterms.reading.labels import find_class, read_labels


@pytest.mark.parametrize(
    ("values", "classes", "codes", "positive"),
    [
        (["Yes", "yes ", "TRUE", "1.0", "1,0", "no"], ["0", "1"], [1, 1, 1, 1, 1, 0], "1"),
        (["01", "1", "1"], ["01", "1"], [0, 1, 1], "01"),
        (["250.0", "250"], ["250", "250.0"], [1, 0], None),
        (["yes", "1", "maybe"], ["1", "maybe", "yes"], [2, 0, 1], None),
        (["ham", "Ham", "\u00a0ham", "SPAM"], ["SPAM", "ham"], [1, 1, 1, 0], "SPAM"),
        (["e\u0301", "é", "none"], ["none", "é"], [1, 1, 0], "none"),
        (["", "NA", "null", "?", "0", "true"], ["0", "1"], [-1, -1, -1, -1, 0, 1], "1"),
        ([], [], [], None),
    ],
)
def test_rules(values, classes, codes, positive):
    labels = read_labels(pa.array(values, pa.string()))
    assert (labels.classes, labels.codes.tolist(), labels.positive) == (classes, codes, positive)


def test_a_class_is_found_by_the_same_rules():
    assert [find_class(["0", "1"], name) for name in ("Yes", "1.0", "false")] == [1, 1, 0]
    assert find_class(["ham", "Spam"], " SPAM") == 1
    with pytest.raises(SigtermsError, match="one of: 0, 1, 2"):
        find_class(["0", "1", "2"], "yes")


def test_finding_a_class_does_not_import_arrow():
    code = "import sys, sigterms.reading.labels; assert 'pyarrow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
