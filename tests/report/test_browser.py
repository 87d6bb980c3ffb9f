import os
import re
import shutil
from contextlib import contextmanager
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
A4 = 688
"""The width of the paper less its margins, in pixels."""
PAGES = ["hospital", "awkward", "committee", "points", "validated"]
SPILLING = """[...document.querySelectorAll("table, th, td")].filter(node =>
    node.getBoundingClientRect().right > node.parentElement.getBoundingClientRect().right + 1
    || node.scrollWidth > node.clientWidth + 1).map(node => node.textContent.slice(0, 60))"""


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
        assert page.evaluate("document.activeElement.id") == "slider"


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


def test_a_search_finds_the_pairs_of_a_word_and_shows_in_print(browser, awkward):
    with opened(browser, awkward) as page:
        for word, pairs in ("肝硬化", {"肝硬", "硬化"}), ("ฟอกไต", {"ฟอ", "อก", "กไ", "ไต"}):
            page.fill("#search", word)
            assert set(page.locator("#term-table tbody th:visible").all_inner_texts()) == pairs
        page.emulate_media(media="print")
        assert page.is_visible("text=Showing 4 of 4 terms that match “ฟอกไต”")


def test_after_back_the_search_box_and_the_table_agree(browser, hospital):
    with browser.new_page() as page:
        page.goto(hospital.page.path.as_uri())
        page.fill("#search", "cirrh")
        page.goto("about:blank")
        page.go_back()
        page.wait_for_timeout(100)  # A browser refills a form after the page has loaded.
        rows = page.locator("#term-table tbody tr:visible").count()
        assert (page.input_value("#search"), rows) in [("", 12), ("cirrh", 1)]


@pytest.mark.parametrize("name", PAGES)
def test_nothing_is_cut_at_any_width_or_in_print(browser, request, name):
    with opened(browser, request.getfixturevalue(name)) as page:
        for width, media in (340, "screen"), (768, "screen"), (1280, "screen"), (A4, "print"):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.evaluate(SPILLING) == []
            intervals = "tr:not([hidden]) small"
            assert page.locator(intervals).count() == page.locator(f"{intervals}:visible").count()
        assert not page.is_visible("nav")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 13


@pytest.mark.parametrize("width", [340, 1280])
@pytest.mark.parametrize("name", ["hospital", "awkward"])
def test_no_names_overlap_on_the_map(browser, request, name, width):
    with opened(browser, request.getfixturevalue(name), width) as page:
        boxes = page.eval_on_selector_all("#terms .panels text", BOXES)
        boxes = [box for box in boxes if box["width"]]
        assert len(boxes) > 10
        for a, b in combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) < 0.3 * min(a["height"], b["height"])


def test_the_points_card_has_one_page_to_itself(browser, points):
    with opened(browser, points, A4) as page:
        page.emulate_media(media="print")
        page.add_style_tag(content="header, footer, section:not(#points) { display: none }")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
        breaks = "node => [getComputedStyle(node).breakBefore, getComputedStyle(node).breakAfter]"
        assert page.eval_on_selector("#points", breaks) == ["page", "page"]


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
        assert re.match(r"Flag \d+% of documents", page.inner_text("h1"))
        assert not re.findall(r"patient|readmi|\bnotes\b", page.inner_text("body").lower())
        assert page.locator("figure").count() == 9
