// What the three canvases share.

// The width, in pixels, of the names to the left of the timeline and the occupancy plot.
const GUTTER = 140;

/** @type {(id: string) => HTMLElement} */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Clears a canvas, and sizes it to its box so that one unit is one CSS pixel.
 * @param {string} id
 */
function beginDrawing(id) {
  const canvas = /** @type {HTMLCanvasElement} */ (element(id));
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  const style = getComputedStyle(canvas);
  /** @type {Record<string, string>} */
  const colours = {};
  /** @param {string} name One of the style sheet's variables. */
  const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
  return { pen, colour, width: canvas.clientWidth, height: canvas.clientHeight };
}

/** @typedef {ReturnType<typeof beginDrawing>} Drawing */

/**
 * Draws as much of a text as fits, if that is enough to read.
 * @type {(pen: CanvasRenderingContext2D, text: string, x: number, y: number, room: number) => void}
 */
const drawFitting = (pen, text, x, y, room) => {
  const letters = Math.floor(room / 6.2);
  if (letters < 4) return;
  pen.fillText(text.length > letters ? `${text.slice(0, letters - 1)}…` : text, x, y, room);
};
