"""Makes logs: from a live model, from ratings that came later, or from references."""

import json
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from smtfb.decoding.results import Tally
from smtfb.errors import InputError, excerpt
from smtfb.learning.examples import Example
from smtfb.learning.logs.appending import Appender, json_line
from smtfb.learning.logs.definition import PolicyDefinition, definition_of
from smtfb.learning.logs.entries import RewardRange, checked_range
from smtfb.learning.logs.joining import Join, Joined
from smtfb.learning.logs.ratings import Judge, Rater, judge_by_bleu, judge_by_position
from smtfb.learning.logs.reading import Log, LogOrSource, as_log
from smtfb.learning.logs.recording import Recorder
from smtfb.learning.logs.records import Records, RecordSource
from smtfb.learning.logs.simulation import SIMULATED, Simulation
from smtfb.parallel import ClusterAddress, Workers
from smtfb.pipeline.inputs import Texts, each_text, examples_digest, paths_among, read_examples
from smtfb.pipeline.load import ModelOrPath, opened
from smtfb.progress import log as report
from smtfb.progress import track
from smtfb.storage.outputs import open_compressed, whole_output
from smtfb.text.lines import StrPath, Text, TextFile
from smtfb.training.model import Model

POLICIES = ("deterministic", "stochastic")


class Simulated(NamedTuple):
    entries: int
    mean_reward: float


def recorder(
    model: ModelOrPath,
    log: StrPath | None,
    *,
    sample: bool = False,
    policy_over: str | None = None,
    policy_size: int | None = None,
    alpha: float | None = None,
    seed: int = 1,
) -> Recorder:
    """Its `translate(line, id=None)` appends to the log, and returns the `output`, `id` and `propensity`."""
    loaded = opened(model)
    return Recorder(
        loaded, log, sampling_policy(loaded, sample, policy_over, policy_size, alpha, "--sample"), seed=seed
    )


def sampling_policy(
    model: Model[Any], sample: bool, over: str | None, k: int | None, alpha: float | None, switch: str
) -> PolicyDefinition | None:
    """None for best outputs. `switch` is the option that turns sampling on."""
    if not sample:
        if (over, k, alpha) != (None, None, None):
            raise InputError(f"--alpha, --policy-over and --policy-size say how to sample; add {switch}")
        return None
    definition = definition_of(model, over=over, k=k, alpha=alpha)
    report.info("sampling from %s", definition)
    return definition


def join_log(
    log: LogOrSource,
    *,
    ratings: RecordSource,
    output: StrPath,
    columns: Mapping[str, str] | None = None,
    reward_range: RewardRange | None = None,
    repeats: str = "mean",
    force: bool = False,
) -> Joined:
    """Write the log with the ratings that have its entries' ids. `columns` and `reward_range` are the ratings'.

    Several ratings of one id give their `mean`, the `last`, or an entry `each`.
    """
    _check_name(output)
    entries, rows = as_log(log), Records(ratings, ("id", "reward"), columns=columns, role="ratings")
    with whole_output(output, force=force, inputs=paths_among(entries.path, ratings), is_ours=_is_joined) as work:
        join = Join(entries, rows, checked_range(reward_range), repeats)
        _write(map(json_line, join), work.result, output)
    return join.report()


