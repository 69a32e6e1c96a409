from collections.abc import Collection, Sequence

from smtfb._ext.chart import Chart
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.fragments import Fragments
from smtfb._ext.guide import Guide
from smtfb._ext.parse_features import Template
from smtfb._ext.question import Question

class ParseSearch:
    def __init__(
        self,
        guide: Guide,
        fragments: Fragments,
        functions: FeatureFunctions,
        templates: Collection[Template],
        named: bool = True,
    ) -> None: ...
    def chart(self, question: Question, width: int, margin: float, most_steps: int) -> Chart: ...
    def paths(
        self, question: Question, width: int, margin: float, most_steps: int
    ) -> list[tuple[float, tuple[int, ...], tuple[int, ...], tuple[int, ...], tuple[float, ...]]]: ...

class DeviatingSearch(ParseSearch):
    avoided: int

class ForcedSearch(ParseSearch):
    def aim(self, question: Question, tokens: Sequence[str], depths: Sequence[int]) -> None: ...
