#!/usr/bin/env python3
"""Measures the HTML report of a million operations, and merging the reports of 1,000 ranks.

Needs chromium and scripts/install-node-tools.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import BUILD, analyze, checked_report, compare, judge, make_recording, run_once


def measure_html(trace: Path, scratch: Path) -> bool:
    page = scratch / "report.html"
    compare({"analyze -o report.html": analyze(trace, page)}, repeats=1)
    frames = json.loads(subprocess.check_output(
        ["node", str(Path(__file__).with_name("html_frames.mjs")), str(page)]))
    print(f"  {frames}")
    size = page.stat().st_size / 1e6
    return judge(f"{frames['operations']:,} operations in {size:.1f} MB, under 20",
                 frames["operations"] >= 1_000_000 and size < 20)


def measure_merge(trace: Path, scratch: Path) -> bool:
    run_once(analyze(trace, scratch / "one.json"))
    report = checked_report(scratch / "one.json")
    folder = scratch / "ranks"
    folder.mkdir()
    for rank in range(1000):
        for process in report["processes"]:
            process.update(rank=rank, host=f"node{rank // 8}")
        (folder / f"{rank}.json").write_text(json.dumps(report))
    print(f"  each report has {(scratch / 'one.json').stat().st_size / 1e3:.0f} kB")
    cost = compare({"merge": [BUILD / "bin/traceanalyze", "merge", folder]}, repeats=3)["merge"]
    return judge("1,000 reports in under 10 s and 200 MiB",
                 cost.wall < 10 and cost.peak_bytes < 200 << 20)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rank_trace", type=Path, help="every rank gets this trace's report")
    parser.add_argument("large_trace", type=Path, nargs="?", help="by default, a modelled one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        large = options.large_trace or make_recording("pipeline", 2_600_000, scratch / "big.tarec")
        held = [measure_merge(options.rank_trace, scratch), measure_html(large, scratch)]
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
