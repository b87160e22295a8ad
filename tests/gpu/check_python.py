"""The installed Python package records, gates tests, and attaches late without harm."""

import json
import sys

from harness import PROGRAMS, Bench, marked_lines, require_module

ATTACHES = 10


def check_command(bench: Bench) -> None:
    report = bench.output / "run.json"
    bench.run([sys.executable, "-m", "traceanalyze", "run", "-o", report, "--", sys.executable,
               PROGRAMS / "prefetch_loop.py", "correct", "12"], timeout=180)
    kernels = json.loads(report.read_text())["totals"]["kernels"]
    bench.expect("run", kernels > 0, f"{kernels} kernels")


def check_budgets(bench: Bench) -> None:
    require_module("pytest")
    source = PROGRAMS / "budgeted.py"
    printed = bench.run([sys.executable, "-m", "pytest", "-p", "no:cacheprovider", source],
                        timeout=180, check=False).stdout
    [(file, line)] = marked_lines(source, "# Planted.")
    expected = ("1 failed, 2 passed", "::test_pageable", f"{file}:{line}")
    bench.expect("pytest", all(words in printed for words in expected), printed.splitlines()[-1])


def check_late_attach(bench: Bench) -> None:
    runs = [bench.pool.submit(bench.run, [sys.executable, PROGRAMS / "late_attach.py"], check=False)
            for _ in range(ATTACHES)]
    statuses = [run.result().returncode for run in runs]
    bench.expect("attaching while threads replay graphs", not any(statuses), f"exits: {statuses}")


def check(bench: Bench) -> None:
    for case in (check_command, check_budgets, check_late_attach):
        with bench.case(case.__name__):
            require_module("torch")
            require_module("traceanalyze")
            case(bench)
