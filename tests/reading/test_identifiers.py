from hypothesis import given
from hypothesis import strategies as st

from sigterms.reading.arrays import strings
from sigterms.reading.identifiers import first_repeat, number_groups

NUMBERS = ["0", "7", "12", "9" * 18]
OTHERS = ["07", "7.0", " 7", "9" * 20, "", "NA", "a", "A", "٧"]
IDS = st.one_of(
    st.lists(st.sampled_from(choices), min_size=1) for choices in (NUMBERS, NUMBERS + OTHERS)
)


@given(IDS)
def test_groups_are_numbered_in_order_of_appearance(ids):
    keys = [id.strip().removesuffix(".0").lower() for id in ids]
    keys = [place if key in ("", "na") else key for place, key in enumerate(keys)]
    order = list(dict.fromkeys(keys))
    assert number_groups(strings(ids)).tolist() == list(map(order.index, keys))


@given(IDS)
def test_the_first_repeat(ids):
    repeats = ((ids.index(id), place) for place, id in enumerate(ids) if id in ids[:place])
    assert first_repeat(strings(ids)) == next(repeats, None)
