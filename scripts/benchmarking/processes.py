"""Runs a program and measures it. Linux counts a parent's memory in its child's peak, so callers must stay small."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

SMTFB = (sys.executable, "-m", "smtfb")
NOTHING = Path(os.devnull)


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:7.2f} s CPU {self.wall:7.2f} s wall {self.megabytes:6.0f} MB"


def measure(command: Sequence[object], output: Path = NOTHING, stdin: Path = NOTHING, log: Path | None = None) -> Cost:
    """Standard error goes to `log`."""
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
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(usage.ru_utime + usage.ru_stime, wall, megabytes)


def peak_so_far(process: int) -> float:
    """Of a process that is still running, in megabytes."""
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) / 2**10


def write(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path
