import os
import re
import shutil
from contextlib import contextmanager
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def opened(browser, project, width=1100, **options):
    """The report, which may ask for nothing and complain of nothing while it is open."""
    address, requests, errors = project.page.path.as_uri(), [], []
    with browser.new_page(viewport={"width": width, "height": 800}, **options) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield page
    assert (requests, errors) == ([address], [])


def test_the_slider_moves_from_the_saved_cutoff_and_back(browser, hospital):
    saved, figures = hospital.evaluated["saved"], ("flagged", "recall", "precision")
    with opened(browser, hospital) as page:

        def shown():
            return [page.inner_text(f"[data-field={name}]") for name in figures]

        assert shown() == [f"{saved[name]:.1%}" for name in figures]
        page.press("#slider", "ArrowRight")
        assert float(shown()[0][:-1]) > 100 * saved["flagged"] + 1
        page.press("#slider", "End")
        assert shown() == ["100.0%", "100.0%", f"{hospital.evaluated['prevalence']:.1%}"]
        assert page.eval_on_selector(".meter .up", "bar => bar.style.width") == "100%"
        page.click("#reset")
        assert shown() == [f"{saved[name]:.1%}" for name in figures]


def test_the_term_table_sorts_searches_and_unfolds(browser, hospital):
    terms = [row[0] for row in hospital.page.tables["term-table"]]
    with opened(browser, hospital) as page:

        def column(place):
            cells = f"#term-table tbody tr:not([hidden]) > :nth-child({place})"
            return page.locator(cells).all_text_contents()

        assert column(1) == terms[:12]
        page.click("#more")
        assert column(1) == terms
        for falling in True, False:
            page.click("#term-table th:has-text('In class')")
            shares = [float(share[:-1]) for share in column(2)]
            assert shares == sorted(shares, reverse=falling)
        page.click("#term-table th:has-text('Term')")
        page.fill("#search", " ING")
        assert column(1) == sorted(term for term in terms if "ing" in term) != []
        page.fill("#search", "[")
        assert (column(1), page.inner_text("#term-count")) == ([], "No listed term matches “[”")


@pytest.mark.parametrize("width", [340, 720, 1100])
@pytest.mark.parametrize("name", ["hospital", "awkward"])
def test_nothing_spills_and_no_names_overlap(browser, request, name, width):
    with opened(browser, request.getfixturevalue(name), width) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == width
        boxes = page.eval_on_selector_all("#terms .panels text", BOXES)
        boxes = [box for box in boxes if box["width"]]
        assert len(boxes) > 10
        for a, b in combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) < 0.3 * min(a["height"], b["height"])


def test_it_prints_on_a_few_pages_with_no_table_cut(browser, hospital):
    with opened(browser, hospital, 688) as page:  # A4, less its margins.
        page.emulate_media(media="print")
        assert not page.is_visible("nav")
        assert all(box["right"] <= 688.5 for box in page.eval_on_selector_all("table", BOXES))
        assert 4 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 12


def test_it_reads_without_scripts(browser, hospital):
    with opened(browser, hospital, java_script_enabled=False) as page:
        assert (
            page.inner_text("[data-field=recall]") == f"{hospital.evaluated['saved']['recall']:.1%}"
        )
        assert page.is_visible("#term-table tbody tr:last-child")


def test_a_report_on_spam_speaks_of_no_patients(browser, project, data):
    project("index", data / "text" / "sms_spam.csv.gz")
    project.report()
    with opened(browser, project) as page:
        assert page.inner_text("h1").startswith("Flag 10% of documents")
        assert not re.findall(r"patient|readmi|\bnotes\b", page.inner_text("body").lower())
        assert page.locator("figure").count() == 9
