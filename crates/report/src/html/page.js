"use strict";

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
const all = (root, selector) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** @type {(root: ParentNode, selector: string) => HTMLInputElement[]} */
const inputs = (root, selector) => /** @type {HTMLInputElement[]} */ (all(root, selector));

function filterClaims() {
  const [search, verdict, shown] = inputs(document, "#search, #verdict, #shown");
  const words = search.value.toLowerCase().split(/\s+/);
  const [cards, sections] = [all(document, ".overview li"), all(document, "section")];
  cards.forEach((card, index) => {
    const name = all(card, ".name")[0].textContent?.toLowerCase() ?? "";
    card.hidden = !words.every((word) => name.includes(word)) || !card.dataset.verdict?.includes(verdict.value);
    sections[index].hidden = card.hidden;
  });
  shown.value = `${cards.filter((card) => !card.hidden).length} of ${cards.length} shown`;
}

/**
 * Dims every series that lies at another value than the sliders do.
 * @param {HTMLElement} figure
 */
function moveSliders(figure) {
  const chosen = new Map();
  inputs(figure, "[data-slider]").forEach((slider, index) => {
    const value = slider.dataset.values?.split(" ")[slider.valueAsNumber] ?? "all";
    inputs(figure, ".slider output")[index].value = value;
    slider.setAttribute("aria-valuetext", value);
    if (value !== "all") chosen.set(slider.dataset.slider, slider.value);
  });
  for (const series of all(figure, "[data-fixes]")) {
    const fixes = series.dataset.fixes?.split(" ").map((pair) => pair.split(":")) ?? [];
    series.classList.toggle("dimmed", fixes.some(([slider, value]) => (chosen.get(slider) ?? value) !== value));
  }
}

/** @type {(figure: HTMLElement, isLog: boolean) => void} */
function switchScale(figure, isLog) {
  for (const block of all(figure, "svg.log, svg.linear")) {
    block.classList.toggle("unused", block.classList.contains("log") !== isLog);
  }
}

/** @type {(figure: HTMLElement, mark: Element | null | undefined) => void} */
function showMark(figure, mark) {
  if (!mark) return;
  figure.querySelector(".current")?.classList.remove("current");
  mark.classList.add("current");
  all(figure, ".readout")[0].textContent = mark.getAttribute("data-tip");
}

/** @type {(figure: HTMLElement, block: HTMLElement, event: KeyboardEvent) => void} */
function stepThroughMarks(figure, block, event) {
  if (event.key !== "ArrowRight" && event.key !== "ArrowLeft") return;
  event.preventDefault();
  const marks = all(block, "[data-fixes]:not(.dimmed) .mark");
  const current = marks.findIndex((mark) => mark.classList.contains("current"));
  showMark(figure, marks.at(event.key === "ArrowRight" ? (current + 1) % marks.length : Math.max(current, 0) - 1));
}

for (const control of all(document, "#search, #verdict")) control.addEventListener("input", filterClaims);
for (const figure of all(document, "figure")) {
  for (const box of inputs(figure, "input.log")) box.addEventListener("input", () => switchScale(figure, box.checked));
  for (const slider of all(figure, "[data-slider]")) slider.addEventListener("input", () => moveSliders(figure));
  for (const block of all(figure, "svg")) {
    block.addEventListener("keydown", (event) => stepThroughMarks(figure, block, event));
    block.addEventListener("pointerover", ({ target }) => showMark(figure, /** @type {Element} */ (target).closest(".mark")));
  }
}
filterClaims();
