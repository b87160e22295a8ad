#!/usr/bin/env python3
"""How time and memory grow from one to ten million records. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import analyze, checked_report, compare, judge, make_recording

SHAPES = ["storm", "pipeline", "streams", "threads", "graph"]
SIZES = (1_000_000, 10_000_000)
MOST_GROWTH = 12
MOST_BYTES_PER_RECORD = 150


def measure(shape: str, repeats: int, scratch: Path) -> bool:
    report = scratch / "report.json"
    commands = {
        f"{shape}, {size:,} records":
        analyze(make_recording(shape, size, scratch / f"{size}.tarec"), report) for size in SIZES}
    small, large = compare(commands, repeats).values()
    checked_report(report)
    growth = large.cpu / small.cpu
    per_record = max(small.peak_bytes / SIZES[0], large.peak_bytes / SIZES[1])
    return all([
        judge(f"{shape}: CPU time grows {growth:.1f} times (at most {MOST_GROWTH})",
              growth <= MOST_GROWTH),
        judge(f"{shape}: {per_record:.0f} bytes a record (under {MOST_BYTES_PER_RECORD})",
              per_record < MOST_BYTES_PER_RECORD)])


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
