// What is on show: the stretch of time, recorded or fixed, and the selection.

class View {
  /**
   * @param {Data} data
   * @param {() => void} onChange
   */
  constructor(data, onChange) {
    this.data = data;
    this.onChange = onChange;
    this.fixed = false;
    this.recordedLanes = buildLanes(data, false);
    /** @type {Lane[] | undefined} Built when they are first shown. */
    this.fixedLanes = undefined;
    /** @type {{lane: number, row: number} | undefined} */
    this.selection = undefined;
    /** @type {Example | undefined} */
    this.example = undefined;

    const margin = Math.max(1, data.duration / 100);
    this.whole = { start: -margin, end: data.duration + margin };
    this.start = this.whole.start;
    this.end = this.whole.end;
  }

  get lanes() {
    return this.fixed ? (this.fixedLanes ??= buildLanes(this.data, true)) : this.recordedLanes;
  }

  get length() {
    return this.end - this.start;
  }

  /** The selected operation, or -1 if the selection is a call or nothing. */
  get selectedOp() {
    const { selection } = this;
    return selection && this.lanes[selection.lane].type !== "thread" ? selection.row : -1;
  }

  /** @type {(start: number, length: number) => void} */
  show(start, length) {
    // Calls may begin before the window, so the view may go a little past either end.
    this.start = clamp(start, this.whole.start - length / 2, this.whole.end - length / 2);
    this.end = this.start + length;
    this.onChange();
  }

  showWhole() {
    this.show(this.whole.start, this.whole.end - this.whole.start);
  }

  /** @type {(factor: number, pivot?: number) => void} */
  zoom(factor, pivot = this.start + this.length / 2) {
    const length = clamp(this.length * factor, 100, this.whole.end - this.whole.start);
    this.show(pivot - ((pivot - this.start) * length) / this.length, length);
  }

  /**
   * Shows a stretch with some of what surrounds it.
   * @type {(start: number, end: number) => void}
   */
  frame(start, end) {
    const length = Math.max(3 * (end - start), 2000);
    if (length >= this.whole.end - this.whole.start) this.showWhole();
    else this.show((start + end - length) / 2, length);
  }

  /** @param {boolean} fixed */
  setFixed(fixed) {
    if (this.selectedOp < 0) this.selection = undefined;
    this.fixed = fixed && this.data.hasFixes;
    this.example = undefined;
    if (this.selection) this.select(this.selection.lane, this.selection.row);
    this.onChange();
  }

  /** The lane of an operation's stream. @param {number} op */
  laneOf(op) {
    const { stream } = this.data.ops;
    return this.lanes.findIndex(
      ({ type, rows }) => type === "stream" && stream[rows[0]] === stream[op],
    );
  }

  /**
   * Selects a row of a lane, and pans to it if need be.
   * @type {(lane: number, row: number) => void}
   */
  select(lane, row) {
    this.selection = lane < 0 || row < 0 ? undefined : { lane, row };
    this.onChange();
    if (!this.selection) return;
    const { start, end } = this.lanes[lane].times;
    if (end[row] < this.start || start[row] > this.end) {
      this.show(start[row] - this.length / 2, this.length);
    }
  }

  /** @param {number} op */
  selectOp(op) {
    this.select(op < 0 ? -1 : this.laneOf(op), op);
  }

  /** Selects what the selected operation waited for: another, or else its call. */
  selectBlocker() {
    const op = this.selectedOp;
    if (op < 0) return;
    const { ops, calls } = this.data;
    const call = ops.call[op];
    if (ops.blocker[op] >= 0) {
      this.selectOp(ops.blocker[op]);
    } else if (call >= 0 && !this.fixed) {
      const isItsThread = (/** @type {Lane} */ { type, rows }) =>
        type === "thread" && calls.thread[rows[0]] === calls.thread[call];
      this.select(this.lanes.findIndex(isItsThread), call);
    }
  }

  /** @param {Example} example */
  showExample(example) {
    this.setFixed(false);
    this.example = example;
    const { start, end } = this.data.ops;
    const ops = [example.op, example.blocker].filter((op) => op >= 0);
    this.frame(
      Math.min(example.start, ...ops.map((op) => start[op])),
      Math.max(example.end, ...ops.map((op) => end[op])),
    );
    this.selectOp(ops[0] ?? -1);
  }
}
