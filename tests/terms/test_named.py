import pytest

from sigterms.errors import SigtermsError
from sigterms.strings import Strings
from sigterms.terms.named import banned_columns

TERMS = sorted(["pain", "no_pain", "chest pain", "no_chest pain", "pain free", "painless", "café"])


@pytest.mark.parametrize(
    ("name", "banned"),
    [
        (" PAIN ", {"pain", "no_pain", "chest pain", "no_chest pain", "pain free"}),
        ("Chest  pain", {"chest pain", "no_chest pain"}),
        ("no_pain", {"no_pain"}),
        ("Cafe\u0301", {"café"}),
        (".+", set()),
    ],
)
def test_a_ban_covers_a_terms_phrases_and_negated_forms(name, banned):
    columns, unknown = banned_columns(Strings.of(TERMS), [name])
    assert {TERMS[column] for column in columns} == banned
    assert unknown == ([] if banned else [name])


def test_a_phrase_cannot_be_banned_in_vain():
    with pytest.raises(SigtermsError, match="--phrases"):
        banned_columns(Strings.of(["chest", "pain"]), ["chest pain"])
