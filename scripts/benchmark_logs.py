"""Multi30k de-en: what each sampling policy explores and costs, and how fast logs are read and written."""

import csv
import time
import tracemalloc
from collections import deque
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import multi30k_tuning
import recipe
import smtfb
from recipe import lines, print_table
from smtfb.learning.logs.appending import Appender
from smtfb.training.model import Model

ENTRIES = 100_000


def main() -> None:
    given = recipe.options(__doc__, "work").parse_args()
    corpus, work = given.data / "multi30k", given.work / "logs"
    work.mkdir(parents=True, exist_ok=True)
    model = smtfb.load(multi30k_tuning.tuned(corpus, given.work / "multi30k", "train", 1, given.jobs))
    texts = {"source": lines(corpus / "dev.de"), "reference": lines(corpus / "dev.en")}
    best = model.translate(texts["source"], jobs=given.jobs)  # Also fills the rule cache, for all rows alike.
    rows = [policy_row(model, texts, best, work, over) for over in (None, "strings", "derivations", "forest")]
    print_table("Policies", ["Policy", "Shows the best output", "Mean reward", "CPU ms a sentence"], rows)
    print_table("Files", ["Job", "Entries a CPU second", "Peak heap, kB"], file_rows(work / "strings.jsonl"))


def policy_row(model: Model[Any], texts: dict[str, Any], best: list[str], work: Path, over: str | None) -> list[object]:
    path, policy = work / f"{over or 'best'}.jsonl", "stochastic" if over else "deterministic"
    started = time.process_time()
    simulated = smtfb.simulate_log(model, **texts, output=path, policy=policy, policy_over=over, force=True, jobs=1)
    milliseconds = 1000 * (time.process_time() - started) / simulated.entries
    share = fmean(entry.output == best[entry.fields["id"] - 1] for entry in smtfb.Log(path))
    return [over or "best output", f"{share:.0%}", f"{simulated.mean_reward:.3f}", milliseconds]


def file_rows(sample: Path) -> list[list[object]]:
    entries = [entry.fields for entry in islice(cycle(smtfb.Log(sample)), ENTRIES)]
    appended, table = sample.with_name("long.jsonl"), sample.with_name("long.csv")
    appended.unlink(missing_ok=True)
    started = time.process_time()
    appender = Appender(appended, durable=False).ready()
    deque(map(appender.append, entries), 0)
    rows: list[list[object]] = [["append", _rate(started), ""]]
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "source", "output", "reward", "propensity"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(entries)
    for path in appended, table:
        started = time.process_time()
        deque(smtfb.Log(path), 0)
        rate = _rate(started)
        tracemalloc.start()
        deque(smtfb.Log(path), 0)
        rows.append([f"read {path.suffix}", rate, tracemalloc.get_traced_memory()[1] // 1000])
        tracemalloc.stop()
    return rows


def _rate(started: float) -> str:
    return f"{ENTRIES / (time.process_time() - started):,.0f}"


if __name__ == "__main__":
    recipe.run(main)
