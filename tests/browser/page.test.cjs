// Drives the report that .ci/run makes. REPORT is its path, and CHROMIUM the browser's.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

function pageTest(name, options, steps) {
  test(name, async () => {
    const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
    try {
      const page = await browser.newPage({ offline: true, ...options });
      const faults = [];
      page.on("console", (message) => faults.push(message.text()));
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
      page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
      await page.goto(pathToFileURL(process.env.REPORT).href);
      await steps(page);
      assert.deepEqual(faults, []);
    } finally {
      await browser.close();
    }
  });
}

pageTest("the filter hides cards and sections", {}, async (page) => {
  await page.fill("#search", "MIXTURE pole");
  assert.equal(await page.locator(".overview li:visible").count(), 1);
  assert.equal(await page.locator("section:visible").getAttribute("id"), "claim-mixture-pole");
  await page.fill("#search", "");
  await page.selectOption("#verdict", "unexpected");
  assert.match(await page.locator("section:visible h2").textContent(), /^<script>alert/);
});

pageTest("a slider moves the pole, by keyboard", {}, async (page) => {
  const figure = page.locator("#claim-mixture-pole figure");
  const pole = figure.locator("svg:visible").first().locator("[data-fixes]:not(.dimmed) [stroke-dasharray='3 2']");
  assert.equal(await pole.count(), 3);
  const places = [];
  for (const value of ["0.3", "0.5", "0.75"]) {
    await figure.locator("[data-slider]").press("ArrowRight");
    assert.equal(await figure.locator(".slider output").textContent(), value);
    places.push((await pole.boundingBox()).x);
  }
  assert.ok(places[0] < places[1] && places[1] < places[2]);
});

pageTest("hover and arrow keys show values, and the scale switches", {}, async (page) => {
  const figure = page.locator("#claim-isotropic-pole figure");
  const block = figure.locator("svg:visible").first();
  await block.locator(".mark").nth(2).hover();
  assert.match(await figure.locator(".readout").textContent(), /^confirmed: at c = 0\.5, .* the formula's 0\.25/);
  await page.mouse.move(0, 0);
  await block.press("ArrowRight");
  assert.match(await figure.locator(".readout").textContent(), /at c = 0\.75/);
  assert.equal(await block.getAttribute("class"), "log");
  await figure.getByLabel("log scale").uncheck();
  assert.equal(await block.getAttribute("class"), "linear");
});

/** The labels that leave their figure or cover each other. */
function badLabels() {
  const meets = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 2 && b.top < a.bottom - 2;
  return [...document.querySelectorAll(".blocks svg:not(.unused)")].flatMap((svg) => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")].filter((text) => text.textContent);
    const boxes = labels.map((text) => text.getBoundingClientRect());
    const isOutside = (box) => box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom;
    const isBad = (box) => isOutside(box) || boxes.some((other) => other !== box && meets(box, other));
    return labels.filter((_, index) => isBad(boxes[index])).map((text) => `${svg.closest("section").id}: ${text.textContent}`);
  });
}

for (const [width, colorScheme, background] of [[1280, "light", /^rgb\(255/], [360, "dark", /^rgb\(20,/]]) {
  pageTest(`nothing overflows or overlaps at ${width} px, ${colorScheme}`, { viewport: { width, height: 800 }, colorScheme }, async (page) => {
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
    assert.match(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), background);
    assert.deepEqual(await page.evaluate(badLabels), []);
  });
}
