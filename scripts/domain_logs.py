"""Simulated logs of the systems in `domain_shift.py`.

They are drawn from the forests that `smtfb.learn` will use, so that each source is searched once for all logs.
"""

import csv
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import smtfb
from domain_shift import Task
from recipe import lines
from smtfb.decoding.forests import kbest
from smtfb.learning.counterfactual.forest_store import ForestStore
from smtfb.learning.counterfactual.logbook import Logbook
from smtfb.learning.counterfactual.settings import LearnSettings
from smtfb.learning.counterfactual.shards import DecodedShard, decode_shards, shards_of
from smtfb.learning.logs.definition import definition_of
from smtfb.learning.logs.ratings import Rater, judge_by_bleu
from smtfb.learning.policy import softmax
from smtfb.parallel import Workers
from smtfb.pipeline.learn import open_logbook
from smtfb.storage.outputs import replacing

NOISE = 0.1
MIXED_ENTRIES = 20_000


def opened(path: Path) -> Any:
    """With the sparse features, so that one set of forests serves every run."""
    return smtfb.load(path).with_options(sparse=True)


def store_of(task: Task) -> ForestStore:
    return ForestStore(
        task.folder / "forests", LearnSettings.forest_edges, opened(task.baseline).weights, Workers(task.jobs)
    )


def read(path: Path) -> Iterator[dict[str, Any]]:
    return map(json.loads, lines(path))


def written(path: Path, entries: Iterable[dict[str, Any]]) -> Path:
    if not path.exists():
        with replacing(path) as draft, draft.open("w", encoding="utf-8") as stream:
            stream.writelines(f"{json.dumps(entry, ensure_ascii=False)}\n" for entry in entries)
    return path


def deterministic(task: Task) -> Path:
    return written(task.folder / "deterministic.jsonl", _entries(task, None))


def stochastic(task: Task, seed: int = 1, entries: int | None = None) -> Path:
    path = task.folder / f"stochastic{seed}{f'-{entries}' if entries else ''}.jsonl"
    return written(path, islice(_entries(task, np.random.default_rng(seed)), entries))


def stars(task: Task) -> Path:
    rater, random = Rater(NOISE, "stars"), np.random.default_rng(1)
    entries = (entry | {"reward": rater.rate(entry["reward"], random)} for entry in read(deterministic(task)))
    return written(task.folder / "stars.jsonl", entries)


def shuffled(task: Task) -> Path:
    entries = list(read(deterministic(task)))
    rewards = np.random.default_rng(1).permutation([entry["reward"] for entry in entries]).tolist()
    return written(task.folder / "shuffled.jsonl", (e | {"reward": r} for e, r in zip(entries, rewards, strict=True)))


def mixed(task: Task, other: Path) -> Path:
    """Every second output is the other model's. Its system's name keeps the fold, whose model decodes the source."""

    def entries() -> Iterator[dict[str, Any]]:
        model, references = smtfb.load(other), task.texts("train")[1]
        for number, entry in enumerate(islice(read(deterministic(task)), MIXED_ENTRIES)):
            if number % 2:
                output = model.translate(entry["source"])
                rating = judge_by_bleu(output, [model.read_output(references[entry["id"] - 1])])
                entry |= {"output": output, "system": f"other, {entry['system']}", **rating}
            yield entry

    return written(task.folder / "mixed.jsonl", entries())


def spreadsheet(task: Task) -> smtfb.Log:
    """As a spreadsheet in a French locale saves it."""
    columns = {"source": "Texte", "output": "Traduction", "reward": "Note", "system": "Système"}
    with (path := task.folder / "deterministic.csv").open("w", encoding="utf-8-sig", newline="") as stream:
        rows = csv.writer(stream, delimiter=";")
        rows.writerow(columns.values())
        for entry in read(deterministic(task)):
            rows.writerow([entry["source"], entry["output"], str(entry["reward"]).replace(".", ","), entry["system"]])
    return smtfb.Log(path, columns=columns)


def decoded_shards(task: Task, logbook: Logbook) -> list[DecodedShard]:
    model = opened(task.baseline)
    return decode_shards(shards_of(logbook, model, stand_ins(task)), store_of(task))


def stand_ins(task: Task) -> dict[str, Any]:
    models = {system: opened(path) for system, path, _ in task.loggers()}
    return models | {f"other, {system}": model for system, model in models.items()}


def _entries(task: Task, random: np.random.Generator | None) -> Iterator[dict[str, Any]]:
    """In the order of the sources' first lines."""
    sources, references = task.texts("train")
    unrated = [
        {"id": line + 1, "source": sources[line], "output": "", "system": system, "reward": 0}
        for system, _, numbers in task.loggers()
        for line in numbers
    ]
    logbook, baseline = open_logbook(smtfb.Log(unrated)), opened(task.baseline)
    definition, store = definition_of(baseline), store_of(task)
    for shard in shards_of(logbook, baseline, stand_ins(task)):
        model: Any = shard.texts.model
        forests = store.file(shard.texts).open()
        for place, source in enumerate(shard.sources.tolist()):
            found = kbest(forests[place], model.weights, 1 if random is None else definition.k)
            shares = softmax(definition.alpha * np.array(found.scores))
            for number in logbook.entries_of(source).tolist():
                entry = dict(logbook[number].fields)
                drawn = 0 if random is None or not len(found) else int(random.choice(len(shares), p=shares))
                output = model.write_stored(logbook.source(source), found, drawn) if len(found) else ""
                rating = judge_by_bleu(model.read_output(output), [model.read_output(references[entry["id"] - 1])])
                entry |= {"output": output, **rating}
                yield entry if random is None else entry | {"propensity": shares[drawn] if len(found) else 1}
