"""From a model and a definition of its policy to its choices for each source."""

from collections.abc import Iterable, Iterator
from typing import Any

from smtfb.learning.logs.choices import Choices, ListedChoices
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.training.model import Model


def choices_for(model: Model[Any], definition: PolicyDefinition, source: str) -> Choices:
    return ListedChoices(model, model.decode(source, definition.k, distinct=definition.distinct), definition.alpha)


def stream_choices(
    model: Model[Any], definition: PolicyDefinition, sources: Iterable[str], jobs: int | None = None
) -> Iterator[Choices]:
    results = model.stream(sources, definition.k, distinct=definition.distinct, jobs=jobs)
    return (ListedChoices(model, result, definition.alpha) for result in results)
