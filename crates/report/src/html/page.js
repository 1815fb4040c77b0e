"use strict";

function filterClaims() {
  const words = document.getElementById("search").value.toLowerCase().split(/\s+/);
  const verdict = document.getElementById("verdict").value;
  const cards = [...document.querySelectorAll(".overview li")];
  for (const card of cards) {
    const name = card.querySelector(".name").textContent.toLowerCase();
    card.hidden = !words.every((word) => name.includes(word)) || !card.dataset.verdict.includes(verdict);
    document.querySelector(card.querySelector("a").hash).hidden = card.hidden;
  }
  document.getElementById("shown").value = `${cards.filter((card) => !card.hidden).length} of ${cards.length} shown`;
}

/** Dims every series that lies at another value than the sliders do. */
function moveSliders(figure) {
  const chosen = new Map();
  for (const slider of figure.querySelectorAll("[data-slider]")) {
    const value = slider.dataset.values.split(" ")[slider.valueAsNumber] ?? "all";
    slider.nextElementSibling.value = value;
    slider.setAttribute("aria-valuetext", value);
    if (value !== "all") chosen.set(slider.dataset.slider, slider.value);
  }
  for (const series of figure.querySelectorAll("[data-fixes]")) {
    const fixes = series.dataset.fixes.split(" ").map((pair) => pair.split(":"));
    series.classList.toggle("dimmed", fixes.some(([slider, value]) => (chosen.get(slider) ?? value) !== value));
  }
}

function switchScale(figure, isLog) {
  for (const block of figure.querySelectorAll("svg.log, svg.linear")) {
    block.classList.toggle("unused", block.classList.contains("log") !== isLog);
  }
}

function showMark(figure, mark) {
  if (!mark) return;
  figure.querySelector(".current")?.classList.remove("current");
  mark.classList.add("current");
  figure.querySelector(".readout").textContent = mark.dataset.tip;
}

function stepThroughMarks(figure, event) {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!step || !event.target.matches("svg")) return;
  event.preventDefault();
  const marks = [...event.target.querySelectorAll("[data-fixes]:not(.dimmed) .mark")];
  const current = marks.findIndex((mark) => mark.classList.contains("current"));
  showMark(figure, marks.at((current + step) % marks.length));
}

for (const id of ["search", "verdict"]) document.getElementById(id).addEventListener("input", filterClaims);
for (const figure of document.querySelectorAll("figure")) {
  figure.addEventListener("input", ({ target }) =>
    target.matches(".log") ? switchScale(figure, target.checked) : moveSliders(figure),
  );
  figure.addEventListener("pointerover", ({ target }) => showMark(figure, target.closest(".mark")));
  figure.addEventListener("keydown", (event) => stepThroughMarks(figure, event));
}
filterClaims();
