// The timeline's mouse, touch and keys.

/**
 * The time under the pointer, on a canvas that shows `shown` to the right of its gutter.
 * @type {(event: MouseEvent, shown: {start: number, end: number}) => number}
 */
const timeAt = (event, shown) => {
  const box = /** @type {HTMLElement} */ (event.currentTarget).getBoundingClientRect();
  const along = (event.clientX - box.left - GUTTER) / (box.width - GUTTER);
  return shown.start + along * (shown.end - shown.start);
};

/** @param {View} view */
function listenToPointer(view) {
  const canvas = element("timeline");
  const pixel = () => view.length / (canvas.clientWidth - GUTTER);
  /** @type {{x: number, start: number, moved: boolean} | undefined} */
  let drag;

  canvas.addEventListener("pointerdown", (event) => {
    drag = { x: event.clientX, start: view.start, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag || !canvas.hasPointerCapture(event.pointerId)) return;
    drag.moved ||= Math.abs(event.clientX - drag.x) > 3;
    if (drag.moved) view.show(drag.start - (event.clientX - drag.x) * pixel(), view.length);
  });
  canvas.addEventListener("click", (event) => {
    if (drag?.moved) return;
    const y = event.offsetY + element("lanes").scrollTop - AXIS_HEIGHT;
    const lane = Math.floor(y / LANE_HEIGHT);
    const hit = view.lanes[lane]?.nearest(timeAt(event, view));
    view.select(lane, hit && hit.distance <= 4 * pixel() ? hit.row : -1);
  });
  canvas.addEventListener("dblclick", (event) => view.zoom(0.25, timeAt(event, view)));
  canvas.addEventListener("wheel", (event) => {
    // A pinch arrives as a wheel with Ctrl. The plain wheel is left to scroll.
    if (event.ctrlKey || event.metaKey) {
      view.zoom(Math.exp(clamp(event.deltaY / 100, -0.4, 0.4)), timeAt(event, view));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.show(view.start + event.deltaX * pixel(), view.length);
    } else {
      return;
    }
    event.preventDefault();
  });

  for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
    element("occupancy").addEventListener(type, (event) => {
      if (event.buttons === 1) view.show(timeAt(event, view.whole) - view.length / 2, view.length);
    });
  }
}

/**
 * Selects a neighbour: `along` items later in the lane, or the nearest item `across` lanes down.
 * Without a selection, it selects the first lane's item nearest to the left edge.
 * @type {(view: View, along: number, across: number) => void}
 */
const moveSelection = (view, along, across) => {
  const { lanes, selection } = view;
  if (selection && along !== 0) {
    const { rows } = lanes[selection.lane];
    view.select(selection.lane, rows[rows.indexOf(selection.row) + along] ?? selection.row);
    return;
  }
  const step = selection ? across : 1;
  let lane = selection ? selection.lane + step : 0;
  while (lanes[lane]?.rows.length === 0) lane += step;
  if (!lanes[lane]) return;
  const time = selection ? lanes[selection.lane].times.start[selection.row] : view.start;
  view.select(lane, lanes[lane].nearest(time).row);
};

/** @param {View} view */
function listenToKeys(view) {
  const selectedTimes = () => {
    if (!view.selection) return undefined;
    const { start, end } = view.lanes[view.selection.lane].times;
    return { start: start[view.selection.row], end: end[view.selection.row] };
  };
  const zoom = (/** @type {number} */ factor) => {
    const start = selectedTimes()?.start ?? -Infinity;
    view.zoom(factor, start >= view.start && start <= view.end ? start : undefined);
  };
  /** @type {Record<string, () => void>} */
  const actions = {
    w: () => zoom(0.7),
    "+": () => zoom(0.7),
    s: () => zoom(1 / 0.7),
    "-": () => zoom(1 / 0.7),
    a: () => view.show(view.start - view.length / 8, view.length),
    d: () => view.show(view.start + view.length / 8, view.length),
    0: () => view.showWhole(),
    b: () => view.selectBlocker(),
    f: () => view.setFixed(!view.fixed),
    arrowleft: () => moveSelection(view, -1, 0),
    arrowright: () => moveSelection(view, 1, 0),
    arrowup: () => moveSelection(view, 0, -1),
    arrowdown: () => moveSelection(view, 0, 1),
    escape: () => view.selectOp(-1),
    enter: () => {
      const times = selectedTimes();
      if (times) view.frame(times.start, times.end);
    },
  };
  element("lanes").addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

/** @param {number} lane */
function scrollToLane(lane) {
  const scroller = element("lanes");
  const top = lane * LANE_HEIGHT;
  const least = AXIS_HEIGHT + top + LANE_HEIGHT - scroller.clientHeight;
  scroller.scrollTop = clamp(scroller.scrollTop, least, top);
}
