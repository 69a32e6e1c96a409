"""Scores of whole outputs, with their uncertainty: what `smtfb score` prints."""

import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from smtfb.errors import InputError
from smtfb.metrics.reported import metric_named
from smtfb.metrics.significance import approximate_randomization, bootstrap_interval
from smtfb.progress import log
from smtfb.text.conventions import evidence_against
from smtfb.text.lines import Text, TextFile, lines_of, name_of, read_parallel
from smtfb.text.tokenizer import composed

MAX_SAMPLES = 1_000_000


@dataclass(frozen=True)
class Score:
    output: str
    """The output's name."""
    metric: str
    score: float
    low: float
    high: float
    """The ends of the 95% confidence interval."""
    p_value: float | None
    """Of the difference from the first output; None for that one."""
    details: dict[str, float]
    signature: str


def score(
    outputs: Sequence[Text] | str | os.PathLike[str],
    references: Sequence[Text] | str | os.PathLike[str],
    metric: str = "bleu",
    *,
    tokenized: bool = False,
    lowercase: bool = False,
    resamples: int = 1000,
    trials: int = 10_000,
    seed: int = 1,
) -> list[Score]:
    """Score each output against all references. Each output and each reference is a path or a list of lines."""
    if not (1 <= resamples <= MAX_SAMPLES and 1 <= trials <= MAX_SAMPLES):
        raise InputError(f"--resamples and --trials must be from 1 to {MAX_SAMPLES:,}")
    measure = metric_named(metric, tokenized=tokenized, lowercase=lowercase)
    reference_texts, output_texts = _texts(references, "reference"), _texts(outputs, "output")
    names, contents = _read(reference_texts, output_texts)
    if metric == "bleu":
        _warn_of_other_form(names, contents, tokenized)
    if not tokenized:
        contents = [list(map(composed, lines)) for lines in contents]
    first = len(reference_texts)
    tables = measure.statistics(contents[first:], contents[:first])
    scores = []
    for index, (name, table) in enumerate(zip(names[first:], tables, strict=True)):
        summed = table.sum(axis=0)
        low, high = bootstrap_interval(table, measure.scores, resamples, seed)
        p_value = approximate_randomization(tables[0], table, measure.scores, trials, seed) if index else None
        details, signature = measure.details(summed), measure.signature(first)
        value = float(measure.scores(summed[None])[0])
        scores.append(Score(name, metric, value, low, high, p_value, details, signature))
    return scores


def mean_and_spread(scores: Sequence[Score]) -> tuple[float, float]:
    """The mean and the sample standard deviation of two or more scores, such as those of several seeds."""
    values = [each.score for each in scores]
    return statistics.fmean(values), statistics.stdev(values)


def _texts(given: Sequence[Text] | str | os.PathLike[str], role: str) -> list[Text]:
    texts: list[Text] = [given] if isinstance(given, str | os.PathLike | TextFile) else list(given)
    if not texts:
        raise InputError(f"scoring needs at least one {role}")
    return texts


def _read(references: Sequence[Text], outputs: Sequence[Text]) -> tuple[list[str], Sequence[list[str]]]:
    texts = [*references, *outputs]
    if sum(isinstance(lines, TextFile) and lines.path == "-" for lines in map(lines_of, texts)) > 1:
        raise InputError("standard input can be read only once; give - for one file at most")
    roles = [*_roles("reference", len(references)), *_roles("output", len(outputs))]
    names = list(map(name_of, texts, roles))
    contents = read_parallel(texts, roles)
    if not contents[0]:
        raise InputError(f"{names[0]} is empty; there is nothing to score")
    return names, contents


def _roles(role: str, count: int) -> list[str]:
    return [role] if count == 1 else [f"{role} no. {number}" for number in range(1, count + 1)]


def _warn_of_other_form(names: Sequence[str], contents: Sequence[Sequence[str]], tokenized: bool) -> None:
    """Only a warning, since the score is still the one that sacreBLEU gives under this signature."""
    advice = "looks raw; leave out --tokenized" if tokenized else "looks tokenised; add --tokenized"
    for name, lines in zip(names, contents, strict=True):
        if evidence_against(lines, tokenized):
            log.warning("Warning: %s %s", name, advice)
