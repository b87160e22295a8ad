"""watch, on a fake server whose steps allocate and free while the file "fault" exists."""
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import pytest
from built import COLLECTOR, FAKE_PROGRAM, SOURCE, TRACEANALYZE, eventually
from prometheus import DIRECT, query, scraping

ALERTS = SOURCE / "dashboards/alerts.yml"
SERVER = ["-o", "watched", "--every", "1s", "--no-host", "--", FAKE_PROGRAM, "serve"]
LATENCY = "traceanalyze_finding_latency_saving_ratio"
WATCHED = Path("watched")


class Watch:
    def __init__(self, process):
        self.process = process
        self.address = re.search(r"http://(.*)/metrics", process.stderr.readline())[1]

    def line_with(self, text=""):
        return next(line for line in self.process.stdout if text in line)

    def metrics(self):
        with DIRECT.open(f"http://{self.address}/metrics", timeout=60) as response:
            return response.read().decode()

    def metric(self, name):
        return float(re.search(rf"^traceanalyze_{name} (.*)$", self.metrics(), re.M)[1])


@contextmanager
def watching(*arguments):
    with subprocess.Popen([TRACEANALYZE, "watch", "--listen", "127.0.0.1:0", *arguments],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Watch(process)
        finally:
            process.kill()


def await_new_windows(count):
    seen = set(WATCHED.glob("window-*"))
    earlier = len(seen)
    eventually(lambda: seen.update(WATCHED.glob("window-*")) or len(seen) >= earlier + count)


def test_a_fault_is_told_when_it_comes_and_when_it_goes():
    with watching("--textfile", "metrics.prom", "--worst", "1", *SERVER) as watch:
        assert "device-alloc" not in watch.line_with("a step")
        Path("fault").touch()
        began = time.time()
        news = watch.line_with("device-alloc")
        assert "new: device-alloc costs" in news
        if "skipped" not in news:
            assert datetime.fromisoformat(news[:19]).timestamp() < began + 2
        assert 'saving_seconds{rule="device-alloc"}' in Path("metrics.prom").read_text()
        assert "device-alloc" in (WATCHED / "latest.html").read_text()

        Path("fault").unlink()
        watch.line_with("gone: device-alloc")
        Path("stop").touch()
        assert watch.process.wait() == 0
    assert json.loads((WATCHED / "latest.json").read_text())["complete"]
    assert len(list(WATCHED.glob("window-*"))) <= 2
    [worst] = (WATCHED / "worst").iterdir()
    assert "device-alloc" in subprocess.check_output([TRACEANALYZE, "analyze", worst], text=True)


def test_a_paced_servers_fault_is_told_by_its_latency():
    sampled = [word for word in SERVER if word != "--no-host"]
    with watching("--textfile", "metrics.prom", *sampled) as watch:
        watch.line_with("a step")
        Path("fault").touch()
        news = next(line for line in watch.process.stdout
                    if "paced" in line and "device-alloc" in line)
        assert re.search(r"device-alloc costs \S+ of the latency", news)
        assert LATENCY + '{rule="device-alloc"}' in Path("metrics.prom").read_text()


@pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is missing")
def test_prometheus_raises_the_alert(scratch):
    def answer(expression):
        try:
            return query(server, expression)
        except OSError:
            return None  # It is still starting.

    firing = 'ALERTS{alertname="TraceanalyzeFixableTime",rule="device-alloc",program="a \\"b\\""}'
    with watching("--label", 'program=a "b"', *SERVER) as watch, \
         scraping(watch.address, scratch, ALERTS) as server:
        eventually(lambda: answer("traceanalyze_steps"))
        assert answer(firing) == []
        Path("fault").touch()
        eventually(lambda: answer(firing))
        names = set(re.findall(r"traceanalyze_\w+", ALERTS.read_text()))
        assert [name for name in names if not answer(name)] == [LATENCY]


def test_a_paced_loop_has_its_latency_in_the_metrics():
    fixture = SOURCE / "tests/fixtures/workloads/pageable-copy.faulty"
    command = [TRACEANALYZE, "analyze", fixture, "--range=timed", "-o", "m.prom", "--format=json"]
    subprocess.check_output(command)
    assert LATENCY not in Path("m.prom").read_text()
    report = json.loads(subprocess.check_output([*command, "--assume=paced"]))
    [saving] = [phase["latency_saving_ns"] for phase in report["findings"][0]["by_phase"]
                if phase["latency_saving_ns"]]
    share = re.search(LATENCY + r'{rule="pageable-copy"} (.*)', Path("m.prom").read_text())[1]
    assert float(share) == pytest.approx(saving / report["steps"]["latency_ns"])


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is missing")
def test_the_alert_rules():
    subprocess.check_call(["promtool", "test", "rules", SOURCE / "tests/watch/alerts_test.yml"])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_the_program_outlives_its_watcher_and_can_be_watched_again(ending):
    with watching(*SERVER) as watch:
        watch.line_with("a step")
        watch.process.send_signal(ending)
        watch.process.wait()
    await_new_windows(2)
    Path("fault").touch()
    with watching("watched") as watch:
        watch.line_with("device-alloc")


def test_the_watchers_memory_cannot_jump_by_a_huge_page():
    with watching(*SERVER) as watch:
        watch.line_with("a step")
        mappings = Path(f"/proc/{watch.process.pid}/smaps").read_text()
    flags = re.findall(r"^VmFlags:(.*)$", mappings, re.M)
    assert flags and not any("hg" in each.split() for each in flags)


def test_symbols_that_have_piled_up_are_thrown_away():
    with watching(*SERVER) as watch:
        watch.line_with("a step")
        [symbols] = WATCHED.glob(".window/*.symbols")
        os.truncate(symbols, 9 << 20)
        for _ in range(2):
            watch.line_with("a step")
        eventually(lambda: symbols.exists() and symbols.stat().st_size < 1 << 20)


def test_a_stalled_watcher_skips_windows_and_counts_them():
    with watching(*SERVER) as watch:
        watch.line_with("a step")
        watch.process.send_signal(signal.SIGSTOP)
        await_new_windows(4)
        watch.process.send_signal(signal.SIGCONT)
        watch.line_with("skipped to keep up")
        assert watch.metric("watch_skipped_windows_total") >= 2
        assert watch.metric("watch_failed_windows_total") == 0


def test_a_slow_scraper_and_an_unwritable_textfile_lose_nothing_else():
    Path("exporter").mkdir()
    with watching("--textfile", "exporter/metrics.prom", *SERVER) as watch:
        host, port = watch.address.split(":")
        with socket.create_connection((host, int(port))) as slow:
            slow.sendall(b"GET /metr")
            Path("exporter").rename("gone")
            watch.line_with("a step")
            assert "the textfile could not be kept" in watch.process.stderr.readline()
            assert watch.metric("steps") > 0


def test_a_preloaded_program_is_watched_through_its_folder():
    settings = {"LD_PRELOAD": COLLECTOR, "TRACEANALYZE_OUTPUT": "watched",
                "TRACEANALYZE_EVERY": "1"}
    WATCHED.mkdir()
    with watching("watched") as watch:
        assert watch.metric("watch_analyzed_windows_total") == 0
        server = subprocess.Popen([FAKE_PROGRAM, "serve"], env=os.environ | settings)
        watch.line_with("a step")
        with pytest.raises(subprocess.CalledProcessError):
            subprocess.run([TRACEANALYZE, "watch", "watched", "--listen=none"], check=True)
        Path("stop").touch()
        assert server.wait() == 0


@pytest.mark.parametrize("example, pattern", [
    ("systemd/traceanalyze-watch.service", r"ExecStart=\S+ watch \S+ (.*)"),
    ("kubernetes/deployment.yaml", r"command: \[traceanalyze, watch, \S+ (.*)\]")])
def test_options_may_follow_the_folder_as_in_the_examples(example, pattern):
    options = re.search(pattern, (SOURCE / "examples" / example).read_text())[1]
    options = re.sub(r'--listen, "\S+",', "", options).replace(",", "").split()
    WATCHED.mkdir()
    with watching("watched", *options) as watch:
        assert '{program="server"} 0' in watch.metrics()


def test_a_folder_does_not_hide_the_program_of_its_name():
    Path("true").mkdir()
    assert subprocess.run([TRACEANALYZE, "watch", "--listen=none", "--", "true"]).returncode == 0
    done = subprocess.run([TRACEANALYZE, "watch", "true", "1"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "put -- before it" in done.stderr


def test_a_program_that_starts_later_without_windows_is_pointed_out():
    WATCHED.mkdir()
    with watching("watched") as watch:
        subprocess.check_call([FAKE_PROGRAM, "work=1"], env=os.environ | {
            "LD_PRELOAD": COLLECTOR, "TRACEANALYZE_OUTPUT": "watched"})
        assert "has no windows at intervals" in watch.process.stderr.readline()


def test_a_new_watcher_keeps_only_its_own_number_of_worst_windows():
    with watching(*SERVER) as watch:
        watch.line_with("a step")
        watch.line_with("a step")
        Path("stop").touch()
        watch.process.wait()
    assert len(list(WATCHED.glob("worst/window-*"))) > 1
    with watching("watched", "--worst", "1") as watch:
        assert len(list(WATCHED.glob("worst/window-*"))) == 1


def test_a_window_larger_than_the_ring_is_analyzed():
    work = ["work=3000", "await=sleep 0.1"] * 70
    with watching("--keep=256K", "--every=2s", "--no-host", "--textfile=metrics.prom", "--",
                  FAKE_PROGRAM, *work) as watch:
        watch.process.communicate()
    analyzed = re.search(r"analyzed_windows_total (\d+)", Path("metrics.prom").read_text())[1]
    assert int(analyzed) >= 2


def test_it_ends_as_the_program_did():
    command = [TRACEANALYZE, "watch", "--listen=none", "--", FAKE_PROGRAM, "exit=7"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 7
    assert "use traceanalyze run" in done.stderr


@pytest.mark.parametrize("options, complaint", [
    (["--every", "10ms"], "--every must be"),
    (["--every", "4s", "--duration", "3s"], "half of it"),
    (["--worst", "-1"], "not a count"),
    (["--listen", "9817"], "HOST:PORT"),
    (["--label", "no value"], "--label")])
def test_wrong_options_are_refused_before_the_program_starts(options, complaint):
    done = subprocess.run([TRACEANALYZE, "watch", *options, "--", FAKE_PROGRAM, "print=started"],
                          capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = subprocess.run([TRACEANALYZE, "watch", "--listen", address, *SERVER],
                              capture_output=True, text=True)
    assert done.returncode == 125
    assert f"{address}: Address already in use" in done.stderr
