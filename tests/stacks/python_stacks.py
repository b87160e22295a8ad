"""Calls the probe from many kinds of frame. Prints each stack's id, and what Python says it was."""
import asyncio
import ctypes
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

WITHOUT_GIL = ctypes.CDLL(sys.argv[1])
WITH_GIL = ctypes.PyDLL(sys.argv[1])
lines: list[str] = []


def describe(frame: FrameType | None) -> Iterator[str]:
    while frame:
        name = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
        yield f"{frame.f_code.co_filename}:{frame.f_lineno}:{name};"
        frame = frame.f_back


def probe(library: ctypes.CDLL = WITHOUT_GIL) -> None:
    lines.append(f"{library.CaptureStack()} {''.join(describe(sys._getframe()))}")


def probe_from_workers() -> None:
    for call in (WITHOUT_GIL.CopyFromXlaThread, WITHOUT_GIL.LaunchFromAutogradThread):
        lines.append(f"{call()} {''.join(describe(sys._getframe()))}")


def device_put(array: bytes) -> str:
    _, stack = WITHOUT_GIL.AskAboutPointer(array), "".join(describe(sys._getframe()))  # One line.
    return stack


def upload_later() -> None:
    first, second = b"a" * 100, b"b" * 100
    asked = {first: device_put(first)}
    asked[second] = device_put(second)
    for array in (second, first):
        lines.append(f"{WITHOUT_GIL.UploadFromXlaThread(array, len(array))} {asked[array]}")


def generate() -> Iterator[int]:
    probe()
    yield 1
    probe(WITH_GIL)


async def serve() -> None:
    await asyncio.sleep(0)
    probe()


class Tensor:
    def __init__(self) -> None:
        probe()

    def __del__(self) -> None:
        probe()


def größe_測定(depth: int) -> None:
    if depth:
        größe_測定(depth - 1)
    list(map(lambda _: probe(), range(2)))


def work() -> None:
    for round_number in range(60):  # Enough for the interpreter to specialize the code.
        list(generate())
        Tensor()
        größe_測定(round_number % 3)


def run_short_lived_code() -> None:
    for number in range(40):
        source = "\n" * (number % 5 * 90) + "probe()"
        exec(compile(source, f"cell_\U0001f600_{number % 3}.py", "exec"))
        gc.collect(0)


def name_a_forgotten_stack(name: Callable[[], int]) -> None:
    ids = []
    for forgets in (False, True, False):
        ids.append(name())
        if forgets:
            WITHOUT_GIL.ForgetStacks()
    assert 0 < ids[0] == ids[1] < ids[2], ids


if sys.argv[3:] == ["forget"]:
    name_a_forgotten_stack(WITHOUT_GIL.CaptureStack)
    name_a_forgotten_stack(WITHOUT_GIL.SampleStack)
    sys.exit()
sys.setswitchinterval(1e-5)
probe()
probe_from_workers()
upload_later()
run_short_lived_code()
if sys.argv[3:] == ["spy"]:
    WITHOUT_GIL.StartSpying()
threads = [threading.Thread(target=job) for job in (work, work, work, run_short_lived_code)]
for thread in threads:
    thread.start()
asyncio.run(serve())
for thread in threads:
    thread.join()
WITHOUT_GIL.SaveStacks(sys.argv[2].encode())
sys.stdout.buffer.write("\n".join(lines).encode())
