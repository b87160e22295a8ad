"""record --keep."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from built import FAKE_PROGRAM, TRACEANALYZE

# Each burst is flushed before the next, and is larger than a part of the smallest ring.
FLUSHED = "await=sleep 0.6"
BURST = ["work=2000", FLUSHED]


def record(*steps, options=("--keep", "256K")):
    command = [TRACEANALYZE, "record", "-o", "ring", "--no-host", *options, "--", FAKE_PROGRAM]
    return subprocess.run([*command, *steps], capture_output=True, text=True)


def parts():
    return sorted(Path("ring").glob("*.tarec"))


def report(*options):
    command = [TRACEANALYZE, "analyze", "ring", "--format=json", *options]
    return json.loads(subprocess.check_output(command))


def operations():
    lines = subprocess.check_output([TRACEANALYZE, "analyze", "ring", "--format=ndjson"])
    return [json.loads(line) for line in lines.splitlines()]


def test_a_ring_with_room_holds_what_one_file_would():
    assert record(*BURST * 4, options=("--keep", "512K")).returncode == 0
    assert len(parts()) > 1
    assert len(operations()) == 4 * 2000 * 2
    assert report()["complete"]


def test_the_oldest_records_make_room_and_the_rest_is_whole():
    assert record(*BURST * 10, "one-of-each").returncode == 0
    assert sum(part.stat().st_size for part in parts()) <= 256 << 10
    assert "part000000" not in parts()[0].name
    kept = operations()
    assert 2 * 2000 < len(kept) < 10 * 2000 * 2
    assert all(operation["call"] and operation["function"] for operation in kept[:2000])
    assert "memset" in {operation["kind"] for operation in kept[-20:]}
    assert report()["complete"]


def test_ranges_that_each_have_their_own_name_do_not_fill_a_ring():
    done = record(*["requests=1000", FLUSHED] * 8)
    assert "stopped" not in done.stderr
    assert sum(part.stat().st_size for part in parts()) <= 256 << 10
    assert report()["complete"]
    assert report("--range=the request with the number 8000")["totals"]["kernels"] == 1


def test_stacks_that_the_collector_has_forgotten_keep_their_names_without_the_program():
    program = Path(shutil.copy(FAKE_PROGRAM, "program")).resolve()
    subprocess.run([TRACEANALYZE, "record", "-o", "ring", "--no-host", "--keep", "16M", "--",
                    program, *["new-stacks=4000", FLUSHED] * 6], check=True)
    program.unlink()
    assert len(parts()) > 1
    kept = operations()
    assert len(kept) == 6 * 4000 * 2
    assert all(operation["function"] for operation in kept)


def test_a_part_that_is_missing_between_others_is_a_loss():
    record(*BURST * 6, options=("--keep", "512K"))
    assert len(parts()) >= 3
    parts()[1].unlink()
    assert not report()["complete"]


def test_force_replaces_every_part():
    record(*BURST * 3)
    assert record("work=5", options=("--keep", "256K", "--force")).returncode == 0
    assert len(operations()) == 10


def test_a_ring_resumes_once_it_can_write_again():
    done = record(*BURST, "await=mv ring away && touch ring", "work=9", FLUSHED,
                  "await=rm ring && mv away ring", "one-of-each", "print=ended")
    assert (done.returncode, done.stdout) == (0, "ended\n")
    assert done.stderr.count("records are being dropped") == 1
    assert len(operations()) > 2 * 2000
    assert "memset" in {operation["kind"] for operation in operations()}
    assert not report()["complete"]


@pytest.mark.parametrize("options", [("--keep", "1K"), ("--keep", "much"),
                                     ("--keep", "1M", "--max-size", "1M")])
def test_a_size_that_cannot_work_is_refused_before_the_program_starts(options):
    done = record("print=started", options=options)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--keep" in done.stderr
