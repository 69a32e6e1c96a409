"""An entry of a log, and what its values may look like."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

from smtfb.errors import InputError, excerpt

RewardRange: TypeAlias = tuple[float, float]
"""The worst and the best rating."""

COLUMNS = ("source", "output", "reward", "propensity", "token_rewards", "system", "id")

_BLANKS = frozenset(("", "na", "n/a", "#n/a", "null", "none", "-"))
_VERDICTS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    """Where it starts in its file, counted from 1."""
    source: str
    output: str
    """Like the source, as the user saw it."""
    reward: float | None = None
    """From 0 to 1. None until it is rated."""
    propensity: float | None = None
    """The probability with which the output was drawn. None in a deterministic log."""
    token_rewards: Sequence[float] | None = None
    """One for each token of `model.read_output(output).split()`."""
    system: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The whole object or row, with its values as they were written."""


def entry_of(line: int, fields: Mapping[str, Any], reward_range: RewardRange | None = None) -> Entry:
    """Raises ValueError with the problem and its remedy."""
    return Entry(
        line,
        _text(fields, "source"),
        _text(fields, "output"),
        reward_of(fields.get("reward"), reward_range),
        _propensity(fields.get("propensity")),
        token_rewards_of(fields.get("token_rewards")),
        label_of(fields.get("system")),
        fields,
    )


def reward_of(rating: object, reward_range: RewardRange | None = None) -> float | None:
    """A rating on the scale from 0 to 1. Verdicts and percentages have their own scale, whatever the range."""
    if isinstance(rating, bool):
        return float(rating)
    if isinstance(rating, str):
        word = rating.strip().lower()
        if word in _VERDICTS:
            return _VERDICTS[word]
        if word.endswith("%"):
            reward_range = None
        elif reward_range and max(map(abs, reward_range)) >= 1000 and _THOUSANDS.fullmatch(word):
            raise ValueError(f"the comma in the reward {word} may mark decimals or thousands; use a point, or none")
    if (value := _number(rating, "reward")) is None:
        return None
    worst, best = reward_range or (0.0, 1.0)
    if not 0 <= (reward := (value - worst) / (best - worst)) <= 1:
        remedy = "give the worst and the best rating with --reward-range, such as --reward-range 1,5"
        raise ValueError(f"the reward {value:g} is not from {worst:g} to {best:g}; {remedy}")
    return abs(reward)  # A falling scale gives -0.0.


def token_rewards_of(value: object) -> tuple[float, ...] | None:
    """From a list, or from a table's cell such as `[1, 0, 1]` or `1 0 1`."""
    if value is None or (isinstance(value, str) and value.strip().lower() in _BLANKS):
        return None
    if isinstance(value, str):
        cell = value.strip()
        value = cell.strip("[]").replace(",", " ").split() if cell.startswith("[") else cell.split()
    try:
        rewards = tuple(map(reward_of, value))  # type: ignore[call-overload]
    except (TypeError, ValueError):
        rewards = (None,)
    if None in rewards:
        raise ValueError("token_rewards must be a list of numbers from 0 to 1, one for each token of the output")
    return rewards


def label_of(value: object) -> str | None:
    """An id or a system's name, which one file may hold as a number and another as text."""
    return None if value is None else str(value).strip() or None


def checked_range(reward_range: RewardRange | None) -> RewardRange | None:
    if reward_range is None:
        return None
    try:
        worst, best = map(float, reward_range)
    except (TypeError, ValueError):
        worst = best = math.nan
    if worst == best or not math.isfinite(best - worst):
        raise InputError(f"--reward-range takes the worst and the best rating, such as 1,5, not {reward_range!r}")
    return worst, best


def _text(fields: Mapping[str, Any], name: str) -> str:
    text = fields.get(name)
    if not isinstance(text, str):
        if name in fields:
            raise ValueError(f"the {name} must be text, not {excerpt(str(text))}")
        keys = excerpt(", ".join(map(str, fields)), 120)
        raise ValueError(f'no "{name}" among {keys}; name the key that holds it with --columns {name}=KEY')
    if not text.isascii():
        try:
            text.encode()
        except UnicodeError:
            raise ValueError(f"the {name} holds half of an escaped character; mend or delete the line") from None
    return text


def _propensity(value: object) -> float | None:
    propensity = _number(value, "propensity")
    if propensity is not None and not 0 < propensity <= 1:
        raise ValueError(f"the propensity {propensity:g} must be a probability above 0 and at most 1, not rounded to 0")
    return propensity


def _number(value: object, name: str) -> float | None:
    if value is None:
        return None
    number = math.nan
    if isinstance(value, float):
        number = float(value)
    elif isinstance(value, str):
        word = value.strip().lower().replace("\u2212", "-")
        if word in _BLANKS:
            return None
        if _NUMBER.fullmatch(digits := word.removesuffix("%").rstrip()):
            number = float(digits.replace(",", ".")) / (1 if digits == word else 100)
    elif isinstance(value, int | Real | Decimal) and not isinstance(value, bool):
        with suppress(OverflowError):
            number = float(value)
    if not math.isfinite(number):
        raise ValueError(f"the {name} {excerpt(str(value))} is not a number; correct it, or leave it blank")
    return number
