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
_VERDICTS = {"true": 1.0, "yes": 1.0, "y": 1.0, "👍": 1.0, "false": 0.0, "no": 0.0, "n": 0.0, "👎": 0.0}
_EMOJI_MODIFIERS = "\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"  # Colour, and the five skin tones.
_COUNTED_STARS = re.compile(
    r"(?P<count>\d[\d.,]*)(?=[^\d.,]) ?(?:(?:/|out of|of) ?(?P<best>\d{1,3}) ?)?(?:stars?|[★⭐*])?", re.ASCII
)
_DRAWN_STARS = re.compile("[★⭐*]*☆*")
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
        return _written_reward(rating.strip().lower(), reward_range)
    return _scaled(_number(rating, "reward"), reward_range)


def _written_reward(text: str, reward_range: RewardRange | None) -> float | None:
    if (verdict := _VERDICTS.get(text.rstrip(_EMOJI_MODIFIERS))) is not None:
        return verdict
    if text.endswith("%"):
        if (share := _number(text, "reward")) is not None and not 0 <= share <= 1:
            raise ValueError(f"the reward {excerpt(text)} is not from 0% to 100%; correct it")
        return share
    if stars := _stars(text):
        count, out_of = stars
        # Whether the worst rating is one star or none, only the user knows.
        if reward_range is None or (out_of and out_of != max(reward_range)):
            raise ValueError(f"the reward {excerpt(text)} needs its scale, such as --reward-range 1,{out_of or 5}")
        return _scaled(_number(count, "reward"), reward_range)
    if reward_range and max(map(abs, reward_range)) >= 1000 and _THOUSANDS.fullmatch(text):
        raise ValueError(f"the comma in the reward {text} may mark decimals or thousands; use a point, or none")
    return _scaled(_number(text, "reward"), reward_range)


def _stars(text: str) -> tuple[str | int, int | None] | None:
    """The count in `4 stars`, `4/5` or `★★★★☆`, and the best rating if the text shows it."""
    if match := _COUNTED_STARS.fullmatch(text):
        return match["count"], int(match["best"]) if match["best"] else None
    if text and _DRAWN_STARS.fullmatch(drawn := text.replace("\ufe0f", "")):
        return len(drawn.rstrip("☆")), len(drawn) if "☆" in drawn else None
    return None


def _scaled(value: float | None, reward_range: RewardRange | None) -> float | None:
    if value is None:
        return None
    worst, best = reward_range or (0.0, 1.0)
    if not 0 <= (reward := (value - worst) / (best - worst)) <= 1:
        remedy = "give the worst and the best rating with --reward-range, such as --reward-range 1,5"
        if reward_range:
            remedy = "correct it or --reward-range, or delete the row if it is a total"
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
