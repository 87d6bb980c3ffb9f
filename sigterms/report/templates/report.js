"use strict";
// The page is whole without this script, which adds the slider and the term table's controls.
const byId = (id) => document.getElementById(id);

function startSlider(box) {
  const steps = JSON.parse(box.dataset.steps);
  const slider = byId("slider");
  const reset = byId("reset");
  const update = () => {
    const step = steps[slider.value];
    for (const field of box.querySelectorAll("[data-field]")) {
      field.textContent = step[field.dataset.field];
    }
    for (const bar of box.querySelectorAll("[data-width]")) {
      bar.style.width = step[bar.dataset.width];
    }
    slider.setAttribute("aria-valuetext", `flag ${step.flagged}, catch ${step.recall}`);
    reset.disabled = step.is_cutoff;
  };
  slider.addEventListener("input", update);
  addEventListener("pageshow", update);
  reset.addEventListener("click", () => {
    slider.value = slider.defaultValue;
    slider.focus(); // The button is about to be disabled, which would drop the focus.
    update();
  });
  slider.disabled = reset.hidden = false;
  update();
}

// These scripts are indexed as pairs of characters, so a longer word matches each of its pairs.
const IN_PAIRS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const matches = (term, wanted) =>
  term.includes(wanted) || (IN_PAIRS.test(term) && wanted.includes(term.replace(/^no_/, "")));

function startTable(table) {
  const FIRST_ROWS = 12;
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.tHead.rows[0].cells];
  const search = byId("search");
  const more = byId("more");
  let showsAll = false;
  const update = () => {
    const wanted = search.value.normalize("NFKC").trim().toLowerCase();
    const found = rows.filter((row) => matches(row.cells[0].dataset.key, wanted));
    const shown = new Set(showsAll ? found : found.slice(0, FIRST_ROWS));
    for (const row of rows) row.hidden = !shown.has(row);
    const filter = wanted && ` that match “${search.value.trim()}”`;
    byId("term-count").textContent = found.length
      ? `Showing ${shown.size} of ${found.length} terms${filter}`
      : `No listed term matches “${search.value.trim()}”`;
    more.hidden = found.length <= FIRST_ROWS;
    more.textContent = showsAll ? "Show fewer" : "Show all";
  };
  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const before = header.getAttribute("aria-sort");
      const rising = before ? before === "descending" : [0, headers.length - 1].includes(column);
      const key = (row) => row.cells[column].dataset.key;
      const compare = (a, b) => (column ? key(a) - key(b) : key(a).localeCompare(key(b)));
      rows.sort((a, b) => (rising ? compare(a, b) : compare(b, a)));
      table.tBodies[0].append(...rows);
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", rising ? "ascending" : "descending");
      update();
    });
  });
  search.addEventListener("input", update);
  addEventListener("pageshow", update); // After Back, a browser may have refilled the box.
  more.addEventListener("click", () => {
    showsAll = !showsAll;
    update();
    if (!showsAll) more.scrollIntoView({ block: "nearest" });
  });
  search.hidden = false;
  update();
}

if (byId("workload")) startSlider(byId("workload"));
if (byId("term-table")) startTable(byId("term-table"));
