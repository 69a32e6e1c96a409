"""The search of cdec and of Moses2, timed without their loading."""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarking.processes import measure, peak_so_far
from benchmarking.shared_model import SharedModel


class Point(NamedTuple):
    """One setting of one decoder."""

    pop_limit: int
    seconds: float
    score: float
    megabytes: float
    outputs: list[str]


def cdec_search(cdec: Path, model: SharedModel, pop_limit: int, k: int = 1, segments: str = "test.sgm") -> Point:
    """The time is the sum of cdec's own timer, which starts after a sentence's grammar is read.

    Its k-best lists are left in `cdec.kbest`.
    """
    command = [cdec / "decoder/cdec", "-c", model / "cdec.ini", "-K", pop_limit, "-k", k, *(["-r"] if k > 1 else [])]
    cost = measure(command, model / "cdec.kbest", model / segments, model / "cdec.log")
    log = (model / "cdec.log").read_text("utf-8", errors="replace")
    seconds = sum(map(float, re.findall(r"^Translation: (\S+) secs", log, re.MULTILINE)))
    best: dict[str, list[str]] = {}
    with (model / "cdec.kbest").open(encoding="utf-8") as lines:
        for line in lines:
            fields = line.split(" ||| ")
            best.setdefault(fields[0], fields)
    score = fmean(float(fields[-1]) for fields in best.values())
    return Point(pop_limit, seconds, score, cost.megabytes, [fields[1] for fields in best.values()])


def moses_search(moses: Path, model: SharedModel, pop_limit: int) -> Point:
    """Input is held back until the model is loaded, and the clock is read again before Moses2 frees it."""
    command = [moses, "-f", model / "moses.ini", "-threads", 1, "-cube-pruning-pop-limit", pop_limit]
    command += ["-stack", max(200, pop_limit), "-output-hypo-score"]
    text = (model / "test.de").read_bytes()
    pipe = subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, stderr=pipe) as process:
        assert process.stdin and process.stdout and process.stderr
        if not any(line.startswith(b"RUN BATCH") for line in process.stderr):
            sys.exit(f"{moses} could not load {model / 'moses.ini'}")
        loaded = _processor_seconds(process.pid)
        threading.Thread(target=process.stderr.read, daemon=True).start()
        threading.Thread(target=lambda stream=process.stdin: (stream.write(text), stream.flush())).start()
        lines = [process.stdout.readline().decode().split() for _ in range(text.count(b"\n"))]
        seconds = _processor_seconds(process.pid) - loaded
        peak = peak_so_far(process.pid)
        process.kill()
    outputs = [" ".join(word for word in line[1:] if word not in ("<s>", "</s>")) for line in lines]
    return Point(pop_limit, seconds, fmean(float(line[0]) for line in lines), peak, outputs)


def _processor_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
