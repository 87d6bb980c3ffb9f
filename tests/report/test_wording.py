import pytest

from sigterms.report.wording import Words, headline, percent

RESULT = {
    "warning": None,
    "models": {"m": {}},
    "saved": {"name": "m", "roc_auc": 0.7, "flagged": 0.1, "recall": 0.314},
}


@pytest.mark.parametrize(
    ("columns", "positive", "text", "answer"),
    [
        ({"label": "READMIT"}, "1", "note", "notes, and catch 31% of readmissions"),
        ({"label": "readmit"}, "0", "note", "notes, and catch 31% of those marked “readmit = 0”"),
        (
            {"label": "died", "group": "MRN"},
            "1",
            "note",
            "notes, and catch 31% of those marked “died = 1”",
        ),
        (
            {"label": "label", "group": "group"},
            "1",
            "document",
            "documents, and catch 31% of those labelled “1”",
        ),
        (
            {"label": "kind", "group": "outpatient_clinic"},
            "spam",
            "document",
            "documents, and catch 31% of those labelled “spam”",
        ),
    ],
)
def test_the_words_fit_the_data(columns, positive, text, answer):
    words = Words.of({"columns": columns}, ["0", "1"], positive)
    assert words.text == text
    assert headline(RESULT, words)[0] == f"Flag 10% of {answer}."


def test_a_share_is_never_rounded_to_none_or_all():
    shares = 0, 0.0004, 0.314, 0.998, 1
    assert [percent(share, 0) for share in shares] == ["0%", "0.04%", "31%", "99.8%", "100%"]


@pytest.mark.parametrize(
    ("label", "means_yes"),
    [
        ("Readmit_30d", True),
        ("was readmitted", True),
        ("no_readmission", False),
        ("readmit_free", False),
    ],
)
def test_only_a_label_that_plainly_means_readmission_is_called_so(label, means_yes):
    assert (
        Words.of({"columns": {"label": label}}, ["0", "1"], "1").events == "readmissions"
    ) == means_yes
