#!/usr/bin/env python3
"""Analyzes a very long recording in segments. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import analyze, checked_report, compare, judge, make_recording

MOST_BYTES = 1 << 30
LEAST_RECORDS_A_SECOND = 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=200_000_000,
                        help="each takes 9 bytes of the temporary folder")
    parser.add_argument("--shape", default="pipeline")
    parser.add_argument("--threads", help="as analyze chooses, by default")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        recording = make_recording(options.shape, options.records, Path(scratch) / "long.tarec")
        threads = ["--threads", options.threads] if options.threads else []
        name = f"{options.shape}, {options.records:,} records"
        cost = compare({name: [*analyze(recording, report), *threads]}, 1)[name]
        checked_report(report)
    rate = options.records / cost.wall
    return int(not all([
        judge(f"{cost.peak_bytes / 2**20:.0f} MiB at the peak (under 1 GiB)",
              cost.peak_bytes < MOST_BYTES),
        judge(f"{rate / 1e6:.2f} million records a second (at least 1)",
              rate >= LEAST_RECORDS_A_SECOND)]))


if __name__ == "__main__":
    sys.exit(main())
