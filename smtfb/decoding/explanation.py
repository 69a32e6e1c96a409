"""Why an output won: its derivation's tree of rules, and what each feature adds to its score."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from smtfb._ext.weights import Weights
from smtfb.decoding.results import Hypothesis
from smtfb.decoding.weights import is_sparse


class AppliedRule(NamedTuple):
    depth: int
    start: int
    end: int
    """Its span of the input's positions."""
    rule: str
    features: Mapping[str, float]
    """With what the language models add where its words meet those of its children."""
    score: float


def applied_rules(hypothesis: Hypothesis, weights: Weights) -> list[AppliedRule]:
    """Each before its children, and those in the order of the output. Their scores sum to the output's."""
    rules, stack = [], [(0, hypothesis.derivations.tree(hypothesis.index))]
    while stack:
        depth, (start, end, label, source, target, features, children) = stack.pop()
        score = sum(weights[name] * value for name, value in features.items())
        rules.append(AppliedRule(depth, start, end, _spelt(label, source, target), features, score))
        stack.extend((depth + 1, child) for child in reversed(children))
    return rules


def explanation_lines(hypothesis: Hypothesis, weights: Weights) -> Iterator[str]:
    """Sparse features are shown only if they have a weight."""
    yield f"{'score':>10}  {'span':<7}  rule"
    for rule in applied_rules(hypothesis, weights):
        yield f"{rule.score:10.4f}  {f'{rule.start}-{rule.end}':<7}  {'  ' * rule.depth}{rule.rule}"
    yield f"{'score':>10}  {'value':>10}  {'weight':>10}  feature"
    shown = {name: value for name, value in hypothesis.features.items() if weights[name] or not is_sparse(name)}
    for name, value in sorted(shown.items(), key=lambda item: (-abs(weights[item[0]] * item[1]), item[0])):
        yield f"{weights[name] * value:10.4f}  {value:10.4f}  {weights[name]:10.4f}  {name}"
    yield f"{hypothesis.score:10.4f}  in all"


def _spelt(label: str, source: list[Any], target: list[Any]) -> str:
    gaps: list[str] = []
    words = []
    for symbol in source:
        if isinstance(symbol, tuple):
            gaps.append(symbol := f"[{symbol[0]},{len(gaps) + 1}]")
        words.append(symbol)
    return " ".join([f"[{label}] |||", *words, "|||", *(s if isinstance(s, str) else gaps[s] for s in target)])
