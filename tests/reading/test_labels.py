import json
import subprocess
import sys

import pyarrow as pa
import pytest

from sigterms.errors import SigtermsError
from sigterms.reading.labels import LabelRule, default_positive, find_class, read_labels


@pytest.mark.parametrize(
    ("values", "classes", "codes", "positive"),
    [
        (["Yes", "yes ", "TRUE", "1.0", "1,0", "no"], ["0", "1"], [1, 1, 1, 1, 1, 0], "1"),
        (["01", "1", "1"], ["01", "1"], [0, 1, 1], "01"),
        (["250.0", "250"], ["250", "250.0"], [1, 0], None),
        (["yes", "1", "maybe"], ["1", "maybe", "yes"], [2, 0, 1], None),
        (["ham", "Ham", "\u00a0ham", "SPAM"], ["SPAM", "ham"], [1, 1, 1, 0], "SPAM"),
        (["e\u0301", "é", "none"], ["none", "é"], [1, 1, 0], None),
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


@pytest.mark.parametrize(
    ("commoner", "rarer", "positive"),
    [
        ("1", "-1", "1"),
        ("+1.0", "-1.0", "1"),
        ("Positive", "negative", "Positive"),
        ("Not readmitted", "Readmitted", "Readmitted"),
        ("Readmitted", "not_readmitted", None),
        ("Survivor", "Non-survivor", None),
        ("survivor", "NonSurvivor", None),
        ("was seen", "was not seen", None),
        ("Readmitted", "No", None),
        ("attended", "no show", "no show"),
        ("abnormal", "normal", "normal"),
    ],
)
def test_the_positive_class(commoner, rarer, positive):
    assert read_labels(pa.array([commoner, commoner, rarer])).positive == positive


@pytest.mark.parametrize(
    ("cells", "positive", "codes"),
    [
        (["a|b", "B; c", "c, b", '["b"]', "['c', 'b']", "{c,b}", "[]", "bb", ""], "b", "11111100-"),
        (["flu, viral", "flu, other", "gout"], "flu, viral", "100"),
        (["a,b", "b,c", "a", "c"], "a,b", "1110"),
        (["1.0", "Yes", "N", "None"], "y", "110-"),
        (["Y", "NULL", "?"], "yes", "10-"),
        (["1", "-1", "1.0"], "-1", "010"),
        (["none", "mild", "severe"], "mild,severe", "011"),
    ],
)
def test_listed_labels_are_read_alike_in_training_and_later(cells, positive, codes):
    expected = [-1 if code == "-" else int(code) for code in codes]
    labels = read_labels(pa.array(cells), [positive])
    rule = LabelRule.from_json(json.loads(json.dumps(labels.rule.as_json())))
    assert labels.codes.tolist() == rule.truth(pa.array(cells), "1", str).tolist() == expected


def test_new_labels_by_a_plain_rule():
    rule = read_labels(pa.array(["Yes", "Yes", "no", "1"]), column="readmit").rule
    assert rule.describe("1") == "readmit = Yes"
    assert rule.truth(pa.array(["TRUE", "0.0", "Y", "."]), "1", str).tolist() == [1, 0, 1, -1]
    with pytest.raises(SigtermsError, match="1: the label 'maybe'"):
        rule.truth(pa.array(["1", "maybe"]), "1", str)
    several = LabelRule(["a", "b", "c"])
    assert several.truth(pa.array(["A", "d", "b|a"]), "a", str).tolist() == [1, 0, 1]


@pytest.mark.parametrize("pair", [("1 - Yes", "0 - No"), ("COVID positive", "COVID negative")])
def test_yes_within_a_longer_label_is_positive_however_common(pair):
    assert default_positive(pair, [90, 10]) == default_positive(pair[::-1], [90, 10]) == pair[0]
