"""Every way to start, limit and end a recording, and each CUPTI that TRACEANALYZE_TEST_CUPTI lists.

Nothing here is timed, so the cases run side by side.
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import OTHER_CUPTIS, PROGRAMS, SOURCE_ROOT, Bench, Command, Json, Skip, require_module

# The argument of endings.cu, its exit status, its uploads, and whether the report is complete.
ENDINGS = [
    ("return", 3, 100, True),
    ("reset", 3, 200, True),
    ("fork", 3, 100, True),
    ("unfinished", 3, 100, None),
    ("_exit", 3, 100, False),
    ("exec", 3, 200, False),
    ("crash", -signal.SIGSEGV, 100, False),
]
BATCHES_TOTAL = str(sum(range(8 * 1024)))


def uploads(report: Json) -> int:
    return int(report["totals"]["copies"]["h2d"]["count"])


def describe(report: Json) -> str:
    losses = {kind: count for kind, count in report["losses"].items() if count}
    return f"{uploads(report)} uploads, {report['totals']['kernels']} kernels, {losses=}"


def record_command(bench: Bench, name: str, program: Command, *options: str) -> list[str]:
    return [str(word) for word in
            [bench.traceanalyze, "record", *options, "-o", bench.output / name, "--", *program]]


def check_ending(bench: Bench, name: str, ending: str, status: int, count: int,
                 complete: bool | None) -> None:
    program = bench.compile("endings.cu").result()
    done = bench.run(record_command(bench, name, [program, ending]), check=False)
    report = bench.analyze(bench.output / name).result()
    bench.expect(name, done.returncode == status and "ready" in done.stdout
                 and uploads(report) == count and complete in (None, report["complete"]),
                 f"exit {done.returncode}, {describe(report)}")


def check_signal(bench: Bench, name: str, ending: str, number: int, status: int) -> None:
    command = record_command(bench, name, [bench.compile("endings.cu").result(), ending])
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as launcher:
        assert launcher.stdout is not None
        program = int(launcher.stdout.readline().split()[1])
        os.kill(program if number == signal.SIGKILL else launcher.pid, number)
        try:
            launcher.wait(timeout=20)
        except subprocess.TimeoutExpired:
            os.kill(program, signal.SIGKILL)
            raise
    report = bench.analyze(bench.output / name).result()
    bench.expect(name, launcher.returncode == status and uploads(report) == 100,
                 f"exit {launcher.returncode}, {describe(report)}")


def check_window(bench: Bench, name: str, seconds: int, options: list[str], expected: range,
                 cupti: str = "") -> None:
    program = bench.compile("windows.cu").result()
    bench.run(record_command(bench, name, [program, str(seconds)], *options),
              env={"TRACEANALYZE_CUPTI": cupti})
    report = bench.analyze(bench.output / name).result()
    # A window that opens by the clock may fall between an upload and its kernel.
    paired = abs(uploads(report) - report["totals"]["kernels"]) <= 1
    duration = report["window"]["duration_ns"] / 1e9  # Long if switching stalled the program.
    bench.expect(name, uploads(report) in expected and paired and report["complete"]
                 and duration < 1.5, f"{describe(report)}, over {duration:.3f} s")


def check_live_capture(bench: Bench, name: str) -> None:
    command = record_command(bench, name, [bench.compile("windows.cu").result(), "60"],
                             "--capture-signal")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as launcher:
        try:
            assert launcher.stdout is not None
            launcher.stdout.readline()
            for pause in (1, 1.5):
                launcher.send_signal(signal.SIGUSR1)
                time.sleep(pause)
            report = bench.analyze(bench.output / name).result()
            alive = launcher.poll() is None
        finally:
            launcher.terminate()
    bench.expect(name, alive and 20 <= uploads(report) <= 120 and report["complete"],
                 f"analyzed while running: {describe(report)}")


def check_size_cap(bench: Bench, name: str) -> None:
    program = bench.compile("windows.cu").result()
    done = bench.run(record_command(bench, name, [program, "4"], "--max-size", "12K"))
    report = bench.analyze(bench.output / name).result()
    size = sum(file.stat().st_size for file in (bench.output / name).glob("*.tarec"))
    bench.expect(name, size <= 12 * 1024 and "size cap" in done.stderr
                 and report["losses"]["stopped_recordings"] == 1,
                 f"{size} bytes, {describe(report)}")


def check_full_disk(bench: Bench, name: str) -> None:
    disk = bench.scratch / name
    disk.mkdir()
    # A file system of three pages, which only these commands see.
    on_small_disk: Command = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                              'mount -t tmpfs -o size=12k tmpfs "$0" && exec "$@"', disk]
    if bench.run([*on_small_disk, "true"], check=False).returncode != 0:
        raise Skip("this system allows no private mounts")
    # Samples of CUDA's start would fill it before the first upload.
    record_and_keep = '"$0" record --no-host -o "$1" -- "$2" 6 && cp -r "$1" "$3"'
    done = bench.run([*on_small_disk, "sh", "-c", record_and_keep, bench.traceanalyze,
                      disk / "recording", bench.compile("windows.cu").result(),
                      bench.output / name])
    report = bench.analyze(bench.output / name).result()
    bench.expect(name, "No space left" in done.stderr and uploads(report) > 0
                 and not report["complete"], describe(report))


def check_crash_in_window(bench: Bench, name: str) -> None:
    program: Command = [bench.compile("endings.cu").result(), "crash-in-window"]
    done = bench.run(record_command(bench, name, program, "--capture-profiler"), check=False)
    report = bench.analyze(bench.output / name).result()
    bench.expect(name, done.returncode == -signal.SIGSEGV and not report["complete"],
                 f"exit {done.returncode}, {describe(report)}")


def check_deep(bench: Bench, name: str, cupti: str) -> None:
    bench.run(record_command(bench, name, [bench.workload, "refill-race"], "--deep"),
              env={"TRACEANALYZE_CUPTI": cupti})
    hazards = [hazard["rule"] for hazard in bench.analyze(bench.output / name).result()["hazards"]]
    bench.expect(name, hazards == ["source-overwritten"], ", ".join(hazards))


def check_python(bench: Bench, name: str, launcher: list[str], processes: int) -> None:
    require_module("torch")
    done = bench.run(record_command(bench, name, [*launcher, PROGRAMS / "many_processes.py"]),
                     timeout=120)
    report = bench.analyze(bench.output / name).result()
    files = sorted(file.name for file in (bench.output / name).glob("*.tarec"))
    ranked = processes == 1 or all(f"-rank{rank}-" in " ".join(files) for rank in range(processes))
    bench.expect(name, done.stdout.count(BATCHES_TOTAL) == processes and ranked
                 and uploads(report) == 8 * processes and report["complete"],
                 f"{len(files)} files, {describe(report)}")


def check_other_client(bench: Bench, name: str) -> None:
    require_module("torch")
    program: Command = [sys.executable, PROGRAMS / "many_processes.py", "profiler"]
    done = bench.run(record_command(bench, name, program), timeout=120)
    report = bench.analyze(bench.output / name).result()
    named = "torch.profiler" in (bench.output / f"{name}.txt").read_text()
    bench.expect(name, BATCHES_TOTAL in done.stdout and named
                 and (uploads(report) == 8 or not report["complete"]),
                 f"{named=}, {describe(report)}")


def check_regions(bench: Bench, name: str) -> None:
    library = bench.collector.parent
    program = bench.compile("region.cu", f"-I{SOURCE_ROOT / 'include'}", f"-L{library}",
                            "-ltraceanalyze_collector", f"-Xlinker=-rpath={library}").result()
    reports = [bench.output / f"{name}-{index}.json" for index in range(2)]
    bench.run([program, *reports], env={"TRACEANALYZE_OUTPUT": bench.output / name})
    parsed = [json.loads(report.read_text()) for report in reports]
    counts = [(uploads(report), report["totals"]["kernels"]) for report in parsed]
    bench.expect(name, counts == [(5, 5), (7, 7)], f"uploads and kernels: {counts}")


def check_ordering(bench: Bench, name: str, cupti: str = "") -> None:
    done = bench.run(record_command(bench, name, [bench.compile("ordering.cu").result()]),
                     env={"TRACEANALYZE_CUPTI": cupti})
    report = bench.analyze(bench.output / name).result()
    totals = report["totals"]
    counts = (uploads(report), totals["copies"]["d2h"]["count"], totals["kernels"])
    bench.expect(name, "cudaSuccess" in done.stdout and counts == (1, 3, 10) and report["complete"],
                 f"{report['sources'][0]['producer']}: {describe(report)}")


def check_doctor(bench: Bench, name: str) -> None:
    healthy = bench.run([bench.traceanalyze, "doctor"], check=False)
    hidden = bench.run([bench.traceanalyze, "doctor"], env={"CUDA_VISIBLE_DEVICES": ""},
                       check=False)
    bench.expect(name, healthy.returncode == 0 and hidden.returncode == 1
                 and "no GPU" in hidden.stdout, f"exits {healthy.returncode}, {hidden.returncode}")


def check_hidden_gpu(bench: Bench, name: str) -> None:
    done = bench.run([bench.traceanalyze, "run", "--", bench.compile("endings.cu").result(),
                      "return"], env={"CUDA_VISIBLE_DEVICES": ""}, check=False)
    bench.expect(name, done.returncode == 99 and "no GPU" in done.stderr
                 and done.stderr.count("traceanalyze:") == 1, " ".join(done.stderr.split()))


def skip_other_cuptis(bench: Bench, name: str) -> None:
    raise Skip("set TRACEANALYZE_TEST_CUPTI to paths of libcupti.so.12, separated by colons")


def cases() -> dict[str, Callable[[Bench, str], None]]:
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2",
                "--master-addr=127.0.0.1"]
    in_range = partial(check_window, seconds=0, options=["--capture-range", "middle"],
                       expected=range(10, 11))
    found: dict[str, Callable[[Bench, str], None]] = {
        "torchrun": partial(check_python, launcher=torchrun, processes=2),
        "dataloader": partial(check_python, launcher=[sys.executable], processes=1),
        "torch-profiler": check_other_client,
        "ordering": check_ordering,
        "regions": check_regions,
        "doctor": check_doctor,
        "hidden-gpu": check_hidden_gpu,
        "size-cap": check_size_cap,
        "full-disk": check_full_disk,
        "window-crash": check_crash_in_window,
        "window-signal": check_live_capture,
        "window-range": in_range,
        "window-profiler": partial(check_window, seconds=0, options=["--capture-profiler"],
                                   expected=range(20, 21)),
        "window-clock": partial(check_window, seconds=6, expected=range(20, 160),
                                options=["--delay", "4s", "--duration", "1s"]),
        "ending-exit-in-handler": partial(check_signal, ending="exit-in-handler",
                                          number=signal.SIGTERM, status=3),
    }
    for ending, status, count, complete in ENDINGS:
        found[f"ending-{ending}"] = partial(check_ending, ending=ending, status=status,
                                            count=count, complete=complete)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        found[f"ending-{number.name}"] = partial(check_signal, ending="signal", number=number,
                                                 status=-number)
    for path in OTHER_CUPTIS:
        release = Path(path).resolve().name
        found[f"ordering-{release}"] = partial(check_ordering, cupti=path)
        found[f"window-range-{release}"] = partial(in_range, cupti=path)
        found[f"deep-{release}"] = partial(check_deep, cupti=path)
    if not OTHER_CUPTIS:
        found["other-cupti"] = skip_other_cuptis
    return found


def prepare(bench: Bench) -> None:
    for source in ("endings.cu", "windows.cu", "ordering.cu"):
        bench.compile(source)


def check(bench: Bench) -> None:
    def attempt(name: str, case: Callable[[Bench, str], None]) -> None:
        with bench.case(name):
            case(bench, name)

    with ThreadPoolExecutor(max_workers=8) as pool:
        for name, case in cases().items():
            pool.submit(attempt, name, case)
