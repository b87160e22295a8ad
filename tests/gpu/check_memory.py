"""A recorded program's memory stops growing, unless CUPTI leaks it and the user is told so."""

from pathlib import Path

from harness import OTHER_CUPTIS, Bench

LEAKED_BYTES = 32  # The smallest block that malloc gives, and so the least that a leak can take.
TOLERANCE = LEAKED_BYTES / 4

# What the program launches, and the options of `record`. No signal comes to open a window.
FLAT_CASES = {
    "kernels": ["kernels"],
    "whole graphs": ["graphs"],
    "whole graphs outside windows": ["graphs", "--capture-signal"],
    "nodes": ["graphs", "--graph-nodes"],
    "both, as the warning advises": ["apart", "--graph-nodes"],
}


def prepare(bench: Bench) -> None:
    bench.compile("many_launches.cu")


def measure(bench: Bench, launches: str, *options: str, cupti: str = "") -> tuple[float, bool]:
    """Returns the growth in bytes a launch, and whether the collector warned of a leak."""
    done = bench.run([bench.traceanalyze, "record", "-o", bench.scratch / "launches", "--force",
                      *options, "--", bench.compile("many_launches.cu").result(), launches],
                     env={"TRACEANALYZE_CUPTI": cupti} if cupti else {})
    return float(done.stdout), "CUPTI has leaked" in done.stderr


def check(bench: Bench) -> None:
    for name, arguments in FLAT_CASES.items():
        with bench.case(name):
            growth, warned = measure(bench, *arguments)
            bench.expect(name, growth <= TOLERANCE and not warned, f"{growth} bytes a launch")
    for cupti in ["", *OTHER_CUPTIS]:
        name = f"both {Path(cupti).name}".strip()
        with bench.case(name):
            growth, warned = measure(bench, "both", cupti=cupti)
            bench.expect(name, abs(growth - (LEAKED_BYTES if warned else 0)) <= TOLERANCE,
                         f"{growth} bytes a launch, {'with' if warned else 'without'} a warning")