def simulate_log(
    model: ModelOrPath,
    *,
    source: Text,
    reference: Texts,
    output: StrPath,
    policy: str = "deterministic",
    policy_over: str | None = None,
    policy_size: int | None = None,
    alpha: float | None = None,
    noise: float = 0.0,
    scale: str = "continuous",
    statements: bool = False,
    error_rate: float = 0.0,
    seed: int = 1,
    force: bool = False,
    jobs: int | None = None,
    cluster: ClusterAddress = None,
) -> Simulated:
    """Log one output for each source, rated by sentence BLEU, or for a parser by exact match and token by token.

    With `statements`, each statement of a parse is judged instead, and wrongly with the probability `error_rate`.
    """
    if policy not in POLICIES:
        raise InputError(f"--policy takes {' or '.join(POLICIES)}, not {excerpt(str(policy))}")
    if not (references := each_text(reference)):
        raise InputError("simulated ratings need a --reference")
    _check_name(output)
    loaded, rater = opened(model), Rater(noise, scale)
    definition = sampling_policy(loaded, policy == "stochastic", policy_over, policy_size, alpha, "--policy stochastic")
    simulation = Simulation(loaded, definition, _judge(loaded, rater, statements, error_rate), rater, seed)
    read = read_examples(loaded, source, references, None)
    examples = [example for example in read.examples if example.source.strip()]
    key = _key(simulation, examples)
    inputs = paths_among(loaded, source, *references)
    with whole_output(output, force=force, inputs=inputs, key=key, is_ours=_is_simulated) as work:
        so_far = work.checkpoints / "log.jsonl"
        with loaded.workers(jobs, cluster) as workers:
            _simulate(simulation, examples, so_far, Tally(read.name), workers)
        simulated = _summary(so_far, read.name)
        with so_far.open("rb") as lines:
            _write(lines, work.result, output)
    report.info("%s: %s entries, with a mean reward of %.3f", output, f"{simulated.entries:,}", simulated.mean_reward)
    return simulated


def _judge(model: Model[Any], rater: Rater, statements: bool, error_rate: float) -> Judge:
    if statements:
        from smtfb.semantic.feedback.judge import statement_judge

        if rater != Rater():
            raise InputError("a statement gets Yes or No, so --noise and --scale do not apply; give --error-rate")
        return statement_judge(model, error_rate)
    if error_rate:
        raise InputError("--error-rate is that of the verdicts on statements; add --statements, or give --noise")
    return judge_by_position if model.manifest.kind == "parser" else judge_by_bleu


def _key(simulation: Simulation, examples: Sequence[Example]) -> dict[str, object]:
    return {
        "model": simulation.model.digest,
        **simulation.model.options.search,
        "source or reference": examples_digest(examples),
        "policy": simulation.definition and simulation.definition.as_object(),
        "judge": getattr(simulation.judge, "func", simulation.judge).__name__,
        **getattr(simulation.judge, "keywords", {}),
        "seed": simulation.seed,
        **asdict(simulation.rater),
    }


def _simulate(simulation: Simulation, examples: Sequence[Example], path: Path, tally: Tally, workers: Workers) -> None:
    """Go on from the last entry in `path`."""
    appender = Appender(path, durable=False).ready()
    done = max((entry.fields["id"] for entry in deque(Log(path).all_entries(), 1)), default=0)
    rest = [example for example in examples if example.line >= done]
    for line, counts, entry in track(simulation.run(rest, workers), "logging", len(rest)):
        tally.count(counts, line)
        if entry:
            appender.append(entry)
    tally.report()
    if tally.refused:
        report.warning("%s: %d lines, named above, were skipped", tally.name, tally.refused)


def _summary(path: Path, source: str) -> Simulated:
    if not (rewards := [entry.reward or 0.0 for entry in Log(path).all_entries()]):
        raise InputError(f"{source} has no line that can be logged")
    return Simulated(len(rewards), sum(rewards) / len(rewards))


def _check_name(output: StrPath) -> None:
    if str(output) == "-" or {".csv", ".tsv"} & set(Path(str(output).lower()).suffixes[-2:]):
        raise InputError(f"a log is written to a file as JSON Lines, so --output cannot be {output}; call it LOG.jsonl")


def _write(lines: Iterable[bytes], path: Path, output: StrPath) -> None:
    with open_compressed(path, like=output) as stream:
        stream.writelines(lines)


def _first_fields(path: Path) -> Mapping[str, object]:
    try:
        return dict(json.loads(next(iter(TextFile(path)))))
    except (StopIteration, ValueError, TypeError):
        return {}


def _is_simulated(path: Path) -> bool:
    """A live log cannot be made again, so nothing replaces one."""
    return SIMULATED in _first_fields(path)


def _is_joined(path: Path) -> bool:
    """Unlike a live log, it has a rating."""
    if not {"id", "source", "output"} <= _first_fields(path).keys():
        return False
    return any(entry.reward is not None for entry in Log(path).all_entries())
