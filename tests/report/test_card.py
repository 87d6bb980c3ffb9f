"""A reader who has only the page must arrive at the model's risk."""

import html
import math
import re

import pandas as pd
import pytest

from sigterms import load_model, make_notes

NUMBER = r"([-+]?[\d.]*\d)"
AWKWARD = "DIALYSIS-dependent, it's 20mg x3.5 at 08:00. No cirrhosis; [**Name 12**] chest  x-ray"


def words_of(note):
    """Step 1 of the page, for plain ASCII."""
    runs = re.findall("[a-z0-9]+", re.sub(r"\[\*\*.*?\*\*\]", " ", note).lower())
    return [run for run in runs if not run.isdigit()]


def occurrences(cell, note):
    name, _, members = cell.partition(" any of ")
    patterns = members.split(", ") if members else [name.partition(" such as ")[0]]
    words = words_of(note)

    def matches(word):
        return any(word.startswith(p[:-1]) if p.endswith("*") else word == p for p in patterns)

    phrases = [re.escape(p).replace(r"\ ", "[ -]+") for p in patterns if " " in p]
    pairs = sum(len(re.findall(rf"\b(?={phrase}\b)", note.lower())) for phrase in phrases)
    return pairs + sum(map(matches, words))


def fits(choice, value):
    if pd.isna(value) or value == "":
        return choice == "blank"
    band = re.fullmatch(rf"(?:{NUMBER}(?: to | or more))?(?:under {NUMBER})?", choice)
    if not band:
        return choice == str(value).lower()
    return float(band[1] or "-inf") <= float(value) < float(band[2] or "inf")


def added_by_columns(page, row):
    total = 0
    for table in re.findall(r'<table class="weights covariate">.*?</table>', page.html, re.S):
        column, *_ = map(html.unescape, re.findall("<bdi>(.*?)</bdi>", table))
        choices = re.findall(r"<bdi>([^<]*)</bdi></th><td>([^<]*)", table.replace("−", "-"))
        (weight,) = (weight for choice, weight in choices if fits(choice, row[column]))
        total += float(weight)
    return total


def risk_by_hand(page, row):
    text, note = page.text.replace("−", "-"), row["text"]

    def found(pattern):
        match = re.search(pattern.replace("#", NUMBER), text)
        return match and list(map(float, match.groups()))

    total = found("Start from #")[0] + added_by_columns(page, row)
    if average := found("Count all the words, and divide by #"):
        r = len(words_of(note)) / average[0]
        total += found("length, add #")[0] * (r - 1) / (r + 1)
    bm25 = found(r"times #n / \(n \+ # \+ #r\)")
    assert bm25 or "its weight times n." in text
    for cell, weight, *_ in page.tables["card-table"]:
        n = occurrences(cell, note)
        total += float(weight) * (bm25[0] * n / (n + bm25[1] + bm25[2] * r) if bm25 else n)
    return 1 / (1 + math.exp(-total))


def some_notes(project):
    frame = pd.DataFrame(project.notes).iloc[::37].head(40).reset_index(drop=True)
    frame.loc[0, "text"] = AWKWARD
    return frame


def assert_the_page_gives_the_risks(project):
    frame, model = some_notes(project), load_model(project.workdir)
    by_hand = [risk_by_hand(project.page, row) for _, row in frame.iterrows()]
    risks = model.predict_proba(frame if model.covariates else frame.text)[:, 1]
    assert by_hand == pytest.approx(risks, abs=2e-4)


@pytest.mark.parametrize("name", ["hospital", "committee"])
def test_the_recipe_gives_the_models_risk(name, request):
    assert_the_page_gives_the_risks(request.getfixturevalue(name))


def test_the_recipe_of_a_model_of_counts_and_phrases(project):
    project.notes = make_notes(400)
    project("index", project.write(project.notes), "--phrases")
    project("evaluate", "--models", "logistic")
    assert "A term of two words counts where" in project.report().text
    assert_the_page_gives_the_risks(project)


def test_the_recipe_of_a_model_of_families_and_concepts(project):
    project.notes = make_notes(400)
    forms = "hospitalized", "hospital", "Hospitalization hospital"
    for n in range(0, 400, 3):
        project.notes["text"][n] += f" {forms[n % 9 // 3]}"
    (concepts := project.folder / "concepts.txt").write_text("kidney: dialysis, dial*, esrd\n")
    project("index", project.write(project.notes))
    project("evaluate", "--models", "compact", "--concepts", concepts, "--keep", "hosp*,kidney")
    terms = [row[0] for row in project.report().tables["card-table"]]
    assert "kidney any of dialysis, dial*, esrd" in terms
    assert any(term.startswith("hosp* such as hospital, hospitaliz") for term in terms)
    assert "stands for every word that begins so" in project.page.text
    assert "--concepts FILE" in project.page.text
    assert_the_page_gives_the_risks(project)


@pytest.mark.parametrize(
    ("indexing", "model", "cause"),
    [
        (["--negation"], "compact", "it reads negation"),
        (["--drop-sections", "plan"], "compact", "it reads only some sections"),
        ([], "tfidf", "each term’s value depends on all the other terms"),
        ([], "all_words", "it has too many terms"),
    ],
)
def test_no_recipe_is_given_that_would_mislead(project, indexing, model, cause):
    texts = [f"{'no fever' if n % 4 else 'sepsis noted'} w{n % 9}\nPlan: u{n}x" for n in range(60)]
    notes = {"text": texts, "label": [int(n % 4 == 0) for n in range(60)]}
    project("index", project.write(notes), *indexing)
    project("evaluate", "--models", model, "--vocab", "3")
    page = project.report()
    assert f"cannot be scored by hand: {cause}" in page.text
    assert "Start from" not in page.text


def test_the_points_card_gives_the_models_risk_and_flag(points):
    page, model, frame = points.page, load_model(points.workdir), some_notes(points)
    totals = dict(re.findall(r"<dt>(-?\d+)</dt> <dd>([\d.]+)%", page.html.replace("−", "-")))
    least_flagged = int(re.search(r"Flag a total of (\d+) or more", page.text)[1])
    risks, boxes = model.predict_proba(frame)[:, 1], page.tables["boxes"][:-1]
    assert 0 < sum(" is " in box for box, _ in boxes) < len(boxes)
    assert f"Its id is {model.id}. This is the model saved" in page.text

    def is_ticked(box, row):
        column, _, choice = box.partition(" is ")
        return fits(choice, row[column]) if choice else occurrences(box, row["text"])

    for (_, row), risk in zip(frame.iterrows(), risks, strict=True):
        total = sum(int(worth) for box, worth in boxes if is_ticked(box, row))
        assert float(totals[str(total)]) / 100 == pytest.approx(risk, abs=5e-4)
        assert (total >= least_flagged) == (risk >= model.threshold)
