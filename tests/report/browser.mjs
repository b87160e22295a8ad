// Drives the HTML reports that html_test.cc wrote into a folder.
/* global document, getComputedStyle, requestAnimationFrame, started, TimelinePainter */
import assert from "node:assert/strict";
import test from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../support/chromium.mjs";

const browser = await launchChromium();

// Runs a test on one report. No report may raise an error or ask for another file.
const withReport = (name, title, body, options = {}) =>
  test(title, async () => {
    const page = await browser.newPage({ viewport: { width: 1200, height: 1000 }, ...options });
    const url = pathToFileURL(`${process.argv[2]}/${name}.html`).href;
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error));
    page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
    page.on("request", (request) => request.url() !== url && trouble.push(request.url()));
    await page.goto(url);
    await page.evaluate(() => started.then(() => {}));
    await body(page);
    assert.deepEqual(trouble, []);
    await page.close();
  });

const painted = (page) => page.evaluate(() => new Promise(requestAnimationFrame));
const shown = (page) =>
  page.evaluate(() => started.then(({ start, length }) => ({ start, length })));

async function details(page) {
  await painted(page);
  return page.innerText("#details");
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function clickOp(page, op) {
  await painted(page);
  const position = await page.evaluate(async (row) => {
    const view = await started;
    const painter = new TimelinePainter(view);
    const { start, end } = view.data.ops;
    return { x: painter.x((start[row] + end[row]) / 2), y: painter.y(view.laneOf(row)) + 8 };
  }, op);
  await page.click("#timeline", { position });
}

// The rightmost column of a canvas that has a pixel of one of the style sheet's colours, or -1.
async function rightmost(page, canvas, colour) {
  await painted(page);
  return page.$eval(
    canvas,
    (element, name) => {
      const hex = getComputedStyle(element).getPropertyValue(`--${name}`);
      const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      const { data, width } = element
        .getContext("2d")
        .getImageData(0, 0, element.width, element.height);
      let most = -1;
      for (let at = 0; at < data.length; at += 4) {
        const matches = wanted.every((value, i) => Math.abs(data[at + i] - value) < 4);
        if (matches) most = Math.max(most, (at / 4) % width);
      }
      return most;
    },
    colour,
  );
}

await withReport("faulty", "the timeline and both plots are drawn", async (page) => {
  assert.ok((await rightmost(page, "#timeline", "kernel")) > 1000);
  assert.ok((await rightmost(page, "#occupancy", "upload")) > 1000);
  assert.ok((await rightmost(page, "#rates", "upload")) > 0);
});

await withReport("faulty", "a finding jumps to its example", async (page) => {
  const whole = await shown(page);
  await page.click(".story .example");
  const example = await page.evaluate(() => started.then((view) => view.data.examples[0]));
  const { start, length } = await shown(page);
  assert.ok(length < whole.length / 2 && start <= example.start && example.end <= start + length);
  assert.match(await details(page), /Waited for/);
});

await withReport("faulty", "an operation shows its source line", async (page) => {
  await clickOp(page, 0);
  const text = await details(page);
  assert.match(text, /pageable upload of 8 MiB in stream 13/);
  assert.match(text, /1\.4 ms from .*, at 6 GB\/s/);
  assert.match(text, /cudaMemcpyAsync, train\.py:1\s+batch = batch\.to\(device\)/);
});

await withReport("faulty", "the switch shows the shorter replay", async (page) => {
  const recorded = await rightmost(page, "#timeline", "kernel");
  await page.check("#fixes");
  const fixed = await rightmost(page, "#timeline", "kernel");
  assert.ok(fixed > 0.3 * recorded && fixed < 0.7 * recorded, `${fixed} of ${recorded}`);
});

await withReport("healthy", "the keyboard reaches an operation and its blocker", async (page) => {
  assert.ok(await page.isHidden("#fixes"));
  while (!(await page.evaluate(() => document.activeElement.id === "lanes")))
    await press(page, "Tab");
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown");
  assert.match(await details(page), /forward in stream 7[^]*an event: pinned upload of 8 MiB/);
  await press(page, "b");
  assert.match(await details(page), /^Operation\s+pinned upload/);
  await press(page, "b");
  assert.match(await details(page), /^Call\s+cudaMemcpyAsync/);

  const whole = await shown(page);
  await press(page, "w", "w");
  const zoomed = await shown(page);
  assert.ok(zoomed.length < whole.length / 2);
  await press(page, "d");
  assert.ok((await shown(page)).start > zoomed.start);
  await press(page, "0");
  assert.deepEqual(await shown(page), whole);
});

await withReport(
  "long",
  "the wheel zooms from density to bars, and dragging pans",
  async (page) => {
    assert.ok((await rightmost(page, "#timeline", "kernel")) > 1000);
    const whole = await shown(page);
    await page.hover("#timeline");
    await page.keyboard.down("Control");
    for (let turn = 0; turn < 12; turn++) await page.mouse.wheel(0, -100);
    await page.keyboard.up("Control");
    assert.ok((await rightmost(page, "#timeline", "kernel")) > 1000);
    const zoomed = await shown(page);
    assert.ok(zoomed.length < whole.length / 4);
    await page.mouse.down();
    await page.mouse.move(200, 400);
    await page.mouse.up();
    assert.ok((await shown(page)).start > zoomed.start);
  },
);

await withReport(
  "healthy",
  "the theme follows the system and then the button",
  async (page) => {
    const red = () =>
      page.$eval("body", (body) => getComputedStyle(body).backgroundColor.match(/\d+/)[0]);
    assert.ok((await red()) < 60);
    await page.click("#theme");
    assert.ok((await red()) > 200);
    assert.ok((await rightmost(page, "#timeline", "kernel")) > 1000);
  },
  { colorScheme: "dark" },
);

await withReport("hostile", "a hostile name stays text", async (page) => {
  await clickOp(page, 1);
  assert.match(await details(page), /=1\+1<\/script><img src=x onerror=/);
  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.title(), /^traceanalyze: Sample GPU/);
});

await withReport("empty", "an empty trace says so", async (page) => {
  assert.match(await page.innerText("h1"), /Nothing to analyze/);
  assert.ok(await page.isHidden("#explorer"));
});

await browser.close();
