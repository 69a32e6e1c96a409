from smtfb._ext.chart import Chart
from smtfb._ext.lattice import Lattice

def restrict(chart: Chart, target: Lattice) -> Chart: ...
