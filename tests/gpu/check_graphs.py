"""A graph that only computes is timed as a whole, and the totals are exact either way."""

import json
from pathlib import Path

from check_counts import differences
from harness import OTHER_CUPTIS, Bench

# The change to timing nodes races with other threads' launches, so one run would show little.
RACES = 12


def prepare(bench: Bench) -> None:
    bench.compile("replaying_threads.cu")


def expect_exact(bench: Bench, name: str, arguments: list[str], runs: int, cupti: str) -> None:
    program = bench.compile("replaying_threads.cu").result()
    recordings = []
    for run in range(runs):
        folder = bench.output / f"{name.replace(' ', '-')}-{run}"
        done = bench.run([bench.traceanalyze, "record", "-o", folder, "--", program, *arguments],
                         env={"TRACEANALYZE_CUPTI": cupti} if cupti else {})
        recordings.append((json.loads(done.stdout), bench.analyze(folder), folder))

    problems: list[str] = []
    for expected, analysis, folder in recordings:
        report = analysis.result()
        problems += differences(expected, report["totals"], "totals")
        problems += [f"{count} {kind}" for kind, count in report["losses"].items() if count]
        rows = bench.run([bench.traceanalyze, "analyze", folder, "--format=csv"]).stdout
        if "graph of 9 kernels" not in rows:
            problems.append("no graph was timed as a whole")
        if ("Increment" in rows) != bool(arguments):
            problems.append("nodes were timed" if not arguments else "no nodes were timed")
    bench.expect(name, not problems, "; ".join(problems[:5]) or f"exact in {runs} of {runs}")


def check(bench: Bench) -> None:
    for cupti in ["", *OTHER_CUPTIS]:
        for name, arguments, runs in (("whole", [], 1), ("a copy midway", ["copy"], RACES)):
            name = f"{name} {Path(cupti).name}".strip()
            with bench.case(name):
                expect_exact(bench, name, arguments, runs, cupti)
