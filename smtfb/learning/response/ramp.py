"""Ramp losses whose hopes succeed at the task and whose fears fail (Lawrence 2018, chapters 5 and 6)."""

from smtfb.learning.objective import Trial, hope_and_fear
from smtfb.learning.policy import Kind, Term


def ramp(trial: Trial[Kind]) -> list[Term[Kind]]:
    """Algorithm 2. It needs no references, and remembers the last best output that succeeded."""
    best, scores = trial.candidates.best, trial.candidates.scores
    success = trial.succeeds(best)
    if success is None:
        return []
    if success:
        trial.memory.hopes = [best.output]
        return hope_and_fear(best, trial.first(scores, succeeding=False))
    return hope_and_fear(trial.reach(trial.memory.hopes) or trial.first(scores, succeeding=True), best)


def rebol(trial: Trial[Kind]) -> list[Term[Kind]]:
    """Algorithm 3. Best outputs that succeed join the references, and a reachable reference is the first choice."""
    best, scores = trial.candidates.best, trial.candidates.scaled_scores
    success = trial.succeeds(best)
    if success is None:
        return []
    if success and best.output not in (*trial.example.references, *trial.memory.hopes):
        trial.memory.hopes.append(best.output)
    references = [*trial.example.references, *trial.memory.hopes]
    if success:
        return hope_and_fear(best, trial.first(scores + trial.cost(references), succeeding=False))
    hope = trial.reach([reference for reference in references if reference != best.output])
    return hope_and_fear(hope or trial.first(scores - trial.cost(references), succeeding=True), best)


def ramp_search(trial: Trial[Kind]) -> list[Term[Kind]]:
    """Chapter 6's RAMP (table 6.1): the likeliest success against the likeliest failure."""
    return hope_and_fear(_likeliest(trial, succeeding=True), _likeliest(trial, succeeding=False))


def ramp_tokens(trial: Trial[Kind]) -> list[Term[Kind]]:
    """RAMP+T (equations 6.6 to 6.8): towards the tokens that only the hope has, away from those that only the fear has.

    A log-linear model scores whole outputs, and what the two share cancels anyway, so for it this is `ramp_search`.
    """
    terms = ramp_search(trial)
    tokens = [term.candidate.output.split() for term in terms]
    return [
        term._replace(tokens=[float(token not in others) for token in own])
        for term, own, others in zip(terms, tokens, map(set, reversed(tokens)), strict=True)
    ]


def ramp1(trial: Trial[Kind]) -> list[Term[Kind]]:
    """The best output against the likeliest failure."""
    best = trial.candidates.best
    return [] if trial.succeeds(best) is None else hope_and_fear(best, _likeliest(trial, succeeding=False))


def ramp2(trial: Trial[Kind]) -> list[Term[Kind]]:
    """The likeliest success against the best output."""
    best = trial.candidates.best
    return [] if trial.succeeds(best) is None else hope_and_fear(_likeliest(trial, succeeding=True), best)


def _likeliest(trial: Trial[Kind], *, succeeding: bool) -> Kind | None:
    """From the k-best list if it has one, which is then stored; otherwise the one that was stored last."""
    stored = trial.memory.hopes if succeeding else trial.memory.fears
    if found := trial.first(trial.candidates.scores, succeeding=succeeding):
        stored[:] = [found.output]
    # Under a margin, a stored fear that has left the list is beaten.
    return found or (trial.reach(stored) if succeeding or trial.margin is None else None)
