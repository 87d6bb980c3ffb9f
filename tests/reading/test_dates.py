from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigterms.errors import SigtermsError
from sigterms.reading.dates import read_dates

DAYS = "%Y-%m-%d|%Y/%m/%d|%Y%m%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%y|%d-%b-%y|%d%b%Y|%B %d, %Y|%a, %d %B %Y"
TIMES = ["", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", "T%H:%M:%SZ", ":%H:%M:%S"]


def read(*values, order=None):
    return [str(date) for date in read_dates(pa.array(values, pa.string()), "seen", order)]


@pytest.mark.parametrize("day", DAYS.split("|"))
@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1)), max_size=4),
    st.sampled_from(TIMES),
)
def test_spellings_agree_with_strptime(day, moments, time):
    texts = [f"{moment:{day}{time}}" for moment in [*moments, datetime(2024, 2, 29)]]
    assert read(*texts) == [
        str(np.datetime64(datetime.strptime(t, day + time), "s")) for t in texts
    ]


def test_blanks_zones_and_spreadsheet_serials():
    assert read(" ", "NULL", "2024-01-02T03:00-05:00", "45293.5", "2nd Sept 2024 at 12am") == [
        "NaT", "NaT", "2024-01-02T08:00:00", "2024-01-02T12:00:00", "2024-09-02T00:00:00",
    ]  # fmt: skip
    assert read() == []


def test_day_or_month_first():
    with pytest.raises(SigtermsError, match=r"'seen' are ambiguous.*--date-order"):
        read("01/02/2024", "2024-12-31")
    with pytest.raises(SigtermsError, match="some with the month first"):
        read("13/02/2024", "02/13/2024")
    assert read("01/02/2024", order="dmy") == ["2024-02-01T00:00:00"]
    assert read("01/02/2024", order="mdy") == ["2024-01-02T00:00:00"]
    assert read("3/3/2024") == ["2024-03-03T00:00:00"]


@pytest.mark.parametrize(
    "value", ["2023-02-29", "2024-13-01", "2024-01-01 25:00", "1 Foo 2024", "12"]
)
def test_what_is_no_date_is_refused(value):
    with pytest.raises(SigtermsError, match="Record 2: the value of 'seen' is not a date"):
        read("2024-01-01", value)
