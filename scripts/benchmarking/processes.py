"""Runs a program or a function in a process of its own, and measures it."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

SMTFB = (sys.executable, "-m", "smtfb")
NOTHING = Path(os.devnull)
_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10
"""In the unit of `ru_maxrss`."""

Value = TypeVar("Value")


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:7.2f} s CPU {self.wall:7.2f} s wall {self.megabytes:6.0f} MB"


def measure(command: Sequence[object], output: Path = NOTHING, stdin: Path = NOTHING, log: Path | None = None) -> Cost:
    """Standard error goes to `log`. Linux counts a parent's memory in its child's peak, so callers must stay small."""
    with (
        stdin.open("rb") as given,
        output.open("wb") as taken,
        tempfile.TemporaryFile() if log is None else log.open("w+b") as errors,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=given, stdout=taken, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()[-3000:].decode(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / _MEGABYTE)


def measure_call(function: Callable[..., Value], *arguments: object) -> tuple[Value, Cost]:
    """Calls it in a fresh process, so that all caches are cold and the memory is the call's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measured, function, *arguments).result()


def _measured(function: Callable[..., Value], *arguments: object) -> tuple[Value, Cost]:
    start = time.perf_counter()
    value = function(*arguments)
    return value, Cost(time.process_time(), time.perf_counter() - start, peak_so_far())


def peak_so_far(process: int | str = "self") -> float:
    """Of a process that is still running, in megabytes. Only Linux tells that of another process."""
    if process == "self" and sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MEGABYTE
    return status_megabytes("VmHWM", process)


def status_megabytes(field: str, process: int | str = "self") -> float:
    return int(Path(f"/proc/{process}/status").read_text().split(f"{field}:")[1].split()[0]) / 2**10


def write(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path
