"""The one definition of a model's sampling policy, which logging, learning and estimation share."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from smtfb.decoding.limits import MAX_KBEST
from smtfb.decoding.weights import is_sparse
from smtfb.errors import InputError, excerpt
from smtfb.training.chart_model import ChartModel
from smtfb.training.model import Model

DEFAULT_K = {"strings": 50, "derivations": 1000, "forest": 2000}
POLICY = "policy"
"""The key of a definition in an entry of a log, and in the record of the run that learnt a model."""

_SHARPNESS = 1.6
"""Alpha times the language models' weight. On Multi30k and TED, the best of 50 strings then has about 0.3."""
_LEAST_SHARE = 0.04
"""Of all dense weights. Language models with less than that do not set the scale of the scores."""


@dataclass(frozen=True)
class PolicyDefinition:
    """An output is drawn with a probability proportional to exp(alpha * score), from one of three sets.

    - `strings`: the k best distinct outputs, each scored by its best derivation.
    - `derivations`: the k best derivations; an output has the sum of its own (Lawrence 2018, with k = 1,000).
    - `forest`: all derivations of the forest, pruned to about k edges; an output has the sum of its own.
    """

    over: str = "strings"
    k: int = DEFAULT_K["strings"]
    alpha: float = 1.0

    def __post_init__(self) -> None:
        if self.over not in DEFAULT_K:
            raise InputError(f"--policy-over takes {', '.join(DEFAULT_K)}, not {excerpt(str(self.over))}")
        if not isinstance(self.k, int) or not 1 <= self.k <= MAX_KBEST:
            raise InputError(f"the policy's size must be a whole number from 1 to {MAX_KBEST:,}, not {self.k}")
        if not 0 < self.alpha <= 1e9:
            raise InputError(f"--alpha must be above 0 and at most 1e9, not {self.alpha}")

    def __str__(self) -> str:
        sets = {"strings": "the {:,} best strings", "derivations": "the {:,} best derivations"}
        return f"{sets.get(self.over, 'a forest of {:,} edges').format(self.k)}, with alpha {self.alpha:g}"

    @property
    def distinct(self) -> bool:
        """Whether its k-best list holds each output once."""
        return self.over == "strings"

    def as_object(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def recorded_in(cls, fields: Mapping[str, Any]) -> "PolicyDefinition | None":
        """That of an entry's fields or of a run's record. Another system's `policy` means something else."""
        try:
            return cls(**fields[POLICY])
        except (KeyError, TypeError, InputError):
            return None


def definition_of(
    model: Model[Any], *, over: str | None = None, k: int | None = None, alpha: float | None = None
) -> PolicyDefinition:
    """The model's own policy, with whatever is given in place of its parts.

    A model stores one in the record of the run that made its weights, so it lapses when they are tuned or replaced.
    """
    runs = model.manifest.tuning if model.options.weights is None else []
    own = (PolicyDefinition.recorded_in(runs[-1]) if runs else None) or PolicyDefinition(alpha=default_alpha(model))
    over = over or own.over
    if over == "forest" and model.manifest.kind != "translator":
        raise InputError("a parser's search keeps a list, not a forest; give --policy-over strings or derivations")
    if k is None:
        k = own.k if over == own.over else DEFAULT_K.get(over, own.k)
    return PolicyDefinition(over, k, own.alpha if alpha is None else float(alpha))


def default_alpha(model: Model[Any]) -> float:
    """Parsers are trained for likelihood, so their scores are log probabilities. A translator's have any scale."""
    if model.manifest.kind != "translator" or not isinstance(model, ChartModel):
        return 1.0
    dense = {name: abs(model.weights[name]) for name in model.dense_features if not is_sparse(name)}
    language_models = [dense[name] for name in dense if name.startswith("LanguageModel") and "OOV" not in name]
    scale = max(math.fsum(language_models), _LEAST_SHARE * math.fsum(dense.values()))
    return min(float(f"{_SHARPNESS / scale:.3g}"), 1e9) if scale else 1.0


def system_of(model: Model[Any]) -> str:
    """What a log calls the model."""
    return model.digest[:12]
