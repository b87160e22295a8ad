"""watch shows a fault that starts midway within two windows, and its memory and disk stay flat."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAMS, SOURCE_ROOT, Bench, Command, Json, Skip, require_module
from prometheus import free_address, query, scraping

SECONDS = int(os.environ.get("TRACEANALYZE_TEST_WATCH_SECONDS", "60"))
EVERY = 5
WARM_WINDOWS = 4  # By then the worst three are kept.
ALERTED_SHARE = 0.1  # As in dashboards/alerts.yml.


@dataclass
class Look:
    window: float
    fixable_share: float
    watcher_memory: int
    server_memory: int
    disk: int
    is_complete: bool


def metric(text: str, series: str) -> float:
    found = re.search(rf"^traceanalyze_{re.escape(series)} (.*)$", text, re.MULTILINE)
    return float(found[1]) if found else 0


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def look_at(folder: Path, watcher: int) -> Look:
    text = (folder / "metrics.prom").read_text()
    saving = metric(text, 'finding_saving_seconds{rule="pageable-copy"}')
    server = int(Path(f"/proc/{watcher}/task/{watcher}/children").read_text().split()[0])
    return Look(metric(text, "watch_window_timestamp_seconds"),
                saving and saving / metric(text, "work_seconds"),
                resident_bytes(watcher), resident_bytes(server),
                sum(file.stat().st_size for file in folder.rglob("*")),
                json.loads((folder / "latest.json").read_text())["complete"])


def prepare(bench: Bench) -> None:
    bench.compile("server.cu")
    bench.compile("many_launches.cu")


def watch_the_server(bench: Bench, address: str) -> tuple[list[Look], float]:
    """Returns a look at each window, and when the fault began."""
    command = [bench.traceanalyze, "watch", "-o", ".", f"--every={EVERY}s", f"--listen={address}",
               "--textfile=metrics.prom", "--", bench.compile("server.cu").result()]
    looks = []
    fault_began = time.time()
    with subprocess.Popen([str(word) for word in command], cwd=bench.output, text=True,
                          stdout=subprocess.PIPE) as watcher:
        try:
            for line in watcher.stdout or []:
                looks.append(look_at(bench.output, watcher.pid))
                with open(bench.output.parent / "watched.txt", "a", encoding="utf-8") as lines:
                    print(line.rstrip(), looks[-1], file=lines)
                if len(looks) == SECONDS // EVERY // 2:
                    (bench.output / "fault").touch()
                    fault_began = time.time()
                if len(looks) == SECONDS // EVERY:
                    break
        finally:
            (bench.output / "stop").touch()
            watcher.communicate()
    return looks, fault_began


def expect_alert(bench: Bench, prometheus: str | None, fault_began: float) -> None:
    if prometheus is None:
        raise Skip("prometheus is not installed")
    firing = 'ALERTS{alertname="TraceanalyzeFixableTime", rule="pageable-copy"}'
    found = query(prometheus, f"min(min_over_time(timestamp({firing})[{2 * SECONDS}s:1s]))")
    delay = float(found[0]["value"][1]) - fault_began if found else float("inf")
    bench.expect("the alert fires", 0 < delay <= 2 * EVERY, f"first {delay:.1f} s after the fault")


def check_server(bench: Bench) -> None:
    address = free_address()
    with (scraping(address, bench.scratch, SOURCE_ROOT / "dashboards/alerts.yml")
          if shutil.which("prometheus") else contextlib.nullcontext()) as prometheus:
        looks, fault_began = watch_the_server(bench, address)
        with bench.case("the alert fires"):
            expect_alert(bench, prometheus, fault_began)
    delay = next((look.window for look in looks if look.fixable_share > ALERTED_SHARE), 0)
    delay -= fault_began
    bench.expect("the fault shows", -EVERY < delay <= 2 * EVERY,
                 f"in a window that began {delay:.1f} s after it")
    whole = sum(look.is_complete for look in looks)
    bench.expect("no window lacks records", whole == len(looks), f"{whole} of {len(looks)} whole")
    # A leak of each window's records would be many times these.
    for name, most_growth in (("watcher_memory", 1.1), ("server_memory", 1.1), ("disk", 2)):
        sizes = [getattr(look, name) for look in looks[WARM_WINDOWS:]]
        bench.expect(f"{name.replace('_', ' ')} stays flat", max(sizes) <= most_growth * sizes[0],
                     f"{sizes[0] / 1e6:.1f} MB, and at most {max(sizes) / 1e6:.1f}")


def watch_briefly(bench: Bench, name: str, command: Command, *options: str) -> list[Json]:
    """Returns the reports on windows that come every second."""
    folder = bench.scratch / name.replace(" ", "-")
    bench.run([bench.traceanalyze, "watch", "-o", folder, "--every=1s", "--duration=0.2s",
               "--worst=60", "--listen=none", *options, "--", *command])
    return [json.loads(file.read_text()) for file in folder.glob("worst/*/report.json")]


def check_launches(bench: Bench, name: str) -> None:
    """Most windows open and close while the program is inside a launch."""
    reports = watch_briefly(bench, name, [bench.compile("many_launches.cu").result(), "kernels"])
    whole = sum(report["complete"] for report in reports)
    bench.expect(name, whole == len(reports) >= 4, f"{whole} of {len(reports)} whole")


def check_graph_replays(bench: Bench, name: str, *options: str) -> None:
    """Windows open and close while the program is inside its calls, and its graph is running."""
    require_module("torch")
    reports = watch_briefly(bench, name, [sys.executable, PROGRAMS / "replay_graph.py"], *options)
    # The kernels take a microsecond or two each, and less than half of the time in all.
    busiest = max(report["devices"][0]["kernel_busy_ns"] / report["window"]["duration_ns"]
                  for report in reports)
    unexplained = max(report["critical_path"]["unexplained_ns"] / report["window"]["duration_ns"]
                      for report in reports)
    bench.expect(name, len(reports) >= 4 and busiest < 0.5 and unexplained < 0.05,
                 f"{len(reports)} windows, with kernels for up to {busiest:.0%} of the time, "
                 f"and {unexplained:.1%} unexplained")


def check(bench: Bench) -> None:
    with bench.case("windows on launches"):
        check_launches(bench, "windows on launches")
    for name, options in (("windows on whole graphs", []), ("windows on nodes", ["--graph-nodes"])):
        with bench.case(name):
            check_graph_replays(bench, name, *options)
    with bench.case("a server"):
        check_server(bench)
