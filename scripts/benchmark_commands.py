"""Times every command and its API call, each as a whole process on one thread, at three sizes of input."""

import argparse
import compileall
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import smtfb
from benchmarking.cases import CASES, Case
from benchmarking.inputs import Inputs
from benchmarking.processes import Cost, measure
from recipe import print_table, remembered

SIZES = ("small", "usual", "large")
INTERFACES = {"command": "CLI", "call": "API", "sacrebleu": "sacreBLEU"}
"""Each is a field of `Case` and a method of `Inputs`."""


class Run(NamedTuple):
    case: Case
    interface: str
    size: int

    @property
    def name(self) -> str:
        return re.sub(r"\W+", "-", f"{self.case.name} {self.interface} {self.size}")


def main() -> None:
    given = options().parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    compileall.compile_dir(Path(smtfb.__file__).parent, quiet=2)  # As an installer does.
    cases = [case for case in CASES if re.search(given.only, case.name)]
    runs = [run for case in cases for run in runs_of(case, given.sizes, given.quick)]
    results = given.work / given.results
    results.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(given.processes) as pool:
        costs = pool.map(partial(cost_of, Inputs(given.data, given.work / "inputs"), results), runs)
        measured = dict(zip(runs, costs, strict=True))
    header = ["Job", "Sizes", "Through", *map(str.capitalize, SIZES), "Growth"]
    print_table("CPU seconds / wall seconds / peak MB", header, (r for case in cases for r in rows(case, measured)))


def options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--work", type=Path, default=Path("work/commands"), help="keeps the inputs and the results")
    parser.add_argument("--results", default="results", help="a folder in --work; what it holds is not timed again")
    parser.add_argument("--only", default="", metavar="REGEX", help="time the jobs whose names match")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES, help="the columns to fill")
    parser.add_argument("--quick", action="store_true", help="at the large size, time each job in one way only")
    parser.add_argument("--processes", type=int, default=1, help="runs at once; give each a core")
    return parser


def runs_of(case: Case, sizes: list[str], quick: bool) -> list[Run]:
    return [
        Run(case, interface, size)
        for interface in INTERFACES
        for label, size in zip(SIZES, case.sizes, strict=False)
        if getattr(case, interface) and label in sizes
        if not (quick and case.command and interface != "command" and label == "large")
    ]


def cost_of(inputs: Inputs, results: Path, run: Run) -> Cost:
    def timed() -> Cost:
        with TemporaryDirectory(dir=results) as folder:
            arguments = getattr(inputs, run.interface)
            cost = measure(arguments(getattr(run.case, run.interface), run.size, Path(folder, "out").absolute()))
        print(f"{run.name:48} {cost}", file=sys.stderr)
        return cost

    return Cost(*remembered(results / f"{run.name}.json", timed))


def rows(case: Case, measured: dict[Run, Cost]) -> list[list[str]]:
    table = []
    for interface, title in INTERFACES.items():
        costs = [measured.get(Run(case, interface, size)) for size in case.sizes] + [None] * (3 - len(case.sizes))
        if any(costs):
            cells = [f"{c.cpu:.2f} / {c.wall:.2f} / {c.megabytes:,.0f}" if c else "" for c in costs]
            table.append(["", "", title, *cells, growth(*costs)])
    if table:
        table[0][:2] = case.name, case.unit and f"{'; '.join(f'{size:,}' for size in case.sizes)} {case.unit}"
    return table


def growth(small: Cost | None, usual: Cost | None, large: Cost | None) -> str:
    """Of CPU time from the usual size to the large one, after the small size's time is taken from both."""
    if not (small and usual and large) or usual.cpu < 1.5 * small.cpu:  # Any less is lost in the noise of starting.
        return ""
    return f"{(large.cpu - small.cpu) / (usual.cpu - small.cpu):.0f}"


if __name__ == "__main__":
    main()
