// Opens an HTML report, and prints as JSON how long it takes to load and to draw each frame while
// zooming from the whole window to a microsecond and back, recorded and then fixed.
/* global requestAnimationFrame, started, performance */
import { pathToFileURL } from "node:url";
import { launchChromium } from "../../tests/support/chromium.mjs";

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1400, height: 1000 } });
await page.goto(pathToFileURL(process.argv[2]).href);
const result = await page.evaluate(async () => {
  const view = await started;
  const nextFrame = () => new Promise(requestAnimationFrame);
  await nextFrame();
  const load = performance.now();
  const frames = [];
  for (const fixed of [false, true]) {
    view.setFixed(fixed);
    await nextFrame();
    const steps = Math.ceil(Math.log(view.length / 1000) / Math.log(1.25));
    for (let step = 0; step < 2 * steps; step++) {
      const before = performance.now();
      view.zoom(step < steps ? 0.8 : 1.25, view.data.duration / 4);
      await nextFrame();
      frames.push(performance.now() - before);
    }
  }
  frames.sort((a, b) => a - b);
  const at = (share) => frames[Math.floor(share * (frames.length - 1))];
  const { opCount, caveat } = view.data;
  return { operations: opCount, caveat, load_ms: load, median_ms: at(0.5), p95_ms: at(0.95) };
});
console.log(JSON.stringify(result));
await browser.close();
