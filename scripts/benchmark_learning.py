"""Time, memory and disk of cDC on the TED log. It uses the work folder of `learning_from_logs.py`, and Linux."""

import statistics
import threading
import time
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import domain_logs as logs
import smtfb
from benchmarking.processes import measure_call, peak_so_far, status_megabytes
from domain_shift import Task
from recipe import options, print_table, run
from smtfb.pipeline.learn import open_logbook


def measure(task: Task, log: Path, cold: bool) -> list[object]:
    heap, rows, started = [0.0], [], time.perf_counter()

    def watch() -> None:
        while True:
            heap[0] = max(heap[0], status_megabytes("RssAnon"))  # Resident memory that no file backs.
            time.sleep(0.05)

    def on_epoch(_row: dict[str, float]) -> None:
        rows.append((time.perf_counter(), time.process_time()))

    threading.Thread(target=watch, daemon=True).start()
    with TemporaryDirectory(dir=task.folder) as folder:
        store = Path(folder, "forests") if cold else logs.store_of(task).folder
        shared = {"work_dir": store, "stand_ins": logs.stand_ins(task), "jobs": task.jobs, "on_epoch": on_epoch}
        smtfb.learn(logs.opened(task.baseline), log=log, algo="cdc", output=Path(folder, "learnt"), **shared)
        disk = sum(file.stat().st_size for file in store.rglob("*") if file.is_file()) if cold else None
    walls, cpus = ([later - earlier for earlier, later in pairwise(c)] for c in zip(*rows, strict=True))
    times = (rows[0][0] - started, rows[0][1]), (statistics.median(walls), statistics.median(cpus))
    cells = [f"{wall:.1f} ({cpu:.1f})" for wall, cpu in times]
    return [*cells, f"{heap[0]:.0f}", f"{peak_so_far():.0f}", f"{disk / 1e6:,.0f}" if disk else ""]


def main() -> None:
    given = options(__doc__, "work/logs").parse_args()
    task, rows = Task("ted", True, given.data, given.work, given.jobs), []
    whole = logs.deterministic(task)
    for entries, cold in (5000, True), (5000, False), (50_000, False), (None, False):
        log = (
            logs.written(task.folder / f"first{entries}.jsonl", islice(logs.read(whole), entries)) if entries else whole
        )
        logbook = open_logbook(smtfb.Log(log))
        logs.decoded_shards(task, logbook)
        rows.append([f"{len(logbook):,}", "no" if cold else "yes", *measure_call(measure, task, log, cold)[0]])
    header = [
        "entries",
        "forests kept",
        "to the first epoch",
        "an epoch",
        "peak heap, MB",
        "peak resident, MB",
        "disk, MB",
    ]
    print_table("cDC without a dev set: seconds (CPU seconds)", header, rows)
    files = {path for shard in logs.decoded_shards(task, logbook) for path in (shard.forests.path, shard.logged.path)}
    print(f"\nThe whole log's forests take {sum(file.stat().st_size for file in files) / 1e9:.1f} GB.")


if __name__ == "__main__":
    run(main)
