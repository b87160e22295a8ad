#!/usr/bin/env python3
"""Times the whole analysis of a 200 MB PyTorch trace against Python's json.load of it.

Exits 1 if it is slower, or takes more than a quarter of the memory.
"""

import argparse
import gzip
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import analyze, checked_report, compare, judge

TRACE_BYTES = 200_000_000
ID_KEYS = ("correlation", "External id", "wait_on_cuda_event_record_corr_id")


def shifted(event: dict[str, Any], microseconds: int, ids: int) -> dict[str, Any]:
    arguments = event.get("args", {})
    new_ids = {key: arguments[key] + ids for key in ID_KEYS if arguments.get(key, 0) > 0}
    moved = {**event, "ts": round(event["ts"] + microseconds, 3)}
    return {**moved, "args": {**arguments, **new_ids}} if new_ids else moved


def enlarge(sample: Path, output: Path) -> None:
    """Repeats a real trace, each time later and with new ids."""
    contents = sample.read_bytes()
    trace = json.loads(gzip.decompress(contents) if sample.suffix == ".gz" else contents)
    events = [event for event in trace.pop("traceEvents") if "ts" in event]
    length = int(max(event["ts"] + event.get("dur", 0) for event in events)
                 - min(event["ts"] for event in events)) + 1
    ids = max(event.get("args", {}).get("correlation", 0) for event in events)
    with output.open("w") as file:
        file.write(json.dumps({**trace, "traceEvents": []}).removesuffix("]}"))
        copy = 0
        while file.tell() < TRACE_BYTES:
            lines = (json.dumps(shifted(event, copy * length, copy * ids)) for event in events)
            file.write(("," if copy else "") + ",\n".join(lines))
            copy += 1
        file.write("]}\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path, help="a PyTorch trace to repeat")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trace, report = Path(scratch, "trace.json"), Path(scratch, "report.json")
        with multiprocessing.Pool(1) as pool:  # Keeps this process small.
            pool.apply(enlarge, (options.sample, trace))
        print(f"{trace.stat().st_size / 1e6:.0f} MB, medians of {options.repeats}:")
        ours, python = compare({
            "traceanalyze": analyze(trace, report),
            "json.load": [sys.executable, "-c", "import json, os, sys; "
                          "trace = json.load(open(sys.argv[1])); os._exit(0)", trace],
        }, options.repeats).values()
        checked_report(report)
    time = max(ours.wall / python.wall, ours.cpu / python.cpu)
    memory = ours.peak_bytes / python.peak_bytes
    return int(not all([judge(f"{time:.0%} of the time (at most 100%)", time <= 1),
                        judge(f"{memory:.0%} of the memory (at most 25%)", memory <= 0.25)]))


if __name__ == "__main__":
    sys.exit(main())
