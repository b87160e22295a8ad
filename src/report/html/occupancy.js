// Occupancy over the whole window, from 0 to 100% and averaged over the GPUs. It also shows which
// part the timeline is on.

const OCCUPANCY_BIN_PIXELS = 3;

/** @param {View} view */
function paintOccupancy(view) {
  const { pen, colour, width, height } = beginDrawing("occupancy");
  const { start, end } = view.whole;
  const pixel = (end - start) / (width - GUTTER);
  const bin = OCCUPANCY_BIN_PIXELS * pixel;
  const band = (height - 6) / BUSY_ROLES.length;

  BUSY_ROLES.forEach((role, number) => {
    const lanes = view.lanes.filter((lane) => lane.type === role);
    const busyBefore = (/** @type {number} */ time) =>
      lanes.reduce((sum, lane) => sum + lane.busyBefore(time), 0) / lanes.length;
    const floor = Math.round((number + 1) * band) + 1;
    pen.fillStyle = colour("line");
    pen.fillRect(GUTTER, floor, width, 1);
    pen.fillStyle = colour(role);
    for (let x = GUTTER; x < width; x += OCCUPANCY_BIN_PIXELS) {
      const time = start + (x - GUTTER) * pixel;
      const share = (busyBefore(time + bin) - busyBefore(time)) / bin;
      if (share > 0) pen.fillRect(x, floor, OCCUPANCY_BIN_PIXELS, -Math.max(1, share * (band - 5)));
    }
    pen.fillText(`${role}s, % busy`, 10, floor - band / 2 + 3, GUTTER - 14);
  });

  const x = (/** @type {number} */ time) => clamp(GUTTER + (time - start) / pixel, GUTTER, width);
  if (x(view.end) - x(view.start) > width - GUTTER - 1) return;
  pen.fillStyle = colour("panel");
  pen.globalAlpha = 0.55;
  pen.fillRect(GUTTER, 0, x(view.start) - GUTTER, height);
  pen.fillRect(x(view.end), 0, width, height);
  pen.globalAlpha = 1;
  pen.strokeStyle = colour("text");
  pen.strokeRect(x(view.start), 1.5, x(view.end) - x(view.start), height - 3);
}
