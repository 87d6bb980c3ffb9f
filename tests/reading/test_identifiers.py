import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigterms.reading.arrays import strings
from sigterms.reading.identifiers import first_repeat, may_name_patients, number_groups

NUMBERS = ["0", "7", "12", "9" * 18]
OTHERS = ["07", "7.0", " 7", "9" * 20, "", "NA", "a", "A", "٧"]
IDS = st.one_of(
    st.lists(st.sampled_from(choices), min_size=1) for choices in (NUMBERS, NUMBERS + OTHERS)
)


@given(IDS)
def test_groups_are_numbered_in_order_of_appearance(ids):
    keys = [id.strip().removesuffix(".0").lower() for id in ids]
    keys = [key.replace("07", "7") for key in keys]
    keys = [place if key in ("", "na") else key for place, key in enumerate(keys)]
    order = list(dict.fromkeys(keys))
    assert number_groups(strings(ids)).tolist() == list(map(order.index, keys))


@given(IDS)
def test_the_first_repeat(ids):
    repeats = ((ids.index(id), place) for place, id in enumerate(ids) if id in ids[:place])
    assert first_repeat(strings(ids)) == next(repeats, None)


def columns(size):
    """Identifiers, and then what is not one."""
    random = np.random.default_rng(size)
    patients = random.integers(size // 3, size=size)
    days = np.datetime64("2023-01-01") + random.integers(365, size=size)
    sparse = random.integers(10**6, 10**8, size)[patients]
    identifiers = [
        np.arange(size) // 3 + 1,
        patients + 70001,
        np.arange(size) // 3 + 501,
        np.arange(size) // 3 * 17 + 10**7,
        [f"S-{n % 10:03}" for n in patients],
        [f"O'Sm{chr(97 + n % 26)}th, J{chr(97 + n % 7)}n" for n in patients],
        sparse,
        patients * 7 + 5003,
        [f"01-{n % 900:03}" for n in patients],
        [f"{n % 9000 + 1000}" for n in sparse[patients < 300]],
        [f"P{n:03}" for n in patients],
        [f"01-70{n % 4}-{n + 1000}" for n in patients],
        [f"{n * 2654435761 % 2**32:08x}" for n in sparse],
        [f"{['LON', 'MAN', 'EDI'][n % 3]}-{n:04}" for n in patients],
        [f"9{n:09}"[:3] + " " + f"{n:09}"[2:5] + " " + f"{n:09}"[5:] for n in sparse],
    ]
    others = [
        days,
        [day.strftime("%d/%m/%Y") for day in days.tolist()],
        [day.strftime("%d%b%Y") for day in days.tolist()],
        [day.strftime("%Y%m%d") for day in days.tolist()],
        days.astype(int) + 25569,
        random.integers(18, 95, size),
        random.integers(1930, 2005, size),
        random.geometric(0.1, size),
        random.normal(250, 60, size).astype(int),
        random.normal(3400, 500, size).astype(int),
        random.normal(340, 50, size).astype(int) * 10,
        random.lognormal(9, 1, size).astype(int),
        random.normal(80, 15, size).round(1),
        [f"{120 + n % 30}/{70 + n % 20}" for n in patients],
        [f"{'EIJK'[n % 4]}{10 + n % 30}.{n % 3}" for n in patients],
        [f"{'EIJK'[n % 4]}{10 + n % 30}{n % 3}" for n in patients],
        [f"Ward {n % 30}" for n in patients],
        [f"W{n % 8}" for n in patients],
        [f"N{n:05}" for n in range(size)],
    ]
    return identifiers, others


@pytest.mark.parametrize("size", [200, 5000])
def test_identifiers_are_known_by_their_values(size):
    for expected, kind in zip((True, False), columns(size), strict=True):
        for values in kind:
            assert may_name_patients("x", strings(map(str, values))) == expected, values[:5]


def test_a_name_decides_where_it_is_plain():
    cells = strings(["1", "1", "2"])
    for name in "USUBJID", "PatientSID", "MRNumber", "URN", "participant", "visit_id":
        assert may_name_patients(name, cells), name
    for name in "admission_type_id", "WardID", "patient_age", "valid":
        assert not may_name_patients(name, cells), name
    assert not may_name_patients("zip", strings(str(10001 + n // 3) for n in range(300)))
    assert not may_name_patients("n_words", strings(str(1 + n // 3) for n in range(300)))
    assert may_name_patients("Unit No", strings(str(10001 + n // 3) for n in range(300)))
