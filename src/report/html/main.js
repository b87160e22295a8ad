// Brings the page to life. What it says without this script stays as it is.

/** @param {() => void} repaint */
function offerThemes(repaint) {
  const button = element("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const choose = (/** @type {boolean} */ dark) => {
    document.documentElement.classList.toggle("dark", dark);
    button.ariaPressed = String(dark);
    repaint();
  };
  button.addEventListener("click", () => choose(button.ariaPressed !== "true"));
  system.addEventListener("change", () => choose(system.matches));
  button.hidden = false;
  choose(system.matches);
}

/** @param {View} view */
function linkStories(view) {
  document.querySelectorAll("details.story").forEach((found, number) => {
    const story = /** @type {HTMLDetailsElement} */ (found);
    const button = /** @type {HTMLElement} */ (story.querySelector(".example"));
    const show = () => view.showExample(view.data.examples[number]);
    story.querySelector("summary")?.addEventListener("click", show);
    button.addEventListener("click", () => {
      show();
      element("lanes").focus({ preventScroll: true });
      element("explorer").scrollIntoView({ block: "nearest" });
    });
    button.hidden = false;
  });
}

/** @param {Data} data */
function startExplorer(data) {
  const fixes = /** @type {HTMLInputElement} */ (element("fixes"));
  let frame = 0;
  /** @type {View["selection"]} */
  let described;
  const paint = () => {
    frame = 0;
    if (view.selection !== described) {
      described = view.selection;
      showDetails(view);
      if (described) scrollToLane(described.lane);
    }
    fixes.checked = view.fixed;
    paintOccupancy(view);
    new TimelinePainter(view).paint();
  };
  const view = new View(data, () => (frame ||= requestAnimationFrame(paint)));

  element("fixes-label").hidden = !data.hasFixes;
  fixes.addEventListener("change", () => view.setFixed(fixes.checked));
  element("zoom-in").addEventListener("click", () => view.zoom(0.5));
  element("zoom-out").addEventListener("click", () => view.zoom(2));
  element("zoom-all").addEventListener("click", () => view.showWhole());
  element("lanes").addEventListener("scroll", view.onChange);
  listenToPointer(view);
  listenToKeys(view);
  linkStories(view);
  element("explorer").hidden = false;
  return view;
}

async function start() {
  let repaint = () => {};
  offerThemes(() => repaint());
  const status = element("status");
  status.textContent = "Loading the timeline…";
  const data = await unpack(element("packed").textContent ?? "");
  status.textContent = data.caveat;
  if (data.devices.length === 0) return undefined;

  const view = startExplorer(data);
  const copies = timedCopies(data);
  element("rates-section").hidden = copies.length === 0;
  repaint = () => {
    view.onChange();
    if (copies.length > 0) paintRates(data, copies);
  };
  addEventListener("resize", repaint);
  repaint();
  return view;
}

// The View, once there is one, for the console and for tests.
const started = start();
started.catch((error) => {
  element("status").textContent = `This browser cannot show the timeline: ${error}`;
});
