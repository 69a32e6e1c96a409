from smtfb._ext.chart import Chart
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.grammar import Grammar
from smtfb._ext.lattice import Lattice

class ChartParser:
    def parse(self, functions: FeatureFunctions, lattice: Lattice, grammars: list[Grammar], goal: str) -> Chart: ...
