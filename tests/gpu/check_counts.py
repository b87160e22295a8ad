"""A separately compiled program's copies are counted exactly, however it is recorded."""

import json
from collections.abc import Iterator
from typing import Any

from harness import Bench, Json


def differences(expected: Any, actual: Any, path: str) -> Iterator[str]:
    if isinstance(expected, dict):
        for key, value in expected.items():
            yield from differences(value, actual[key], f"{path}.{key}")
    elif expected != actual:
        yield f"{path} is {actual}, not {expected}"


def expect_exact_totals(bench: Bench, name: str, printed: str, report: Json) -> None:
    """Compares a report on known_copies.cu with the totals that the program printed first."""
    expected = json.loads(printed.splitlines()[0])
    problems = list(differences(expected, report["totals"], "totals"))
    problems += [f"{count} {kind}" for kind, count in report["losses"].items() if count]
    copies = expected["copies"].values()
    bench.expect(name, not problems, "; ".join(problems) or (
        f"{sum(kind['count'] for kind in copies)} copies of "
        f"{sum(kind['bytes'] for kind in copies):,} bytes, nothing lost"))


def prepare(bench: Bench) -> None:
    bench.compile("known_copies.cu")


def check(bench: Bench) -> None:
    program = bench.compile("known_copies.cu")
    with bench.case("under run"):
        report = bench.output / "run.json"
        done = bench.run([bench.traceanalyze, "run", "--trace", bench.output / "run", "-o", report,
                          "--", program.result()])
        expect_exact_totals(bench, "under run", done.stdout, json.loads(report.read_text()))
    with bench.case("under LD_PRELOAD"):
        recording = bench.output / "preload"
        done = bench.run([program.result()],
                         env={"LD_PRELOAD": bench.collector, "TRACEANALYZE_OUTPUT": recording})
        expect_exact_totals(bench, "under LD_PRELOAD", done.stdout,
                            bench.analyze(recording).result())
