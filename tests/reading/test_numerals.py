import numpy as np
import pytest

from sigterms.errors import SigtermsError
from sigterms.reading.arrays import strings
from sigterms.reading.labels import level_key
from sigterms.reading.numerals import read_numbers
from sigterms.reading.roles import ColumnChoice
from tests import notes

AGES = list(map(str, range(20, 79)))
NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 7", "", "NA", ".", "<NA>", "-2.5", "1e-05"], [7, NAN, NAN, NAN, NAN, -2.5, 1e-5]),
        (["3,5", "1.200,25", "4"], [3.5, 1200.25, 4]),
        (["2.125", "3"], [2.125, 3]),
        (["1,200.5", "3"], [1200.5, 3]),
        (["F", "M"], None),
        (["0", "1", "2", "3+"], None),
        ([*AGES[:15], "ICU"], None),
        ([*AGES, "V45", "4A"], None),
        (["", "NA"], None),
    ],
)
def test_numbers_or_categories(cells, expected):
    np.testing.assert_equal(read_numbers(strings(cells), "x"), expected)


@pytest.mark.parametrize("stray", [">89", "<5", "90+", "5 mg", "pending", "1,234", "1e999"])
def test_a_stray_cell_among_measurements_is_refused(stray):
    with pytest.raises(SigtermsError, match="Row 60: 'age' holds"):
        read_numbers(strings([*AGES, stray]), "age")


def test_required_numbers():
    assert np.isnan(read_numbers(strings([""]), "age", required=True)).all()
    assert len(read_numbers(strings([]), "age", required=True)) == 0
    with pytest.raises(SigtermsError, match="Row 1: 'age' holds 'old'"):
        read_numbers(strings(["old"]), "age", required=True)


def test_levels_match_however_they_are_typed():
    assert set(map(level_key, [" Day  Case", "day case"])) == {"day case"}
    assert set(map(level_key, ["", "NA", ".", "Unknown"])) == {""}


def test_numbers_are_stored_and_change_the_fingerprint(tmp_path):
    texts, labels = notes.make(60)

    def index(last, *keep):
        columns = {"text": texts, "label": labels, "Age": [*AGES, last], "lace": [1, 2] * 30}
        return notes.indexed(tmp_path, ColumnChoice(keep=keep), **columns)

    corpus = index("", "lace")
    np.testing.assert_equal(corpus.notes.numbers["age"], [*range(20, 79), NAN])
    assert corpus.notes.numbers["lace"].tolist() == [1, 2] * 30
    assert corpus.info.subgroups == {"lace": ["1", "2"]}
    assert index("80", "lace").info.fingerprint != corpus.info.fingerprint
    assert "'>89'" in index(">89").info.source["not_stored"]["age"]
    with pytest.raises(SigtermsError, match="row 61: 'Age' holds '>89'"):
        index(">89", "age")
