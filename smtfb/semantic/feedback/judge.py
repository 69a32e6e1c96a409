"""A simulated person who fills in the form of statements, knowing the gold parse."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from smtfb.errors import InputError
from smtfb.learning.logs.ratings import Judge
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.language import Language
from smtfb.semantic.nlmaps.statements import has_statements, judged_fields, statements_of


def statement_judge(model: object, error_rate: float) -> Judge:
    if not isinstance(model, AnyParser) or not has_statements(model.language):
        raise InputError("only parses of the language nlmaps have statements; leave out --statements")
    if not 0 <= error_rate <= 0.5:
        raise InputError(f"--error-rate is a probability from 0 to 0.5, not {error_rate}")
    return partial(judge_by_statements, model.language, error_rate=error_rate)


def judge_by_statements(
    language: Language, output: str, references: Sequence[str], random: np.random.Generator, *, error_rate: float
) -> dict[str, Any]:
    """A statement is right if the closest gold parse makes it. As on the form, one that is missing goes unnoticed."""
    if (tree := language.delinearize(output.split())) is None:
        return {"reward": 0.0}
    claims = [statement.claim for statement in statements_of(language, tree)]
    trees = filter(None, (language.delinearize(reference.split()) for reference in references))
    golds = [{statement.claim for statement in statements_of(language, gold)} for gold in trees]
    gold = max(golds, key=lambda made: len(made.intersection(claims)), default=set())
    return judged_fields(language, tree, {claim: (claim in gold) != (random.random() < error_rate) for claim in claims})
