import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigterms import SigtermsError
from sigterms.resampling.features import MAX_LEVELS, Feature, Parser, encode

NAN = np.nan
MEASURES = [f"{n}.5" for n in range(40)]


def parse(cells, decimal=None, name="x", notify=None, **others):
    columns = {key: pa.array(values) for key, values in ({name: cells} | others).items()}
    parser = Parser(frozenset(), decimal, lambda row: f"row {row}", notify or pytest.fail)
    return parser.parse(columns)[0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", " 2 ", "-0,125"], [1.5, 2, -0.125]),
        (["1,234.5", "7", "12,34,567"], [1234.5, 7, 1234567]),
        (["1.234,5", "1.000.000"], [1234.5, 1e6]),
        (["1\u00a0234,5", "1\u202f000", "2'000"], [1234.5, 1000, 2000]),
        (["−3", "(4.5)", "6-", "+7", "1E-2", "８", ".5", "5."], [-3, -4.5, -6, 7, 0.01, 8, 0.5, 5]),
        (["$1,200.50", "-$3", ""], [1200.5, -3, NAN]),
        (["12,5 %", "3%"], [12.5, 3]),
        (["1.234", "2.500", "0"], [1.234, 2.5, 0]),
        (["3", "NA", "?", "", " n/a", "NULL", "NaN", "#DIV/0!", ".", "None"], [3, *[NAN] * 9]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    feature = parse(cells)
    assert not feature.nominal
    np.testing.assert_array_equal(feature.values, expected)


@given(
    cents=st.lists(st.integers(-(10**10), 10**10), min_size=3, unique=True),
    marks=st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
)
def test_formatted_numbers_are_read_back(cents, marks):
    cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    assert parse(cells).values.tolist() == [n / 100 for n in cents]


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_a_doubtful_mark_is_settled_by_another_column_or_by_the_user(mark, other):
    cells = ["950", f"1{mark}234"]
    with pytest.raises(SigtermsError, match=rf"row 1: 'x' holds '1\{mark}234'.*--decimal"):
        parse(cells)
    assert parse(cells, decimal=mark).values[1] == 1.234
    assert parse(cells, decimal=other).values[1] == 1234
    assert parse(cells, y=["3", f"2{other}5"]).values[1] == 1234
    with pytest.raises(SigtermsError, match="--decimal"):
        parse(cells, y=["3", "2,5"], z=["3", "2.5"])


@pytest.mark.parametrize("cell", ["<0.1", "about 3", "inf", "3,5", "5%", "12 mg", "1e999"])
def test_a_stray_cell_among_measurements_is_refused(cell):
    with pytest.raises(SigtermsError, match=f"row 40: 'x' holds '{cell}'"):
        parse([*MEASURES, cell])


def test_a_long_cell_is_not_quoted():
    with pytest.raises(SigtermsError, match="holds a long text"):
        parse([*MEASURES, "seen by Dr Smith on the ward"])


@pytest.mark.parametrize("cells", [[*MEASURES, "V57"], ["0", "1", "2", "3+"]])
def test_codes_and_grades_are_categories_and_the_user_is_told(cells):
    notices = []
    assert parse(cells, notify=notices.append).nominal
    assert repr(cells[-1]) in notices[0]


@pytest.mark.parametrize(
    "cells",
    [
        ["Réa nord", "re\u0301a\u00a0 NORD ", "None", "?", "NA"],
        ["Yes", "TRUE", "no ", "", "?"],
        ["1", "1.0", "0", "", "?"],
    ],
)
def test_spellings_of_a_category_merge(cells):
    feature = parse(cells)
    assert feature.nominal
    np.testing.assert_array_equal(feature.values, [0, 0, 1, NAN, NAN])


@pytest.mark.parametrize("name", ["ward_id", "Ward ID", "wardId", "uric_acid", "LIPID"])
def test_id_columns_are_categories(name):
    assert parse(["3", "5", "3"], name=name).nominal == name.lower().startswith("ward")


def test_encoding_learns_from_the_training_rows_alone():
    features = [
        Feature("ward", np.array([0, 1, NAN, 0, 7, 1]), nominal=True),
        Feature("dose", np.array([1, NAN, 3, 2, 1000, NAN]), nominal=False),
    ]
    train, test, numeric = encode(features, np.arange(4), np.array([4, 5]))
    assert numeric == 1
    np.testing.assert_allclose(train[:, 0], np.array([-1, 0, 1, 0]) * 2**0.5)
    np.testing.assert_allclose(test, [[998 * 2**0.5, 0, 0, 0], [0, 0, 0, 1]])


def test_rare_levels_share_a_column():
    feature = Feature("code", np.arange(200.0) % 100, nominal=True)
    train, _, _ = encode([feature], np.arange(190), np.arange(190, 200))
    assert train.shape[1] == MAX_LEVELS
    assert (train.sum(axis=1) == 1).all()
