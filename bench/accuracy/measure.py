#!/usr/bin/env python3
"""Records each workload and times both of its forms untraced, in turn. Needs an idle GPU.

score.py then compares predictions with these times, on any machine.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from measurements import Form, Measurements, Pair

LARGER = 3  # The second size, as a multiple of the default.
REPEATS = 7
FRESH_PROCESS_REPEATS = 3


@dataclass
class Subject:
    pair: Pair
    command: list[str]
    record_fixed: bool
    deep: bool = False
    fresh_process: bool = False


def run(command: Sequence[str | Path]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"exit {done.returncode}: {' '.join(done.stderr.split())[-300:]}")
    return done.stdout


def parse_lines(output: str) -> list[dict[str, str]]:
    return [dict(word.split("=", 1) for word in line.split())
            for line in output.splitlines() if line.startswith("workload=")]


def list_subjects(tree: Path, scales: Sequence[int]) -> Iterator[Subject]:
    program = str(tree / "libexec/traceanalyze/workload")
    for about in parse_lines(run([program, "--describe"])):
        rules = about["rules"].split(",") if about["rules"] else []
        for scale in scales:
            pair = Pair(about["workload"], int(about["size"]) * scale, rules, about["hazard"])
            # Hashing uploads takes time, so --deep is only for a rule that needs it.
            yield Subject(pair, [program, pair.workload], record_fixed=scale == 1,
                          deep=about["deep"] == "1" and not pair.hazard,
                          fresh_process=about["fresh_process"] == "1")
    if importlib.util.find_spec("torch") is None:
        print("pytorch-loop: skipped, as PyTorch is not installed")
        return
    yield Subject(Pair("pytorch-loop", 32 << 20, ["pageable-copy", "host-sync"], ""),
                  [sys.executable, str(Path(__file__).resolve().with_name("training_loop.py"))],
                  record_fixed=False)


def measure(subject: Subject, traceanalyze: Path, folder: Path) -> None:
    pair = subject.pair
    command = [*subject.command, "--size", str(pair.size)]

    def record(form: Form, name: str, *options: str) -> None:
        form.recording = f"{pair.workload}.{pair.size}.{name}"
        run([traceanalyze, "record", *(["--deep"] if subject.deep else []),
             "-o", folder / form.recording, "--", *command, *options])

    # The link's rate drifts, so the untraced runs come straight after the recording.
    record(pair.faulty, "faulty")
    if subject.fresh_process:
        runs = [command, [*command, "--fixed"]] * FRESH_PROCESS_REPEATS
    else:
        runs = [[*command, "--compare", str(REPEATS)]]
    for result in parse_lines("".join(run(untraced) for untraced in runs)):
        form = pair.fixed if result["form"] == "fixed" else pair.faulty
        form.times_ns.append(int(result["time_ns"]))
        form.checked += int(result["checked"])
        form.wrong += int(result["wrong"])
    if subject.record_fixed:
        record(pair.fixed, "fixed", "--fixed")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings and times go")
    parser.add_argument("--tree", type=Path, default=Path("build"), help="an installed tree")
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    parser.add_argument("--one-size", action="store_true", help="leave the larger size out")
    arguments = parser.parse_args()
    folder: Path = arguments.folder.resolve()
    traceanalyze = arguments.tree / "bin/traceanalyze"
    if (folder / "traceanalyze").exists():
        parser.error(f"{folder} already holds measurements")
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["XDG_DATA_HOME"] = str(folder)  # The calibration goes here, not over the user's.
    try:
        print(run([traceanalyze, "calibrate"]), flush=True)
    except (OSError, RuntimeError) as error:
        sys.exit(f"cannot calibrate: {error}")

    measurements = Measurements()
    for subject in list_subjects(arguments.tree, [1] if arguments.one_size else [1, LARGER]):
        if arguments.only and subject.pair.workload not in arguments.only:
            continue
        name, start = f"{subject.pair.workload} at {subject.pair.size} bytes", time.monotonic()
        try:
            measure(subject, traceanalyze, folder)
            measurements.pairs.append(subject.pair)
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            measurements.failures[name] = str(error)
        measurements.save(folder)
        outcome = measurements.failures.get(name, f"{time.monotonic() - start:.1f} s")
        print(f"{name}: {outcome}", flush=True)
    return int(bool(measurements.failures) or not measurements.pairs)


if __name__ == "__main__":
    sys.exit(main())
