"""Races are flagged whether or not they bite, correct programs are not, and --deep is cheap."""

import sys
from concurrent.futures import Future

from harness import PROGRAMS, Bench, Command, Json, require_module

MAX_DEEP_COST = 1.5

Run = tuple[str, Command, set[str]]  # A case, its program, and the hazards that it should have.


def workload_runs(bench: Bench) -> list[Run]:
    runs: list[Run] = [("staged-upload 256 MiB",
                        [bench.workload, "staged-upload", "--size", "256M", "--chunks", "2"],
                        {"staged-upload-race"})]
    for workload in bench.describe_workloads():
        name = workload["workload"]
        runs.append((f"{name} fixed", [bench.workload, name, "--fixed"], set()))
        if workload["hazard"]:
            runs.append((name, [bench.workload, name], {workload["hazard"]}))
    return runs


def training_loop(form: str, steps: int) -> Command:
    return [sys.executable, PROGRAMS / "prefetch_loop.py", form, str(steps)]


def expect_hazards(bench: Bench, name: str, report: Future[Json], expected: set[str]) -> None:
    with bench.case(name):
        hazards = report.result()["hazards"]
        bench.expect(name, {hazard["rule"] for hazard in hazards} == expected,
                     ", ".join(f"{hazard['rule']} ({hazard['confidence']})" for hazard in hazards)
                     or "no hazard")


def check_runs(bench: Bench, runs: list[Run]) -> None:
    """A hazard does not depend on timing, so these may share the GPU."""
    recordings = [bench.pool.submit(bench.record, name.replace(" ", "-"), command, "--deep")
                  for name, command, _ in runs]
    reports = []
    for (name, _, expected), recording in zip(runs, recordings):
        with bench.case(name):
            reports.append((name, bench.analyze(recording.result()), expected))
    for name, report, expected in reports:
        expect_hazards(bench, name, report, expected)


def check_small_programs(bench: Bench) -> None:
    program = bench.compile("races.cu").result()
    untraced = bench.run([program]).stdout
    recording = bench.output / "races"
    traced = bench.run([bench.traceanalyze, "record", "--deep", "-o", recording, "--", program])
    bench.expect("wrong calls fail as they do untraced", traced.stdout == untraced,
                 f"{untraced.count('status')} statuses")

    for line in untraced.splitlines():
        kind, name = line.split(" ", 1)
        if kind != "case" or name == "wrong calls":
            continue
        hazards = bench.analyze(recording, "--range", name).result()["hazards"]
        found = {hazard["rule"] for hazard in hazards}
        race = "source-overwritten" if "refill" in name else "unordered-access"
        bench.expect(name, found == ({race} if name.startswith("racy") else set()),
                     ", ".join(found) or "no hazard")


def check_correct_loop(bench: Bench) -> None:
    def step_time(name: str, *options: str) -> float:
        return float(bench.run([bench.traceanalyze, "record", *options, "-o", bench.output / name,
                                "--", *training_loop("correct", 60)]).stdout)

    plain, deep = step_time("torch-plain"), step_time("torch-deep", "--deep")
    bench.expect("cost of --deep", deep <= MAX_DEEP_COST * plain,
                 f"{deep / plain:.2f} times a plain recording: a median step of "
                 f"{deep * 1e3:.1f} ms against {plain * 1e3:.1f}")
    expect_hazards(bench, "PyTorch prefetch loop", bench.analyze(bench.output / "torch-deep"),
                   set())


def prepare(bench: Bench) -> None:
    bench.compile("races.cu")


def check(bench: Bench) -> None:
    runs: list[Run] = []
    with bench.case("PyTorch side streams"):
        require_module("torchvision")
        runs += [("PyTorch without wait_stream", training_loop("racy", 8), {"unordered-access"}),
                 ("PyTorch with a DataLoader", training_loop("loader", 20), set())]
    check_runs(bench, runs + workload_runs(bench))
    with bench.case("small programs"):
        check_small_programs(bench)
    with bench.case("PyTorch prefetch loop"):
        require_module("torchvision")
        check_correct_loop(bench)
