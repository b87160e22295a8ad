"""Runs a program as it was first written, or with the fix that the report prints for it.

Usage: FILE IDIOM FORM...

Each FORM, faulty or fixed, gets a process of its own, and prints its result and its time. That is
the time from its first GPU operation to its last, which is what a report of a whole run covers.

Starting takes longer than running, so many of these programs may start side by side. Each says
"ready" after its imports, and leaves the GPU alone until its input ends, unless that is a terminal.
"""

import gc
import multiprocessing
import sys
import threading
import time

PROGRAMS = {}


def idiom(program):
    """A program is named for its idiom. It takes whether it is fixed, and returns a number."""
    PROGRAMS[program.__name__.removesuffix("_").replace("_", "-")] = program
    return program


def think(milliseconds):
    """Host work that needs nothing of the GPU's."""
    end = time.perf_counter() + milliseconds / 1e3
    while time.perf_counter() < end:
        pass


def time_form(name, form, touch_gpu):
    gc.collect()  # Otherwise a forked process pays here for copying the pages of every object.
    touch_gpu()
    start = time.perf_counter_ns()
    result = float(PROGRAMS[name](form == "fixed"))
    touch_gpu()
    print(f"form={form} time_ns={time.perf_counter_ns() - start} result={result!r}", flush=True)


def take_turn(name, forms, mine, barrier, touch_gpu):
    """The processes start CUDA together and exit together, so that neither disturbs a timed run."""
    try:
        touch_gpu()
        for turn, form in enumerate(forms):
            barrier.wait()
            if turn == mine:
                time_form(name, form, touch_gpu)
        barrier.wait()
    except threading.BrokenBarrierError:
        pass  # Another process has failed, and says why.
    except BaseException:
        barrier.abort()
        raise


def main(touch_gpu):
    """`touch_gpu` runs one small operation, and waits for it."""
    name, *forms = sys.argv[1:]
    print("ready", flush=True)
    if not sys.stdin.isatty():
        sys.stdin.read()
    if len(forms) == 1:
        time_form(name, forms[0], touch_gpu)
        return
    # Forking spares each run the imports, none of which starts CUDA.
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(len(forms))
    processes = [forking.Process(target=take_turn, args=(name, forms, turn, barrier, touch_gpu))
                 for turn in range(len(forms))]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    sys.exit(any(process.exitcode for process in processes))
