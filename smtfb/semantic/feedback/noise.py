"""How often the judges err, and so how far each No is to be believed.

Some kinds of statement are hardly ever wrong when the parser is sure of them. A No to one of these is a slip, so the
lowest rate of No among the kinds measures the noise.
"""

import math
from collections import Counter
from collections.abc import Hashable

LEAST_VERDICTS = 200
"""Of a kind whose rate is to say anything about the noise."""
PARSER_FLOOR = 0.005
"""Up to this rate, the fault is put down to the parser."""
LEAST_BELIEF = 0.05


class Noise:
    def __init__(self) -> None:
        self._verdicts: Counter[Hashable] = Counter()
        self._rejections: Counter[Hashable] = Counter()

    def count(self, kind: Hashable, right: bool) -> None:
        self._verdicts[kind] += 1
        self._rejections[kind] += not right

    def rate(self) -> float:
        """The least of several rates is too low, so each is taken one standard error higher."""
        counts = [(self._rejections[kind], total) for kind, total in self._verdicts.items() if total >= LEAST_VERDICTS]
        lowest = min(((noes + math.sqrt(noes)) / total for noes, total in counts), default=0)
        # A kind that is rejected more often than this is one that the parser gets wrong.
        return max(0.0, lowest - PARSER_FLOOR) if lowest < 0.25 else 0.0

    def beliefs(self) -> dict[Hashable, float]:
        """For each kind, the probability that a statement which was judged wrong is wrong."""
        slips, beliefs = self.rate(), {}
        for kind, total in self._verdicts.items():
            rejected = (self._rejections[kind] + 0.5) / (total + 1)
            wrong = max(0.0, rejected - slips) / (1 - 2 * slips)
            beliefs[kind] = min(1.0, max(LEAST_BELIEF, wrong * (1 - slips) / rejected))
        return beliefs
