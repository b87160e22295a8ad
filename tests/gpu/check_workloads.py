"""Each workload shows its fault, the report names it, and predictions meet their targets.

The recordings and times are those of the accuracy benchmark.
"""

import statistics
import sys

from harness import SOURCE_ROOT, Bench, Json, require_module, warnings_of

ACCURACY = SOURCE_ROOT / "bench/accuracy"
sys.path.append(str(ACCURACY))

import score  # noqa: E402
from measurements import INDEX, Measurements, Pair  # noqa: E402

MAX_UNEXPLAINED = 0.05
MIN_SPEED_UP = 1.1
# Its page says why the two forms take the same time on a GPU with an engine for each direction.
NEEDS_ONE_ENGINE = "issue-order"


def unexplained_share(report: Json) -> float:
    return float(report["critical_path"]["unexplained_ns"] / report["window"]["duration_ns"])


def find_problems(pair: Pair, faulty: Json, fixed: Json | None) -> list[str]:
    problems = []
    speed_up = statistics.median(pair.faulty.times_ns) / statistics.median(pair.fixed.times_ns)
    if speed_up < MIN_SPEED_UP and not pair.faulty.wrong and pair.workload != NEEDS_ONE_ENGINE:
        problems.append("the forms do not differ")
    warnings = warnings_of(faulty)
    if set(warnings[:len(pair.rules)]) != set(pair.rules):
        problems.append(f"the warnings are {warnings}")
    for form, report in (("faulty", faulty), ("fixed", fixed)):
        if report and unexplained_share(report) > MAX_UNEXPLAINED:
            problems.append(f"{unexplained_share(report):.1%} of the {form} form is unexplained")
        if report and not report["complete"]:
            problems.append(f"the {form} form lost records")
    if fixed and set(warnings_of(fixed)) & set(pair.rules):
        problems.append(f"the fixed form warns of {warnings_of(fixed)}")
    return problems


def describe(pair: Pair, faulty: Json) -> str:
    before, after = (statistics.median(form.times_ns) / 1e6 for form in (pair.faulty, pair.fixed))
    wrong = f", {pair.faulty.wrong / pair.faulty.checked:.0%} wrong" if pair.faulty.wrong else ""
    warnings = ", ".join(warnings_of(faulty)) or "no warning"
    return f"{before:.1f} to {after:.1f} ms{wrong}; {warnings}"


def check_training_loop(bench: Bench, pair: Pair, report: Json) -> None:
    """Each of its steps uploads a batch and its labels from pageable memory."""
    steps, rows = 16, pair.size // (4 * 4096)
    uploads = report["totals"]["copies"]["h2d"]
    exact = (uploads["count"], uploads["bytes"]) == (2 * steps, steps * (pair.size + 8 * rows))
    bench.expect("pytorch-loop, pageable uploads",
                 exact and report["complete"] and "pageable-copy" in warnings_of(report),
                 f"{uploads['count']} uploads of {uploads['bytes']:,} bytes; "
                 + describe(pair, report))


def check(bench: Bench) -> None:
    if not (bench.output / INDEX).exists():
        done = bench.run([sys.executable, "-B", ACCURACY / "measure.py", "--tree", bench.tree,
                          bench.output], timeout=900, check=False)
        if not (bench.output / INDEX).exists():
            raise RuntimeError(done.stderr.strip())
    measurements = Measurements.load(bench.output)
    reports = {form.recording: bench.analyze(bench.output / form.recording, "--range", "timed")
               for pair in measurements.pairs for form in (pair.faulty, pair.fixed)
               if form.recording}

    for name, reason in measurements.failures.items():
        bench.expect(name, False, reason)
    for pair in measurements.pairs:
        name = f"{pair.workload}, {score.format_size(pair.size)}"
        with bench.case(name):
            faulty = reports[str(pair.faulty.recording)].result()
            if pair.workload == "pytorch-loop":
                check_training_loop(bench, pair, faulty)
                continue
            fixed = reports[pair.fixed.recording].result() if pair.fixed.recording else None
            problems = find_problems(pair, faulty, fixed)
            bench.expect(name, not problems, "; ".join([describe(pair, faulty), *problems]))
    if not any(pair.workload == "pytorch-loop" for pair in measurements.pairs):
        with bench.case("pytorch-loop"):
            require_module("torch")

    scores = score.score_all(bench.traceanalyze, bench.output)
    (bench.output / "accuracy.md").write_text(score.format_tables(scores))
    for target in score.judge(scores):
        bench.expect(target.name, target.met, f"{target.value:.1%}; the target is {target.goal}")
