"""Each idiom is recognised in a whole program, whose printed fix keeps its result and is faster.

The recordings and times are those of the accuracy benchmark.
"""

import math
import statistics
import sys

from harness import SOURCE_ROOT, Bench, Json, Skip

ACCURACY = SOURCE_ROOT / "bench/accuracy"
sys.path.append(str(ACCURACY))

import score_idioms  # noqa: E402
from idiom_pairs import INDEX, IdiomMeasurements, IdiomPair  # noqa: E402

# The two forms may add their single-precision numbers in different orders.
RESULT_TOLERANCE = 1e-3


def find_problems(pair: IdiomPair, report: Json) -> list[str]:
    problems = []
    # The fix must be one that the default report prints, and for the rule that it mends first.
    findings = [finding for finding in report["findings"] if finding["severity"] == "warning"]
    if pair.rules:
        findings = [each for each in findings if each["rule"] in pair.rules.split("+")][:1]
    else:
        findings += report["setup_findings"]
    idioms = {site["idiom"] for finding in findings for site in finding["sites"]}
    idioms |= {phase["copying"]["idiom"] for phase in report["phases"] if phase["copying"]}
    if pair.idiom not in idioms:
        problems.append(f"the report's idioms are {sorted(filter(None, idioms))}")
    expected = pair.faulty.results[0]
    if not all(math.isclose(result, expected, rel_tol=RESULT_TOLERANCE)
               for result in pair.fixed.results):
        problems.append(f"the results are {pair.fixed.results}, not {expected}")
    if statistics.median(pair.fixed.times_ns) >= min(pair.faulty.times_ns):
        problems.append("the fixed form is no faster")
    return problems


def check(bench: Bench) -> None:
    if not (bench.output / INDEX).exists():
        done = bench.run([sys.executable, "-B", ACCURACY / "measure_idioms.py", "--tree",
                          bench.tree, bench.output], timeout=1800, check=False)
        if not (bench.output / INDEX).exists():
            raise RuntimeError(done.stderr.strip())
    measurements = IdiomMeasurements.load(bench.output)
    reports = {pair.idiom: bench.analyze(bench.output / pair.idiom) for pair in measurements.pairs}

    for idiom, reason in measurements.failures.items():
        bench.expect(idiom, False, reason)
    for idiom, reason in measurements.skipped.items():
        with bench.case(idiom):
            raise Skip(reason)
    for pair in measurements.pairs:
        with bench.case(pair.idiom):
            problems = find_problems(pair, reports[pair.idiom].result())
            times = (statistics.median(runs.times_ns) / 1e6 for runs in (pair.faulty, pair.fixed))
            bench.expect(pair.idiom, not problems,
                         "; ".join(["{:.0f} to {:.0f} ms".format(*times), *problems]))

    if scores := score_idioms.score_all(bench.traceanalyze, bench.output):
        (bench.output / "accuracy.md").write_text(score_idioms.format_tables(scores))
        for target in score_idioms.judge(scores):
            bench.expect(target.name, target.met,
                         f"{target.value:.1%}; the target is {target.goal}")
