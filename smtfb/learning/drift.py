"""What tuning on feedback did to the translations besides raising their reward.

Feedback says nothing about the qualities that it does not check, so a tuner is free to give them up. One that looks for
certain words, for instance, is best satisfied by long outputs.
"""

from collections.abc import Sequence

from smtfb.learning.metrics import METRICS
from smtfb.progress import log

LARGEST_LOSS = 2.0
"""BLEU points against the references."""
LARGEST_STRETCH = 0.05
"""Of the outputs' length, which is the only sign of harm without references."""


def report_drift(before: Sequence[str], after: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    """Compare the outputs of the starting and the tuned weights, and warn if they seem to have got worse."""
    bleu, stretch = METRICS["bleu"].corpus_score, _length(after) / _length(before) - 1
    if all(references):
        old, new = bleu(before, references), bleu(after, references)
        change, worse = f"went from {old:.1f} to {new:.1f}", old - new > LARGEST_LOSS
    else:
        likeness = bleu(after, [[output] for output in before])
        change, worse = f"against the old ones is {likeness:.1f}", abs(stretch) > LARGEST_STRETCH
    report = f"the outputs' length changed by {stretch:+.0%}, and their BLEU {change}"
    if worse:
        log.warning("%s. If that is unwanted, make the feedback fail outputs that stray far from the old ones", report)
    else:
        log.info("%s", report)


def _length(outputs: Sequence[str]) -> int:
    return sum(len(output.split()) for output in outputs) or 1
