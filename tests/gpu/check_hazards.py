"""Races are flagged whether or not they bite, correct programs are not, and --deep is cheap."""

import sys
from concurrent.futures import Future

from harness import PROGRAMS, Bench, Json, require_module

MAX_DEEP_COST = 1.5
STEPS = "40"

Verdict = tuple[str, set[str], Future[Json]]  # A case, the hazards that it should have, its report.


def record_workloads(bench: Bench) -> list[Verdict]:
    runs = [("staged-upload 256 MiB", ["staged-upload", "--size", "256M", "--chunks", "2"],
             {"staged-upload-race"})]
    for workload in bench.describe_workloads():
        name = workload["workload"]
        runs.append((f"{name} fixed", [name, "--fixed"], set()))
        if workload["hazard"]:
            runs.append((name, [name], {workload["hazard"]}))
    verdicts = []
    for name, arguments, expected in runs:
        with bench.case(name):
            recording = bench.record(name.replace(" ", "-"), [bench.workload, *arguments], "--deep")
            verdicts.append((name, expected, bench.analyze(recording)))
    return verdicts


def check_small_programs(bench: Bench) -> None:
    program = bench.compile("races.cu").result()
    untraced = bench.run([program]).stdout
    recording = bench.output / "races"
    traced = bench.run([bench.traceanalyze, "record", "--deep", "-o", recording, "--", program])
    bench.expect("wrong calls fail as they do untraced", traced.stdout == untraced,
                 f"{untraced.count('status')} statuses")

    hazards = bench.analyze(recording).result()["hazards"]
    for line in untraced.splitlines():
        kind, name = line.split(" ", 1)
        if kind != "case" or name == "wrong calls":
            continue
        found = {hazard["rule"] for hazard in hazards if hazard["sites"][0]["range"] == name}
        race = "source-overwritten" if "refill" in name else "unordered-access"
        bench.expect(name, found == ({race} if name.startswith("racy") else set()),
                     ", ".join(found) or "no hazard")


def record_pytorch(bench: Bench) -> list[Verdict]:
    require_module("torchvision")

    def step_time(name: str, form: str, *options: str) -> float:
        return float(bench.run([bench.traceanalyze, "record", *options, "-o", bench.output / name,
                                "--", sys.executable, PROGRAMS / "prefetch_loop.py", form, STEPS],
                               timeout=120).stdout)

    step_time("torch-racy", "racy", "--deep")
    step_time("torch-loader", "loader", "--deep")
    plain, deep = step_time("torch-plain", "correct"), step_time("torch-deep", "correct", "--deep")
    bench.expect("cost of --deep", deep <= MAX_DEEP_COST * plain,
                 f"{deep / plain:.2f} times a plain recording: a median step of "
                 f"{deep * 1e3:.1f} ms against {plain * 1e3:.1f}")
    return [("PyTorch side stream without wait_stream", {"unordered-access"},
             bench.analyze(bench.output / "torch-racy")),
            ("PyTorch prefetch loop", set(), bench.analyze(bench.output / "torch-deep")),
            ("PyTorch prefetch loop with a DataLoader", set(),
             bench.analyze(bench.output / "torch-loader"))]


def prepare(bench: Bench) -> None:
    bench.compile("races.cu")


def check(bench: Bench) -> None:
    verdicts = record_workloads(bench)
    with bench.case("small programs"):
        check_small_programs(bench)
    with bench.case("PyTorch"):
        verdicts += record_pytorch(bench)
    for name, expected, report in verdicts:
        with bench.case(name):
            hazards = report.result()["hazards"]
            bench.expect(name, {hazard["rule"] for hazard in hazards} == expected,
                         ", ".join(f"{hazard['rule']} ({hazard['confidence']})"
                                   for hazard in hazards) or "no hazard")
