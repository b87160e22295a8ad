"""What an area of scripts/gpu-check works with.

Programs that use the GPU run one at a time, on the calling thread. Compiling and analyzing run in
a pool and return futures, so an area records everything first and judges afterwards.
"""

import contextlib
import importlib.util
import json
import os
import shlex
import shutil
import signal
import subprocess
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Command = Sequence[str | Path]

SOURCE_ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE_ROOT / "tests/gpu/programs"
OTHER_CUPTIS = [path for path in os.environ.get("TRACEANALYZE_TEST_CUPTI", "").split(":") if path]


class Skip(Exception):
    """This machine lacks something that the case needs."""


@dataclass
class Result:
    status: str  # "ok", "FAIL" or "skip".
    name: str
    detail: str


@dataclass
class Toolbox:
    """What all areas share."""

    tree: Path
    scratch: Path
    pool: Executor
    compiled: dict[tuple[str, ...], Future[Path]] = field(default_factory=dict)


def require_module(name: str) -> None:
    """Skips the case unless this Python, which also runs the Python programs, has the module."""
    if importlib.util.find_spec(name) is None:
        raise Skip(f"{name} is not installed")


def warnings_of(report: Json) -> list[str]:
    return [finding["rule"] for finding in report["findings"] if finding["severity"] == "warning"]


def marked_lines(source: Path, mark: str) -> set[tuple[str, int]]:
    lines = enumerate(source.read_text().splitlines(), 1)
    return {(source.name, number) for number, text in lines if text.endswith(mark)}


def place_of(site: Json) -> tuple[str, int]:
    return Path(site["file"] or "?").name, site["line"] or 0


def parse_fields(line: str) -> dict[str, str]:
    """Reads a line of key=value words, as the workload program prints."""
    return dict(word.split("=", 1) for word in line.split())


class Bench:
    def __init__(self, tools: Toolbox, output: Path, note: Callable[[Result], None]) -> None:
        self.tree = tools.tree
        self.traceanalyze = tools.tree / "bin/traceanalyze"
        self.collector = tools.tree / "lib/libtraceanalyze_collector.so"
        self.workload = tools.tree / "libexec/traceanalyze/workload"
        self.output = output  # Kept.
        self.scratch = tools.scratch  # Removed at the end: for whatever is large.
        self.pool = tools.pool
        self._compiled = tools.compiled
        self._note = note
        output.mkdir(exist_ok=True)

    def expect(self, name: str, holds: bool, detail: str = "") -> None:
        """Adds a row to the table. `detail` gives what was seen, whether or not it holds."""
        self._note(Result("ok" if holds else "FAIL", name, detail))

    @contextlib.contextmanager
    def case(self, name: str) -> Iterator[None]:
        """Turns an exception into a failed or skipped row, so that later cases still run."""
        try:
            yield
        except Skip as reason:
            self._note(Result("skip", name, str(reason)))
        except Exception as error:
            self._log(traceback.format_exc())
            self.expect(name, False, f"{type(error).__name__}: {error}"[:300])

    def run(self, command: Command, *, env: Mapping[str, str | Path] | None = None,
            timeout: float = 60, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end and logs it. A timeout kills its children too, and raises."""
        words = [str(word) for word in command]
        settings = {name: str(value) for name, value in (env or {}).items()}
        start = time.monotonic()
        with subprocess.Popen(words, env={**os.environ, **settings}, cwd=self.scratch, text=True,
                              errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, start_new_session=True) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                os.killpg(process.pid, signal.SIGKILL)
                self._log(f"$ {shlex.join(words)}\n{''.join(process.communicate())}[killed]")
                raise
        self._log(f"$ {shlex.join(words)}\n{out[-8000:]}{err[-8000:]}"
                  f"[exit {process.returncode} after {time.monotonic() - start:.2f} s]")
        if check and process.returncode != 0:
            raise RuntimeError(f"exit {process.returncode}: {' '.join(err.split())[-250:]}")
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def record(self, name: str, command: Command, *options: str, timeout: float = 60) -> Path:
        """Returns the recording, which is kept. `options` are those of `traceanalyze record`."""
        recording = self.output / name
        self.run([self.traceanalyze, "record", *options, "-o", recording, "--", *command],
                 timeout=timeout)
        return recording

    def analyze(self, recording: Path, *options: str) -> Future[Json]:
        """Keeps the text and JSON reports under the recording's name."""

        def work() -> Json:
            text, data = (self.output / f"{recording.name}.{kind}" for kind in ("txt", "json"))
            self.run([self.traceanalyze, "analyze", recording, *options, "-o", text, "-o", data],
                     timeout=300)
            report: Json = json.loads(data.read_text())
            return report

        return self.pool.submit(work)

    def compile(self, source: str, *flags: str) -> Future[Path]:
        """Builds a file of tests/gpu/programs with nvcc, once for each set of flags."""
        key = (source, *flags)
        program = self.scratch / f"{Path(source).stem}-{len(self._compiled)}"

        def work() -> Path:
            nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
            if nvcc is None:
                raise Skip("nvcc is not installed")
            self.run([nvcc, "-std=c++17", "-O2", "-g", "-arch=native", PROGRAMS / source, *flags,
                      "-o", program], timeout=300)
            return program

        if key not in self._compiled:
            self._compiled[key] = self.pool.submit(work)
        return self._compiled[key]

    def describe_workloads(self) -> list[dict[str, str]]:
        lines = self.run([self.workload, "--describe"]).stdout.splitlines()
        return [parse_fields(line) for line in lines]

    def _log(self, text: str) -> None:
        with open(self.output / "log.txt", "a", encoding="utf-8") as log:
            log.write(text + "\n\n")
