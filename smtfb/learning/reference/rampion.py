"""RAMPION (Gimpel and Smith 2012)."""

from smtfb.learning.objective import Trial, hope_and_fear
from smtfb.learning.policy import Kind, Term


def rampion(trial: Trial[Kind]) -> list[Term[Kind]]:
    """Lawrence (2018), algorithm 1: the best output is the hope if it is a reference, else the fear."""
    candidates, references = trial.candidates, trial.example.references
    cost = trial.cost(references)
    if candidates.best.output in references:
        return hope_and_fear(candidates.best, next(candidates.ranked(candidates.scaled_scores + cost)))
    return hope_and_fear(next(candidates.ranked(candidates.scaled_scores - cost)), candidates.best)
