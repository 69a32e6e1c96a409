"""What a policy makes of each entry of a log. It is decoded as it would be served, so the two cannot drift apart."""

from collections.abc import Sequence
from itertools import islice
from operator import call
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smtfb.decoding.results import Hypothesis, Scored
from smtfb.learning.counterfactual.candidates import UNREACHED, Candidates, Columns, Listed
from smtfb.learning.counterfactual.estimators import Evidence, Values
from smtfb.learning.counterfactual.forest_store import SHARD
from smtfb.learning.counterfactual.listing import Table
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.learning.counterfactual.reward_model import RewardModel
from smtfb.learning.logs.choices import Choices, ListedChoices
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.learning.logs.outputs import force_text
from smtfb.learning.logs.sampling import map_choices
from smtfb.parallel import Workers
from smtfb.progress import track
from smtfb.training.chart_model import ChartModel
from smtfb.training.model import Model


class Survey(NamedTuple):
    logbook: Logbook
    probabilities: Values
    """Under the sampling policy."""
    is_best: NDArray[np.bool_]
    reachable: NDArray[np.bool_]
    """For a model without forced decoding, whether the output is in its list."""
    tables: Sequence[Table] | None
    """Their scores are log probabilities. None if the policy is no list, and so has no direct method."""

    def evidence(self, entries: Numbers, *, best: bool, regressor: Any, seed: int, workers: Workers) -> Evidence:
        """For the sampling policy, or the one that gives the `best` output. The reward model sees only `entries`."""
        logbook = self.logbook
        assert logbook.log_propensities is not None
        with np.errstate(divide="ignore"):
            log_probabilities = np.log(self.is_best.astype(float) if best else self.probabilities)
        evidence = Evidence(logbook.rewards, log_probabilities - logbook.log_propensities)
        model = self.tables and RewardModel(logbook, self.tables, entries, workers, regressor=regressor, seed=seed)
        if not (self.tables and model and model.errors):
            return evidence.at(entries)
        predicted, expected = np.zeros((2, len(logbook)))
        found = workers.map(call, list(map(model.predictor, self.tables)))
        for table, predictions in zip(self.tables, found, strict=True):
            rows = table.load()
            means = predictions[rows.starts[:-1]] if best else rows.by_source(np.exp(rows.scores) * predictions)
            predicted[table.entries], expected[table.entries] = rows.of_logged(predictions, np.nan), means[rows.askers]
        return evidence._replace(predicted=predicted, expected=expected).at(entries)


class _Asked(NamedTuple):
    source: str
    outputs: list[str]


def survey(model: Model[Any], logbook: Logbook, definition: PolicyDefinition, folder: Path, workers: Workers) -> Survey:
    """The tables go in `folder`."""
    columns = Columns(model.dense_features if isinstance(model, ChartModel) else ())
    sources = range(logbook.source_count)

    def look(asked: _Asked, choices: Choices) -> tuple[list[float], Listed]:
        probabilities = {output: choices.probability(output) for output in dict.fromkeys(asked.outputs)}
        return [probabilities[output] for output in asked.outputs], _listed(model, choices, *asked, columns)

    questions = (_Asked(logbook.source(s), logbook.output_texts(logbook.entries_of(s))) for s in sources)
    seen = track(map_choices(model, definition, look, questions, workers), "decoding the log", len(sources))
    size = len(logbook)
    found = Survey(logbook, np.zeros(size), np.zeros(size, np.bool_), np.zeros(size, np.bool_), None)
    tables = []
    for start in sources[::SHARD]:
        own = np.array(sources[start : start + SHARD])
        entries = np.concatenate([logbook.entries_of(source) for source in own.tolist()])
        probabilities, lists = zip(*islice(seen, SHARD), strict=True)
        rows, table = Candidates.of(lists, columns), Table(folder / str(start), own, entries)
        rows.save(table.folder)
        found.probabilities[table.entries] = np.concatenate(probabilities)
        given = found.probabilities[table.entries] > 0
        found.is_best[table.entries] = given & (rows.logged == rows.starts[rows.askers])
        found.reachable[table.entries] = given | (rows.logged != UNREACHED)
        tables.append(table)
    return found if definition.over == "forest" else found._replace(tables=tables)


def _listed(model: Model[Any], choices: Choices, source: str, logged: Sequence[str], columns: Columns) -> Listed:
    """The policy's list, and then the logged outputs that it lacks but the model can produce."""
    found: list[Scored] = list(choices.result.hypotheses)
    shares = choices.probabilities.tolist() if isinstance(choices, ListedChoices) else [1.0]
    scores = [float(np.log(share)) if share else -np.inf for share in shares[: len(found)]]
    places, prepared = {}, None
    for output in dict.fromkeys(logged):
        own = choices.places(output) if isinstance(choices, ListedChoices) else []
        places[output] = own[0] if own else UNREACHED
        if not own and choices.result.words and isinstance(model, ChartModel):
            prepared = prepared or model.prepare(source)
            try:
                forced = force_text(model, prepared, output, model.weights)
            except (ValueError, OverflowError):  # Not in a parser's language, or too long to force.
                continue
            if len(forced):
                places[output] = len(found)
                found.append(Hypothesis(output, 0, forced, 0))
                scores.append(-np.inf)
    rows = Listed.of_outputs(found, columns, len(source.split()), [places[output] for output in logged])
    return rows._replace(scores=scores)
