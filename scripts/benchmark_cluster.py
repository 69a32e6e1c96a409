"""Multi30k de-en: each command on threads, and on as many single-threaded Dask workers on loopback. Needs Linux."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from distributed import LocalCluster

import multi30k_tuning
import recipe
import smtfb
from benchmarking.processes import measure_call, peak_so_far, write
from recipe import lines, made, print_table
from smtfb.parallel import usable_cores

LINES = 10_000
ENTRIES = 25_000, 100_000

Job = Callable[..., object]


def main() -> None:
    given = recipe.options(__doc__, "work").parse_args()
    corpus, jobs = given.data / "multi30k", given.jobs or usable_cores()
    model = multi30k_tuning.tuned(corpus, given.work / "multi30k", "train", 1, jobs)
    texts = {"source": lines(corpus / "train.de")[:LINES], "reference": lines(corpus / "train.en")[:LINES]}
    dev = {"source": lines(corpus / "dev.de"), "reference": lines(corpus / "dev.en"), "epochs": 2}
    log = made(given.work / "cluster.jsonl", smtfb.simulate_log, model, **texts, jobs=jobs)

    def translate(output: Path, **where: Any) -> None:
        output.write_text("\n".join(smtfb.load(model).translate(texts["source"], **where)), "utf-8")

    def calling(function: Job, **options: Any) -> Job:
        return lambda **where: function(model, **options, **where)

    cases = {
        f"`translate`, {LINES:,} lines": translate,
        f"`log simulate`, {LINES:,} lines": calling(smtfb.simulate_log, **texts),
        f"`learn`, {LINES:,} entries, 3 epochs": calling(smtfb.learn, log=log, epochs=3),
        "`tune --algo mira`, 1,014 lines, 2 epochs": calling(smtfb.tune, algo="mira", **dev),
        "`--algo rampion`": calling(smtfb.tune, algo="rampion", **dev),
        "`--algo rampion --batch-size 128`": calling(smtfb.tune, algo="rampion", batch_size=128, **dev),
    }
    with LocalCluster(n_workers=jobs, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        rows = [[name, *compared(job, jobs, cluster, given.work)] for name, job in cases.items()]
        costs = [measure_call(coordinating, model, size, cluster.scheduler_address, given.work)[0] for size in ENTRIES]
    header = ["", "Threads, s", "Cluster, s", "Coordinator and scheduler, CPU s", "Traffic, MB", "Same bytes"]
    print_table(f"{jobs} threads against {jobs} workers", header, rows)
    print_table("The coordinator of `learn`", ["Entries", "CPU s to the first epoch", "An epoch", "Peak MB"], costs)


def coordinating(model: Path, entries: int, address: str, work: Path) -> list[object]:
    """A synthetic log of very short sources spares the workers, and costs the coordinator as much as any other."""
    random, clocks = Random(1), []
    log = (
        {"source": f"ein hund {n}", "output": f"{random.choice(['a', 'one'])} dog {n}", "reward": random.random()}
        for n in range(entries)
    )
    with TemporaryDirectory(dir=work) as folder:
        path = write(Path(folder, "log.jsonl"), map(json.dumps, log))
        options = {"epochs": 2, "forest_edges": 100, "on_epoch": lambda _row: clocks.append(time.process_time())}
        smtfb.learn(model, log=path, output=Path(folder, "learnt"), cluster=address, **options)
    return [f"{entries:,}", clocks[0], (clocks[-1] - clocks[0]) / (len(clocks) - 1), peak_so_far()]


def compared(job: Job, jobs: int, cluster: LocalCluster, work: Path) -> list[object]:
    with TemporaryDirectory(dir=work) as folder:
        here, there = Path(folder, "here"), Path(folder, "there")
        local = spent(lambda: job(output=here, jobs=jobs))
        remote = spent(lambda: job(output=there, cluster=cluster))
        return [local[0], *remote, "yes" if contents(here) == contents(there) else "NO"]


def spent(job: Callable[[], object]) -> list[float]:
    """Wall seconds, this process's CPU seconds, and megabytes over loopback."""

    def now() -> tuple[float, ...]:
        return time.perf_counter(), time.process_time(), psutil.net_io_counters(pernic=True)["lo"].bytes_sent / 1e6

    before = now()
    job()
    return [end - start for start, end in zip(before, now(), strict=True)]


def contents(path: Path) -> dict[Path, bytes]:
    return {file.relative_to(path): file.read_bytes() for file in (path, *path.rglob("*")) if file.is_file()}


if __name__ == "__main__":
    recipe.run(main)
