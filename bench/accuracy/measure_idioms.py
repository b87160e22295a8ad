#!/usr/bin/env python3
"""Records each idiom's program whole, and times it untraced with and without its fix.

It needs an idle GPU. score_idioms.py then compares predictions with these times, on any machine.
"""

import argparse
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, takewhile
from pathlib import Path

from idiom_pairs import LIBRARIES, PROGRAMS, IdiomMeasurements, IdiomPair, Library
from measure import run

FORMS = ["fixed", "faulty", "fixed", "faulty", "fixed"]
TIME_LIMIT = 120


def find_lack(library: Library) -> str | None:
    if library.source.endswith(".cu") and shutil.which("nvcc") is None:
        return "nvcc"
    return next((name for name in library.modules if importlib.util.find_spec(name) is None), None)


class WaitingProgram:
    """A program of forms.py, which imports its libraries at once and runs when it is called."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.STDOUT, text=True, start_new_session=True)
        self.printed = ""

    def wait_until_ready(self) -> None:
        self.printed = "".join(takewhile(lambda line: line != "ready\n", self.process.stdout or ()))

    def __call__(self) -> str:
        try:
            self.printed += self.process.communicate(timeout=TIME_LIMIT)[0]
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            raise
        if self.process.returncode != 0:
            raise RuntimeError(" ".join(self.printed.split())[-1000:])
        return self.printed


def start_runs(source: Path, idioms: Sequence[str], traceanalyze: Path,
               folder: Path) -> dict[str, Sequence[Callable[[], str]]]:
    """Each idiom's untraced runs come first, so that the recorded one finds kernels compiled."""

    def record(idiom: str) -> list[str | Path]:
        return [traceanalyze, "record", "-o", folder / idiom, "--"]

    if source.suffix == ".cu":
        program = folder / source.stem
        run(["nvcc", "-std=c++17", "-O2", "-g", "-arch=native", source, "-o", program])
        return {idiom: [*(partial(run, [program, idiom, form]) for form in FORMS),
                        partial(run, [*record(idiom), program, idiom, "faulty"])]
                for idiom in idioms}
    python = [sys.executable, "-B", str(source)]
    started = {idiom: [WaitingProgram([*python, idiom, *FORMS]),
                       WaitingProgram([*record(idiom), *python, idiom, "faulty"])]
               for idiom in idioms}
    for each in chain(*started.values()):
        each.wait_until_ready()
    return dict(started)


def measure(pair: IdiomPair, runs: Sequence[Callable[[], str]]) -> None:
    *untraced, recorded = runs
    try:
        printed = "".join(each() for each in untraced)
    finally:
        recorded()  # It may be waiting.
    for line in printed.splitlines():
        if line.startswith("form="):
            fields = dict(word.split("=", 1) for word in line.split())
            form = pair.fixed if fields["form"] == "fixed" else pair.faulty
            form.times_ns.append(int(fields["time_ns"]))
            form.results.append(float(fields["result"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings and times go")
    parser.add_argument("--tree", type=Path, default=Path("build"), help="an installed tree")
    parser.add_argument("--only", nargs="+", metavar="IDIOM",
                        choices=[idiom for library in LIBRARIES for idiom in library.idioms])
    arguments = parser.parse_args()
    folder: Path = arguments.folder.resolve()
    if (folder / "traceanalyze").exists():
        parser.error(f"{folder} already holds measurements")
    (folder / "traceanalyze").mkdir(parents=True)
    os.environ["XDG_DATA_HOME"] = str(folder)  # As for a new user, nothing is calibrated.

    measurements = IdiomMeasurements()
    for library in LIBRARIES:
        idioms = [idiom for idiom in library.idioms if idiom in (arguments.only or [idiom])]
        if lack := find_lack(library):
            measurements.skipped |= dict.fromkeys(idioms, f"{lack} is not installed")
            print(f"{library.source}: skipped, as {lack} is not installed")
        elif idioms:
            started = start_runs(PROGRAMS / library.source, idioms,
                                 arguments.tree / "bin/traceanalyze", folder)
            for idiom, runs in started.items():
                pair, start = IdiomPair(idiom, library.idioms[idiom]), time.monotonic()
                try:
                    measure(pair, runs)
                    measurements.pairs.append(pair)
                except (OSError, RuntimeError, subprocess.TimeoutExpired) as error:
                    measurements.failures[idiom] = str(error)
                measurements.save(folder)
                outcome = measurements.failures.get(idiom, f"{time.monotonic() - start:.1f} s")
                print(f"{idiom}: {outcome}", flush=True)
    measurements.save(folder)
    return int(bool(measurements.failures) or not measurements.pairs)


if __name__ == "__main__":
    sys.exit(main())
