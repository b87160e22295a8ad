// The rows of the timeline. Each answers any question about a stretch of time by binary search,
// so the cost of drawing depends on the number of pixels and not on the number of operations.

class Lane {
  /**
   * @param {"heading" | "thread" | "stream" | Role} type
   * @param {string} name
   * @param {Times} times
   * @param {number[]} rows The rows of `times` that it shows.
   */
  constructor(type, name, times, rows) {
    this.type = type;
    this.name = name;
    this.times = times;
    this.rows = Uint32Array.from(rows.sort((a, b) => times.start[a] - times.start[b]));
    // For each item, the latest end so far, and the length of the union so far.
    this.reach = new Float64Array(rows.length);
    this.covered = new Float64Array(rows.length);
    let reach = -Infinity;
    let covered = 0;
    this.rows.forEach((row, item) => {
      covered += Math.max(0, times.end[row] - Math.max(reach, times.start[row]));
      reach = Math.max(reach, times.end[row]);
      this.reach[item] = reach;
      this.covered[item] = covered;
    });
  }

  /** @param {(item: number) => boolean} holds True of the first items only. */
  countWhile(holds) {
    let low = 0;
    for (let high = this.rows.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (holds(middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {number} time */
  countStartedBy(time) {
    return this.countWhile((item) => this.times.start[this.rows[item]] <= time);
  }

  /** The first item that may still be running. @param {number} time */
  firstReaching(time) {
    return this.countWhile((item) => this.reach[item] < time);
  }

  /** @param {number} time */
  busyBefore(time) {
    const last = this.countStartedBy(time) - 1;
    return last < 0 ? 0 : this.covered[last] - Math.max(0, this.reach[last] - time);
  }

  /**
   * The row that is nearest in time, and how far it is.
   * @param {number} time
   */
  nearest(time) {
    const next = this.countStartedBy(time);
    let best = { row: -1, distance: Infinity };
    for (const item of [next - 1, this.firstReaching(time), next]) {
      if (item < 0 || item >= this.rows.length) continue;
      const row = this.rows[item];
      const distance = Math.max(0, this.times.start[row] - time, time - this.times.end[row]);
      if (distance < best.distance) best = { row, distance };
    }
    return best;
  }
}

/** @type {Role[]} */
const BUSY_ROLES = ["upload", "download", "kernel"];

/**
 * Host threads, then for each device its copy directions, its kernels and its streams.
 * @param {Data} data
 * @param {boolean} fixed Whether to take the replay's times. It has none for the host's calls.
 */
function buildLanes(data, fixed) {
  const times = fixed ? data.fixed : data.ops;
  /** @type {number[][]} */
  const callsByThread = data.threads.map(() => []);
  data.calls.thread.forEach((thread, call) => callsByThread[thread].push(call));
  const lanes = [new Lane("heading", fixed ? "Host, not drawn" : "Host", times, [])];
  callsByThread.forEach((calls, thread) => {
    if (calls.length === 0) return;
    lanes.push(new Lane("thread", data.threads[thread], data.calls, fixed ? [] : calls));
  });

  /** @type {{ops: number[], byRole: Record<Role, number[]>}[]} */
  const streams = [];
  const byDevice = data.devices.map((device) => {
    const byRole = { upload: [], download: [], kernel: [], other: [] };
    for (const { index } of device.streams) streams[index] = { ops: [], byRole };
    return byRole;
  });
  data.ops.stream.forEach((stream, op) => {
    streams[stream]?.ops.push(op);
    streams[stream]?.byRole[data.kinds[data.ops.kind[op]].role].push(op);
  });
  data.devices.forEach((device, number) => {
    lanes.push(new Lane("heading", device.name, times, []));
    for (const role of BUSY_ROLES) {
      lanes.push(new Lane(role, `${role}s`, times, byDevice[number][role]));
    }
    for (const { index, name } of device.streams) {
      lanes.push(new Lane("stream", name, times, streams[index].ops));
    }
  });
  return lanes;
}
