#!/usr/bin/env python3
"""How time and memory grow from one to ten million records. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import analyze, checked_report, compare, judge, make_recording

SHAPES = ["storm", "pipeline", "streams", "threads", "graph"]
SIZES = (1_000_000, 10_000_000)
MOST_GROWTH = 14  # Segments add an eighth for their margins.
MOST_BYTES = 1 << 30


def measure(shape: str, repeats: int, scratch: Path) -> bool:
    report = scratch / "report.json"
    commands = {
        f"{shape}, {size:,} records":
        analyze(make_recording(shape, size, scratch / f"{size}.tarec"), report) for size in SIZES}
    small, large = compare(commands, repeats).values()
    checked_report(report)
    growth = large.cpu / small.cpu
    return all([
        judge(f"{shape}: CPU time grows {growth:.1f} times (at most {MOST_GROWTH})",
              growth <= MOST_GROWTH),
        judge(f"{shape}: {large.peak_bytes / 2**20:.0f} MiB at the peak (under 1 GiB)",
              large.peak_bytes < MOST_BYTES)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", action="append", choices=SHAPES, help="all by default")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        met = [measure(shape, options.repeats, Path(scratch)) for shape in options.shape or SHAPES]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
