from smtfb._ext.chart import Chart
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.forest import Forest
from smtfb._ext.weights import Weights

class Search:
    uncertainty: float
    narrowed: bool
    capped: bool
    def __init__(self, functions: FeatureFunctions) -> None: ...
    def begin(self, chart: Chart, weights: Weights) -> None: ...
    def run(self, beam: float, pop_limit: int, alternatives: bool) -> Forest: ...
