"""Ramp losses whose hopes succeed at the task and whose fears fail (Lawrence 2018, chapter 5)."""

from smtfb.learning.objective import Trial, hope_and_fear
from smtfb.learning.policy import Kind, Term


def ramp(trial: Trial[Kind]) -> list[Term[Kind]]:
    """Algorithm 2. It needs no references, and remembers the last best output that succeeded."""
    best, scores = trial.candidates.best, trial.candidates.scores
    success = trial.succeeds(best)
    if success is None:
        return []
    if success:
        trial.memory[:] = [best.output]
        return hope_and_fear(best, trial.first(scores, succeeding=False))
    return hope_and_fear(trial.reach(trial.memory) or trial.first(scores, succeeding=True), best)


def rebol(trial: Trial[Kind]) -> list[Term[Kind]]:
    """Algorithm 3. Best outputs that succeed join the references, and a reachable reference is the first choice."""
    best, scores = trial.candidates.best, trial.candidates.scaled_scores
    success = trial.succeeds(best)
    if success is None:
        return []
    if success and best.output not in (*trial.example.references, *trial.memory):
        trial.memory.append(best.output)
    references = [*trial.example.references, *trial.memory]
    if success:
        return hope_and_fear(best, trial.first(scores + trial.cost(references), succeeding=False))
    hope = trial.reach([reference for reference in references if reference != best.output])
    return hope_and_fear(hope or trial.first(scores - trial.cost(references), succeeding=True), best)
